"""`axdup lines` beside GNU sort."""

import filecmp
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from bench.measure import Run, in_turn, target, timed
from bench.trees import require_space
from tests.support.project import BIN

GB = 10**9
_LETTERS = np.frombuffer(b"abcdefghijklmnopqrstuvwxyz0123456789", np.uint8)
_BATCH = 500_000

Make = Callable[[np.random.Generator], bytes]


def _letters(rng: np.random.Generator, count: int, width: int) -> Any:
    lines = _LETTERS[rng.integers(0, len(_LETTERS), (count, width), np.uint8)]
    lines[:, -1] = ord("\n")
    return lines


def _random(rng: np.random.Generator) -> bytes:
    return bytes(_letters(rng, _BATCH, 100))


def _short(rng: np.random.Generator) -> bytes:
    lines = _letters(rng, _BATCH, 13)
    return bytes(lines[np.arange(13) >= rng.integers(0, 5, (_BATCH, 1))])


def _skewed(rng: np.random.Generator) -> bytes:
    lines = _letters(rng, _BATCH, 100)
    lines[rng.random(_BATCH) < 0.9, :-1] = ord("m")
    return bytes(lines)


def _urls() -> Make:
    """2.5 million URLs on 1,000 hosts, drawn 10 million times."""
    rng = np.random.default_rng(1)
    pool = _letters(rng, 2_500_000, 100)
    hosts = [b"https://www.%s.com/" % bytes(name[:8]) for name in _letters(rng, 1000, 9)]
    starts = [host + part for host in hosts for part in (b"photos/", b"search/", b"static/")]
    table = np.frombuffer(b"".join(starts), np.uint8).reshape(len(starts), -1)
    pool[:, : table.shape[1]] = table[rng.integers(0, len(starts), len(pool))]
    return lambda rng: bytes(pool[rng.integers(0, len(pool), _BATCH)])


def _input(path: Path, size: int, make: Callable[[], Make]) -> Path:
    if not path.exists():
        require_space(path.parent, 4 * size)
        rng, batch = np.random.default_rng(0), make()
        with path.with_suffix(".part").open("wb") as file:
            while file.tell() < size:
                file.write(batch(rng))
        path.with_suffix(".part").rename(path)
    return path


def _ours(path: Path, peaks: list[float], *options: str) -> Run:
    def run() -> float:
        out, usage = path.with_name("ours.out"), path.with_name("usage")
        out.unlink(missing_ok=True)
        os.sync()
        command = [BIN / "axdup", "lines", path, "-o", out, "--tmp-dir", path.parent, *options]
        # Through a small launcher, since a child's peak starts at its parent's size.
        seconds = timed([BIN / "python", "-m", "bench.peak", usage, *command])  # type: ignore[list-item]
        peaks.append(float(usage.read_text()))
        return seconds

    return run


def _sort(path: Path) -> Run:
    def run() -> float:
        out = path.with_name("sort.out")
        out.unlink(missing_ok=True)
        os.sync()
        options: list[str | Path] = ["-u", "-S", "250M", "--parallel=2", "-T", path.parent]
        return timed(["env", "LC_ALL=C", "sort", *options, "-o", out, path])

    return run


def _beside_sort(title: str, path: Path, speedup: float | None, budget: int = 250) -> float:
    peaks: list[float] = []
    ours = _ours(path, peaks, "--memory", f"{budget}MB")
    times = in_turn(title, {"axdup": ours, "sort": _sort(path)}, 3 if speedup else 1)
    if not filecmp.cmp(path.with_name("ours.out"), path.with_name("sort.out"), shallow=False):
        raise SystemExit(f"The outputs for {path} differ.")
    if speedup:
        target("times faster than sort", times["sort"] / times["axdup"], at_least=speedup)
    target("peak MB", max(peaks), at_most=max(budget, 50))
    return times["axdup"]


def main(work: Path) -> None:
    work = work / "lines"
    work.mkdir(exist_ok=True)
    _beside_sort("1 GB of URLs, 75% repeats", _input(work / "urls", GB, _urls), 1.5)
    one = _beside_sort("1 GB of random lines", _input(work / "random", GB, lambda: _random), 2.5)
    short = _input(work / "short", 3 * GB // 10, lambda: _short)
    _beside_sort("300 MB of 8 to 12 byte lines", short, 4)
    _beside_sort("1 GB, 90% one line", _input(work / "skewed", GB, lambda: _skewed), None)
    _beside_sort("1 GB of URLs, 10 MB budget", work / "urls", None, budget=10)

    peaks: list[float] = []
    large = work / "large"
    large.mkdir(exist_ok=True)
    ours = _ours(_input(large / "random", 10 * GB, lambda: _random), peaks)
    ten = in_turn("10 GB of random lines", {"axdup": ours}, 1)["axdup"]
    timed(["env", "LC_ALL=C", "sort", "-c", "-u", large / "ours.out"])
    if (large / "ours.out").stat().st_size != (large / "random").stat().st_size:
        raise SystemExit("Lines were lost.")
    shutil.rmtree(large)
    target("times as long as 1 GB", ten / one, at_most=13)
    target("peak MB", max(peaks), at_most=250)
