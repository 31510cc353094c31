"""`axdup lines` beside GNU sort, awk and DuckDB.

PARTS names some of the parts, as in `PARTS="urls awk" make bench BENCH=lines`.
"""

import filecmp
import os
import shutil
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from bench.measure import Run, in_turn, target, timed
from bench.trees import require_space
from tests.support.project import BIN, CHECKOUT

GB = 10**9
_LETTERS = np.frombuffer(b"abcdefghijklmnopqrstuvwxyz0123456789", np.uint8)
_BATCH = 500_000
_FIRST = "1f60f55"
_DUCKDB = """
import os, sys, duckdb
path = sys.argv[1]
limits = dict(memory_limit="250MB", threads=2, temp_directory=os.path.dirname(path) + "/duckdb")
duckdb.connect(config=limits).execute(f'''
    SET enable_progress_bar = false;  -- it would be printed among the lines
    COPY (
        SELECT DISTINCT line
        FROM read_csv('{path}', columns={{'line': 'VARCHAR'}}, header=false, auto_detect=false)
        ORDER BY line
    ) TO '/dev/stdout' (HEADER false, USE_TMP_FILE false)''')
"""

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


def _other(path: Path, *command: str | Path) -> Run:
    """Of a command that prints its result."""

    def run() -> float:
        out = path.with_name("other.out")
        out.unlink(missing_ok=True)
        os.sync()
        return timed(["env", "LC_ALL=C", *command], out)

    return run


def _first_release(path: Path) -> Run:
    """How far sort is behind depends on the machine, so "no slower" needs the earlier code."""
    source = path.with_name("release")
    source.mkdir(exist_ok=True)
    archive = subprocess.check_output(["git", "archive", _FIRST, "axdup"], cwd=CHECKOUT)
    subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
    program = BIN / "python", "-P", "-c", "from axdup.cli import main; main()"
    return _other(path, f"PYTHONPATH={source}", *program, "lines", path, "--tmp-dir", path.parent)


def _sort_options(path: Path) -> list[str | Path]:
    return ["-S", "250M", "--parallel=2", "-T", path.parent, path]


def _beside(
    title: str,
    path: Path,
    others: dict[str, Run],
    speedup: float | None,
    options: Sequence[str] = (),
    rounds: int = 3,
) -> None:
    peaks: list[float] = []
    timed(["cat", path], Path(os.devnull))  # or the first to run would wait for the disk
    times = in_turn(title, {"axdup": _ours(path, peaks, *options), **others}, rounds)
    if not filecmp.cmp(path.with_name("ours.out"), path.with_name("other.out"), shallow=False):
        raise SystemExit(f"The outputs for {path} differ.")
    fastest = min(others, key=lambda name: times[name])
    if speedup:
        target(f"times faster than {fastest}", times[fastest] / times["axdup"], at_least=speedup)
    target("peak MB", max(peaks), at_most=50 if "--memory" in options else 250)


def _beside_sort(
    title: str, path: Path, speedup: float | None, options: Sequence[str] = (), rounds: int = 3
) -> None:
    sort = _other(path, "sort", "-u", *_sort_options(path))
    _beside(title, path, {"sort": sort}, speedup, options, rounds)


def _urls_in(work: Path) -> Path:
    return _input(work / "urls", GB, _urls)


def _repeated_urls(work: Path) -> None:
    _beside_sort("1 GB of URLs, 75% repeats", _urls_in(work), 4)


def _sorting(work: Path) -> None:
    _beside_sort("1 GB, 90% one line", _input(work / "skewed", GB, lambda: _skewed), 2)
    random = _input(work / "random", GB, lambda: _random)
    sort = _other(random, "sort", "-u", *_sort_options(random))
    _beside("1 GB of random lines", random, {"sort": sort, _FIRST: _first_release(random)}, 1)
    short = _input(work / "short", 3 * GB // 10, lambda: _short)
    _beside_sort("300 MB of 8 to 12 byte lines", short, 6)


def _small_budget(work: Path) -> None:
    _beside_sort("The URLs, 10 MB budget", _urls_in(work), None, ["--memory", "10MB"], rounds=1)


def _counting(work: Path) -> None:
    path = _urls_in(work)
    pipe = _other(path, "sh", "-c", 'sort "$@" | uniq -c', "sh", *_sort_options(path))
    _beside("The URLs, --count", path, {"sort | uniq -c": pipe}, 3, ["--count"])


def _keeping_order(work: Path) -> None:
    path = _urls_in(work)
    awks = {awk: _other(path, awk, "!seen[$0]++", path) for awk in ("mawk", "gawk")}
    _beside("The URLs, --keep-order", path, awks, 2, ["--keep-order"])


def _duckdb(work: Path) -> None:
    """It needs `pip install duckdb`."""
    for path in _urls_in(work), _input(work / "random", GB, lambda: _random):
        usage = path.with_name("usage.duckdb")
        python = BIN / "python"
        query = _other(path, python, "-m", "bench.peak", usage, python, "-c", _DUCKDB, path)
        try:
            _beside(f"1 GB of {path.name}, beside DuckDB", path, {"DuckDB": query}, 1, rounds=1)
        except (subprocess.CalledProcessError, SystemExit) as error:
            print(f"  DuckDB gave no result: {error}")
        else:
            print(f"  DuckDB's peak: {float(usage.read_text()):.0f} MB")


def _large(work: Path) -> None:
    large = work / "large"
    large.mkdir(exist_ok=True)
    path = _input(large / "random", 10 * GB, lambda: _random)
    _beside_sort("10 GB of random lines", path, 3, rounds=1)
    shutil.rmtree(large)


def main(work: Path) -> None:
    work = work / "lines"
    work.mkdir(exist_ok=True)
    parts = {
        "urls": _repeated_urls,
        "sort": _sorting,
        "count": _counting,
        "awk": _keeping_order,
        "small": _small_budget,
        "duckdb": _duckdb,
        "large": _large,
    }
    for name in os.environ.get("PARTS", "").split() or parts:
        parts[name](work)
