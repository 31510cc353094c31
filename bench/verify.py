"""The whole `axdup verify` command on large files, beside 16 `cat`s."""

import json
import tempfile
from pathlib import Path

from bench import trees
from bench.measure import in_turn, target, timed
from bench.pipeline import cold
from tests.support.project import BIN

_CATS = 'find "$0" -type f -print0 | xargs -0 -P 16 -n 4 cat'


def main(work: Path) -> None:
    tree = trees.make(trees.VIDEOS, work)
    size = sum(Path(path).stat().st_size for path in tree.paths())
    with tempfile.TemporaryDirectory(dir=work) as folder:
        state, answer = ("--state", f"{folder}/state"), Path(folder, "answer.json")
        timed([BIN / "axdup", "drives", "add", "videos", tree.root, *state])

        def verify() -> float:
            trees.evict(tree.paths())
            seconds = timed([BIN / "axdup", "verify", "--format", "json", *state], answer)
            if json.loads(answer.read_bytes())["stats"]["bytes_read"] != size:
                raise SystemExit("A verify did not read every file.")
            return seconds

        runs = {"axdup verify": verify, "16 cats": cold(tree, "sh", "-c", _CATS, tree.root)}
        times = in_turn(f"{tree.shape.files} videos, {size / 1e9:.1f} GB, cold", runs)
    target("of the rate of 16 cats", times["16 cats"] / times["axdup verify"], at_least=0.9)
