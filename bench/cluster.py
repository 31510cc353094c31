"""`axdup scan --similar` on one and on two single-threaded Dask workers, and without Dask."""

import shutil
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import median

from bench.measure import in_turn, target
from bench.similar import drawn, scan
from tests.support.loopback import Cluster

_PHOTOS = 1200
_STAGES = ("Connecting", "Listing", "Sampling", "Hashing", "Decoding")


def main(work: Path) -> None:
    root, folder = drawn(work / "12mp-cluster", _PHOTOS), work / "dask"
    reports = []
    commands: dict[int, list[float]] = defaultdict(list)

    def run(workers: int) -> float:
        with Cluster(folder) as cluster:
            for _ in range(workers):
                cluster.add_worker()
            options = [f"--scheduler={cluster.address}"] if workers else []
            groups, seconds = scan(root, *options)
        shutil.rmtree(folder)
        reports.append(groups)
        commands[workers].append(seconds["command"])
        return sum(seconds.get(stage, 0) for stage in _STAGES)

    runs = {
        "local, all cores": partial(run, 0),
        "one worker": partial(run, 1),
        "two workers": partial(run, 2),
    }
    title = f"{_PHOTOS:,} JPEGs of 12 megapixels: connecting, hashing and fingerprinting"
    local, one, two = in_turn(title, runs).values()
    if any(report != reports[0] for report in reports):
        raise SystemExit("The reports differ.")
    print("  The whole command:", ", ".join(f"{median(t):.2f} s" for t in commands.values()))
    target("two workers, times as fast as one", one / two, at_least=1.7)
    target("two workers, as a share of the local time", two / local, at_most=1.25)
