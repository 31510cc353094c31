"""The whole `axdup scan` command, server start included, beside its peers."""

import os
import shutil
import tempfile
from pathlib import Path

from bench import trees
from bench.measure import Run, in_turn, target, timed
from bench.pipeline import cold
from tests.support.project import BIN

PEERS = {
    "fclones -t 16": ["fclones", "group", "-t", "16"],
    "fclones": ["fclones", "group"],
    "jdupes": ["jdupes", "-r"],
    "rmlint": ["rmlint", "-T", "df", "-o", "fdupes:stdout"],
}


def scan(work: Path, tree: trees.Tree, state: str | None = None, *, evict: bool = True) -> Run:
    """With no `state`, every run starts from an empty one."""

    def run() -> float:
        with tempfile.TemporaryDirectory(dir=work) as folder:
            report = Path(folder, "report.json")
            options = ["--format", "json", "--state", state or f"{folder}/state"]
            trees.evict(tree.paths() if evict else [])
            seconds = timed([BIN / "axdup", "scan", tree.root, *options], report)
            tree.check(report)
            if state and evict and b'"bytes_read": 0,' not in report.read_bytes():
                raise SystemExit("A scan of an unchanged tree read files.")
        return seconds

    return run


def _first_scans(work: Path, tree: trees.Tree) -> dict[str, float]:
    peers = {n: cold(tree, *c, tree.root) for n, c in PEERS.items() if shutil.which(c[0])}
    return in_turn(f"{tree.shape.name}, cold, empty state", {"axdup": scan(work, tree), **peers})


def main(work: Path) -> None:
    archive, photos = trees.make(trees.ARCHIVE, work), trees.make(trees.PHOTOS, work)

    times = _first_scans(work, archive)
    ours = times.pop("axdup")
    if tuned := times.pop("fclones -t 16", None):
        target("of fclones -t 16", ours / tuned, at_most=0.9)
    if times:
        target("of the best peer at its defaults", ours / min(times.values()), at_most=0.35)

    times = _first_scans(work, photos)
    if tuned := times.get("fclones -t 16"):
        target("of 1.2 x fclones -t 16 + 1.2 s", times["axdup"] / (1.2 * tuned + 1.2), at_most=1)

    with tempfile.TemporaryDirectory(dir=work) as folder:
        scan(work, archive, f"{folder}/state", evict=False)()
        runs = {"axdup": scan(work, archive, f"{folder}/state")}
        if shutil.which("fclones"):
            os.environ["XDG_CACHE_HOME"] = folder
            timed(["fclones", "group", "--cache", archive.root])
            runs["fclones --cache"] = cold(archive, "fclones", "group", "--cache", archive.root)
        times = in_turn("archive, unchanged", runs)
        os.environ.pop("XDG_CACHE_HOME", None)
    if cached := times.get("fclones --cache"):
        target("of fclones --cache", times["axdup"] / cached, at_most=0.6)
