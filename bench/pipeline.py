"""First scans with `ax run`, on a server that is already up."""

import shutil
import tempfile
import time
from pathlib import Path

from bench import trees
from bench.measure import Run, in_turn, peak_memory, target, timed
from tests.support.project import Project

EMPTY_SUBJOBS = {
    "a_nothing.py": "options = dict(number=0)\ndef analysis(sliceno): pass\n",
    "a_spawn.py": (
        "from accelerator import subjobs\n"
        "def synthesis():\n"
        f"    for number in range({trees.ARCHIVE.directories}):\n"
        "        subjobs.build('nothing', number=number)\n"
    ),
    "build_spawn.py": "def main(urd):\n    urd.build('spawn')\n",
}


def _ax_run(work: Path, tree: trees.Tree | None, *arguments: str) -> Run:
    def run() -> float:
        with tempfile.TemporaryDirectory(dir=work) as folder:
            project = Project(Path(folder))
            if not tree:
                for name, source in EMPTY_SUBJOBS.items():
                    (project.path / "dev" / name).write_text(source)
            with project:
                trees.evict(tree.paths() if tree else [])
                started = time.perf_counter()
                code, output = project.ax("run", *arguments, AXDUP_INPUT=tree.root if tree else "")
                seconds = time.perf_counter() - started
            if code:
                raise SystemExit(output)
            if tree:
                tree.check(project.path / "results/duplicates.json")
            return seconds

    return run


def cold(tree: trees.Tree, *command: str | Path) -> Run:
    def run() -> float:
        trees.evict(tree.paths())
        return timed(command)

    return run


def main(work: Path) -> None:
    archive, photos = trees.make(trees.ARCHIVE, work), trees.make(trees.PHOTOS, work)

    runs = {"ax run -f quick": _ax_run(work, archive, "-f", "quick")}
    if shutil.which("fclones"):
        runs["fclones -t 16"] = cold(archive, "fclones", "group", "-t", "16", archive.root)
    times = in_turn("archive, quick, cold", runs)
    if "fclones -t 16" in times:
        target("of fclones -t 16", times["ax run -f quick"] / times["fclones -t 16"], at_most=0.8)

    cats = 'find "$0" -type f -print0 | xargs -0 -P 16 -n 8 cat'
    runs = {"ax run": _ax_run(work, photos), "16 cats": cold(photos, "sh", "-c", cats, photos.root)}
    times = in_turn("photos, full, cold", runs)
    target("of the rate of 16 cats", times["16 cats"] / times["ax run"], at_least=0.7)

    runs = {"ax run": _ax_run(work, archive), "empty subjobs": _ax_run(work, None, "spawn")}
    times = in_turn("archive, full, cold", runs, rounds=2)
    target("of 1,360 empty subjobs", times["ax run"] / times["empty subjobs"], at_most=1.5)

    print("\narchive, all processes, ulimit -n 1024")
    for mode, flags in ("quick", "quick"), ("full", ""):
        with peak_memory() as peak:
            _ax_run(work, archive, "-f", flags)()
        target(f"peak MB, {mode}", peak[0], at_most=600)
