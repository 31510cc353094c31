"""`missing`, `folders` and `clean` on many small files."""

import shutil
import tempfile
from pathlib import Path

from bench import trees
from bench.measure import Run, in_turn, target, timed
from tests.support.project import BIN

_COPIES = 20_000


def _command(work: Path, tree: trees.Tree, *arguments: str | Path) -> Run:
    def run() -> float:
        with tempfile.TemporaryDirectory(dir=work) as state:
            trees.evict(tree.paths())
            return timed([BIN / "axdup", *arguments, "--state", state], accept=(0, 1))

    return run


def _compare(work: Path, tree: trees.Tree, title: str) -> None:
    runs = {
        "scan": _command(work, tree, "scan", tree.root),
        "missing": _command(work, tree, "missing", tree.root / "000", "--in", tree.root),
        "folders": _command(work, tree, "folders", tree.root),
    }
    times = in_turn(title, runs, rounds=2)
    for name in "missing", "folders":
        target(f"{name}, of a scan", times[name] / times["scan"], at_most=2)


def _clean(work: Path) -> None:
    root, state = work / "copies", work / "copies-state"
    for folder in root, state:
        shutil.rmtree(folder, ignore_errors=True)
    paths = [root / f"{side}/{n // 85}/{n}.jpg" for n in range(_COPIES) for side in "ab"]
    for number, path in enumerate(paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((number // 2).to_bytes(4) * 8000)
    names = list(map(str, paths))
    (work / "names").write_text("\0".join(names))
    timed([BIN / "axdup", "scan", root, "--state", state])

    def read() -> float:
        trees.evict(names)
        return timed(["xargs", "-0", "-a", work / "names", "cat"])

    def clean() -> float:
        trees.evict(names)
        seconds = timed([BIN / "axdup", "clean", "--apply", "--state", state])
        if sum(path.exists() for path in paths) != _COPIES:
            raise SystemExit("The clean did not leave one of each.")
        timed([BIN / "axdup", "undo", "--state", state])
        return seconds

    times = in_turn("20,000 copies of 32 kB, cold", {"clean --apply": clean, "cat": read}, 2)
    target("of reading them and their keepers", times["clean --apply"] / times["cat"], at_most=3)
    for folder in root, state:
        shutil.rmtree(folder)


def main(work: Path) -> None:
    tree = trees.make(trees.ARCHIVE, work)
    _compare(work, tree, "archive, cold, empty state")
    everywhere = [folder / "logo.jpg" for folder in tree.root.glob("*/*")]
    try:
        for path in everywhere:
            path.write_bytes(b"logo" * 8000)
        _compare(work, tree, "the same, with one file in every directory")
    finally:
        for path in everywhere:
            path.unlink(missing_ok=True)
    _clean(work)
