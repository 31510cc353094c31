"""The whole `axdup scan` command, beside its peers."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

from bench import trees
from bench.measure import Run, in_turn, target, timed
from bench.pipeline import cold
from tests.support.project import BIN

TUNED = "fclones -t 16"
PEERS = {
    TUNED: ["fclones", "group", "-t", "16"],
    "fclones": ["fclones", "group"],
    "jdupes": ["jdupes", "-r"],
    "rmlint": ["rmlint", "-T", "df", "-o", "fdupes:stdout"],
}


def scan(
    work: Path, tree: trees.Tree, *options: str, state: Path | None = None, evict: bool = True
) -> Run:
    """With no `state`, every run starts from an empty one."""

    def run() -> float:
        with tempfile.TemporaryDirectory(dir=work) as folder:
            report = Path(folder, "report.json")
            output = "--format", "json", "--state", state or f"{folder}/state"
            trees.evict(tree.paths() if evict else [])
            seconds = timed([BIN / "axdup", "scan", tree.root, *options, *output], report)
            tree.check(report)
        return seconds

    return run


def _first_scans(work: Path, tree: trees.Tree, at_most: float) -> None:
    peers = {n: cold(tree, *c, tree.root) for n, c in PEERS.items() if shutil.which(c[0])}
    title, ours = f"{tree.shape.name}, cold, empty state", {"axdup": scan(work, tree)}
    if tuned := peers.pop(TUNED, None):
        times = in_turn(title, ours | {TUNED: tuned})
        target(f"of {TUNED}", times["axdup"] / times[TUNED], at_most=at_most)
    in_turn(f"{title}, the peers at their defaults", ours | peers, rounds=1)


def _last_run(state: Path) -> dict[str, int]:
    command = BIN / "axdup", "history", "--format", "json", "--state", state
    run: dict[str, int] = json.loads(subprocess.check_output(command))["scans"][-1]["run"]
    return run


def _rescans(work: Path, tree: trees.Tree, folder: Path) -> None:
    state = folder / "state"
    scan(work, tree, state=state, evict=False)()
    runs = {"axdup": scan(work, tree, state=state)}
    if shutil.which("fclones"):
        command = "env", f"XDG_CACHE_HOME={folder}", "fclones", "group", "--cache", tree.root
        timed(command)
        runs["fclones --cache"] = cold(tree, *command)

    times = in_turn("archive, unchanged", runs)
    if _last_run(state)["bytes_read"]:
        raise SystemExit("A scan of an unchanged tree read files.")
    if cached := times.get("fclones --cache"):
        target("of fclones --cache", times["axdup"] / cached, at_most=0.25)

    with trees.additions(tree) as add:
        rescan = runs["axdup"]

        def add_and_rescan() -> float:
            add(100)  # which the peer then meets too
            return rescan()

        times = in_turn("archive, 100 files added", runs | {"axdup": add_and_rescan})
    if cached := times.get("fclones --cache"):
        target("of fclones --cache", times["axdup"] / cached, at_most=0.5)


def _full_scans(work: Path, tree: trees.Tree) -> None:
    cats = 'find "$0" -type f -print0 | xargs -0 -P 16 -n 1000 cat'
    runs = {"axdup --full": scan(work, tree, "--full")}
    times = in_turn("archive, cold", runs | {"16 cats": cold(tree, "sh", "-c", cats, tree.root)})
    target("of 16 cats", times["axdup --full"] / times["16 cats"], at_most=2)


def main(work: Path) -> None:
    archive = trees.make(trees.ARCHIVE, work)
    _first_scans(work, archive, at_most=0.5)
    with tempfile.TemporaryDirectory(dir=work) as folder:
        _rescans(work, archive, Path(folder))
    _full_scans(work, archive)
    _first_scans(work, trees.make(trees.MANY_PHOTOS, work), at_most=1)
