"""`make bench`, or `make bench BENCH="pipeline ..."` for some of the benchmarks."""

import importlib
import os
import sys
from pathlib import Path

NAMES = (
    "pipeline",
    "command",
    "startup",
    "scale",
    "lines",
    "cleanup",
    "importing",
    "missing",
    "libraries",
    "verify",
    "drives",
    "backup",
    "similar",
    "czkawka",
    "rule",
    "parts",
    "keepers",
    "matching",
    "bursts",
    "inside",
    "videos",
    "sound_rule",
    "video_rule",
    "review",
    "cluster",
    "faults",
)


def main() -> None:
    names = sys.argv[1:] or NAMES
    if unknown := set(names) - set(NAMES):
        raise SystemExit(f"No benchmark {min(unknown)!r}. There are: {', '.join(NAMES)}.")
    # Not /tmp, which is often held in memory and so cannot be made cold.
    work = Path(os.environ.get("BENCH_DIR", "/var/tmp/axdup-bench")).resolve()
    work.mkdir(parents=True, exist_ok=True)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed program has its bytecode
    print(f"{os.cpu_count()} cores. The generated data stays in {work} until you delete it.")
    for name in names:
        importlib.import_module(f"bench.{name}").main(work)


main()
