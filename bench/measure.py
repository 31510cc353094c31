"""Timing, memory, and the table that a benchmark prints."""

import statistics
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

ROUNDS = 3

Run = Callable[[], float]


def timed(
    command: Sequence[str | Path], output: Path | None = None, accept: Sequence[int] = (0,)
) -> float:
    with open(output or "/dev/null", "wb") as file:
        started = time.perf_counter()
        result = subprocess.run(command, stdout=file, stderr=subprocess.PIPE, check=False)
        seconds = time.perf_counter() - started
    if result.returncode not in accept:
        raise SystemExit(f"{command[0]} failed: {result.stderr.decode(errors='replace')}")
    return seconds


def in_turn(title: str, runs: Mapping[str, Run], rounds: int = ROUNDS) -> dict[str, float]:
    """Median seconds. The runs alternate, so that a drift in the machine hits all alike."""
    times: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(rounds):
        for name, run in runs.items():
            times[name].append(run())
    print(f"\n{title}")
    medians = {name: statistics.median(values) for name, values in times.items()}
    for name, values in times.items():
        print(f"  {name:34}{medians[name]:8.2f} s  ({min(values):.2f} to {max(values):.2f})")
    return medians


def target(
    what: str, value: float, *, at_most: float | None = None, at_least: float | None = None
) -> None:
    met = (at_most is None or value <= at_most) and (at_least is None or value >= at_least)
    limit = f"at most {at_most:g}" if at_most is not None else f"at least {at_least:g}"
    print(f"  {'met   ' if met else 'MISSED'} {what}: {value:.2f} ({limit})", flush=True)


@contextmanager
def peak_memory(interval: float = 0.02) -> Iterator[list[float]]:
    """Yields [peak MB] of all our descendants together. Shared pages count once (PSS)."""
    peak = [0.0]
    done = threading.Event()

    def watch() -> None:
        while not done.wait(interval):
            total = 0
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    total += process.memory_full_info().pss
            peak[0] = max(peak[0], total / 1e6)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peak
    finally:
        done.set()
        watcher.join()
