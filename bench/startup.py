"""What a scan costs before it has any work: the few files in `examples/`, beside the help."""

import tempfile
from pathlib import Path

from bench.measure import in_turn, target, timed
from tests.support.project import BIN

EXAMPLES = Path(__file__).parent.parent / "examples"


def main(work: Path) -> None:
    def first_scan() -> float:
        with tempfile.TemporaryDirectory(dir=work) as state:
            return timed([BIN / "axdup", "scan", EXAMPLES, "--state", state])

    runs = {"scan": first_scan, "scan --help": lambda: timed([BIN / "axdup", "scan", "--help"])}
    times = in_turn("examples, empty state", runs, rounds=15)
    target("times as long as the help", times["scan"] / times["scan --help"], at_most=2.5)
