"""The fault campaign: clean, purge and undo random trees, with a fault or a kill at each step."""

import subprocess
import sys
from pathlib import Path


def main(work: Path) -> None:
    """In a process of its own, since the campaign replaces system calls and the home folder."""
    if code := subprocess.call([sys.executable, "-m", "bench.faults"]):
        raise SystemExit(code)
