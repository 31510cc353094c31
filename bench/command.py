"""The whole `axdup scan` command, beside fclones."""

import json
import os
import resource
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

from bench import trees
from bench.measure import Run, in_turn, target, timed
from bench.pipeline import cold
from tests.support.project import BIN

TUNED = "fclones -t 16"
CACHED = "fclones --cache"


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


def _first_scans(work: Path, tree: trees.Tree, at_most: float) -> float:
    """Returns axdup's time in user code, as a share of its time in the kernel."""
    first_scan, shares = scan(work, tree), []

    def run() -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        seconds = first_scan()
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        shares.append((after.ru_utime - before.ru_utime) / (after.ru_stime - before.ru_stime))
        return seconds

    times = in_turn(f"{tree.shape.name}, cold, empty state", {"axdup": run, TUNED: _tuned(tree)})
    target(f"of {TUNED}", times["axdup"] / times[TUNED], at_most=at_most)
    return statistics.median(shares)


def _tuned(tree: trees.Tree) -> Run:
    return cold(tree, "fclones", "group", "-t", "16", tree.root)


def _on_one_core(work: Path, tree: trees.Tree) -> None:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})  # which the commands inherit
    try:
        runs = {"axdup": scan(work, tree), TUNED: _tuned(tree)}
        times = in_turn("archive, cold, empty state, one core", runs, rounds=1)
    finally:
        os.sched_setaffinity(0, cores)
    print(f"         of {TUNED}: {times['axdup'] / times[TUNED]:.2f}")


def _last_run(state: Path) -> dict[str, int]:
    command = BIN / "axdup", "history", "--format", "json", "--state", state
    run: dict[str, int] = json.loads(subprocess.check_output(command))["scans"][-1]["run"]
    return run


def _rescans(work: Path, tree: trees.Tree, folder: Path) -> None:
    state = folder / "state"
    scan(work, tree, state=state, evict=False)()
    command = "env", f"XDG_CACHE_HOME={folder}", "fclones", "group", "--cache", tree.root
    timed(command)
    runs = {"axdup": scan(work, tree, state=state), CACHED: cold(tree, *command)}

    times = in_turn("archive, unchanged", runs)
    if _last_run(state)["bytes_read"]:
        raise SystemExit("A scan of an unchanged tree read files.")
    target(f"of {CACHED}", times["axdup"] / times[CACHED], at_most=0.15)

    with trees.additions(tree) as add:
        rescan = runs["axdup"]

        def add_and_rescan() -> float:
            add(100)  # which the peer then meets too
            return rescan()

        times = in_turn("archive, 100 files added", runs | {"axdup": add_and_rescan})
    target(f"of {CACHED}", times["axdup"] / times[CACHED], at_most=0.25)


def _full_scans(work: Path, tree: trees.Tree) -> None:
    cats = 'find "$0" -type f -print0 | xargs -0 -P 16 -n 1000 cat'
    runs = {
        "axdup --full": scan(work, tree, "--full"),
        "16 cats": cold(tree, "sh", "-c", cats, tree.root),
    }
    times = in_turn("archive, cold", runs, rounds=1)
    target("of 16 cats", times["axdup --full"] / times["16 cats"], at_most=2)


def main(work: Path) -> None:
    if not shutil.which("fclones"):
        print("Skipped, since it needs fclones.")
        return
    archive = trees.make(trees.ARCHIVE, work)
    target("user time, of kernel time", _first_scans(work, archive, at_most=0.4), at_most=0.5)
    _on_one_core(work, archive)
    with tempfile.TemporaryDirectory(dir=work) as folder:
        _rescans(work, archive, Path(folder))
    _full_scans(work, archive)
    _first_scans(work, trees.make(trees.PHOTOS, work), at_most=0.8)
