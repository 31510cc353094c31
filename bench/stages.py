"""Run the command, and time each stage that its progress bar would name."""

import json
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from axdup.fs import progress
from bench.measure import timed


class _Clock:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)
        self._name, self._since = "Starting", time.perf_counter()

    def stage(self, name: str, total: int = 0, unit: str = "") -> None:
        now = time.perf_counter()
        self.seconds[self._name] += now - self._since
        self._name, self._since = name, now

    def advance(self, amount: int) -> None:
        pass


def timed_stages(arguments: list[str | Path], output: Path) -> dict[str, float]:
    """The seconds of each stage, and of the whole "command"."""
    with tempfile.NamedTemporaryFile() as file:
        whole = timed([sys.executable, "-m", __name__, file.name, *arguments], output)
        return {**json.load(file), "command": whole}


if __name__ == "__main__":
    from axdup.__main__ import main

    clock, target = _Clock(), Path(sys.argv.pop(1))
    try:
        with progress.shown_to(clock):
            main()
    finally:
        clock.stage("")
        target.write_text(json.dumps(clock.seconds))
