"""`axdup missing` on a card that is all in a large archive, beside a plain read of both sides."""

import json
import os
import shutil
import tempfile
from pathlib import Path

from bench import trees
from bench.measure import in_turn, target, timed
from tests.support.project import BIN

_COPIES = trees.Shape("camera", 2_000, 8, 5_000_000)
_REST = trees.Shape("archive-rest", 116_000 - _COPIES.files, 1_352, 32_000)


def _card_for(copies: trees.Tree, card: Path) -> list[str]:
    if not card.exists():
        trees.require_space(card.parent, copies.shape.files * copies.shape.mean_size)
        unfinished = card.with_suffix(".part")
        shutil.copytree(copies.root, unfinished, dirs_exist_ok=True)
        unfinished.rename(card)
    return [str(path) for path in card.rglob("*") if path.is_file()]


def _make_distinct(copies: trees.Tree) -> None:
    """Or a card's photos would have fewer counterparts than there are photos."""
    for path in sorted(path for group in copies.groups for path in group):
        with open(path, "r+b") as file:
            mark = os.fsencode(os.path.basename(path))
            if file.read(len(mark)) != mark:
                os.pwrite(file.fileno(), mark, 0)


def main(work: Path) -> None:
    home = work / "missing"
    home.mkdir(exist_ok=True)
    copies, rest = trees.make(_COPIES, home), trees.make(_REST, home)
    _make_distinct(copies)
    card = home / "card"
    both_sides = [*_card_for(copies, card), *copies.paths()]
    with tempfile.TemporaryDirectory(dir=work) as folder:
        known, state, report = (Path(folder, name) for name in ("known", "state", "report.json"))
        scan: list[str | Path] = [BIN / "axdup", "scan", copies.root, rest.root, "--state", known]
        ask: list[str | Path] = [BIN / "axdup", "missing", card, "--state", state]
        ask += ["--in", copies.root, "--in", rest.root, "--format", "json"]
        timed([*scan, "--full"])
        timed(scan)

        def missing(*options: str) -> float:
            trees.evict(both_sides)
            seconds = timed([*ask, *options], report)
            answer = json.loads(report.read_bytes())
            if answer["missing"] or answer["safe"] == ("--quick" in options):
                raise SystemExit(f"Wrong answer for {card}.")
            return seconds

        def new_card() -> float:
            shutil.rmtree(state, ignore_errors=True)
            shutil.copytree(known, state, symlinks=True)
            return missing()

        def cat() -> float:
            trees.evict(both_sides)
            return timed(["find", card, copies.root, "-type", "f", "-exec", "cat", "{}", "+"])

        runs = {
            "missing, a new card": new_card,
            "missing, the card again": missing,
            "missing --quick, again": lambda: missing("--quick"),
            "cold cat of both sides": cat,
            "unchanged rescan": lambda: timed(scan),
        }
        times = in_turn(f"A card of {_COPIES.files:,} photos, all in an archive of 116,000", runs)
    floor = times["cold cat of both sides"] + times["unchanged rescan"]
    for name in "missing, a new card", "missing, the card again":
        target(f"{name}, of the cat and the rescan", times[name] / floor, at_most=1.3)
