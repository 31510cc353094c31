"""The fault campaign: clean, purge and undo random trees, with a fault or a kill at each step.

A tree has copies, companions, links and odd names. A scenario may change it after the scan, or
falsify the report. Others retire, import, back up, repair or carry, and some run the commands that
say "safe" with the digests that an earlier command remembered. `oracle.py` has what must hold.
"""

import subprocess
import sys
from pathlib import Path


def main(work: Path) -> None:
    """In a process of its own, since the campaign replaces system calls and the home folder."""
    if code := subprocess.call([sys.executable, "-m", "bench.faults"]):
        raise SystemExit(code)
