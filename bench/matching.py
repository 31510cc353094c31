"""How the matching of pictures grows, up to 100,000 of them.

PHOTOS names a folder of some hundred distinct photos, of at least 320 pixels a side. Each picture
is a collage of four wedges, cut from random places in four of them. Every tenth is instead a
version of the one before, changed in each of the known ways in turn.
"""

import functools
import math
import os
import random
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import msgspec
from PIL import Image, ImageDraw, ImageOps

from axdup.catalogue.picture_store import PictureStore
from axdup.catalogue.scans import ScanStore
from axdup.model.report import Group
from bench.measure import in_turn, peak_memory, target
from bench.stages import timed_stages
from tests.support.changes import CHANGES, changed

_SIZE = _WIDTH, _HEIGHT = 240, 160
_STAGES = ("Searching", "Comparing", "Choosing")
_FOLDER = 1000  # pictures


@functools.cache
def _photos() -> list[Image.Image]:
    return [Image.open(p).convert("RGB") for p in sorted(Path(os.environ["PHOTOS"]).iterdir())]


def _collage(seed: int) -> Image.Image:
    """No wedge fills half of it, so two that share a wedge are still different pictures."""
    rng = random.Random(seed)
    x, y, turn = _WIDTH * rng.uniform(0.4, 0.6), _HEIGHT * rng.uniform(0.4, 0.6), rng.random()
    angles = [(n + turn + rng.uniform(-0.15, 0.15)) * math.pi / 2 for n in range(4)]
    rays = [(x + 4 * _WIDTH * math.cos(a), y + 4 * _HEIGHT * math.sin(a)) for a in angles]
    collage = Image.new("RGB", _SIZE)
    for number, photo in enumerate(rng.sample(_photos(), 4)):
        left, top = rng.randrange(photo.width - _WIDTH), rng.randrange(photo.height - _HEIGHT)
        piece = photo.crop((left, top, left + _WIDTH, top + _HEIGHT))
        wedge = Image.new("1", _SIZE)
        ImageDraw.Draw(wedge).polygon([(x, y), rays[number - 1], rays[number]], 1)
        collage.paste(ImageOps.mirror(piece) if rng.random() < 0.5 else piece, mask=wedge)
    return collage


def _change_of(number: int) -> str | None:
    return list(CHANGES)[number // 10 % len(CHANGES)] if number % 10 == 9 else None


def _collage_of(number: int) -> int:
    return number - 1 if _change_of(number) else number


def _draw(folder: Path) -> None:
    (partial := folder.with_suffix(".partial")).mkdir(parents=True, exist_ok=True)
    first = int(folder.name) * _FOLDER
    for number in range(first, first + _FOLDER):
        collage = _collage(_collage_of(number))
        if change := _change_of(number):
            data, extension = changed(collage, change)
            (partial / f"{number}.{extension}").write_bytes(data)
        else:
            collage.save(partial / f"{number}.jpg", quality=85)
    partial.rename(folder)


def _drawn(work: Path, count: int) -> list[Path]:
    folders = [work / "collages" / str(number) for number in range(count // _FOLDER)]
    with ProcessPoolExecutor() as pool:
        list(pool.map(_draw, [folder for folder in folders if not folder.exists()]))
    return folders


class _Report(msgspec.Struct):
    groups: list[Group]


def _scan(roots: list[Path], state: Path) -> tuple[list[Group], dict[str, float]]:
    """The groups, and each stage's seconds. Of earlier scans, only the fingerprints count."""
    workdir = state / "workdir"
    if ScanStore.exists_in(str(workdir)):
        with ScanStore(str(workdir)) as scans:
            scans.drop_old(0)  # or an unchanged tree would get its report again
    if PictureStore.exists_in(str(workdir)):
        with PictureStore(str(workdir)) as store, store.db as db:
            db.execute("DELETE FROM verdicts")
            db.execute("DELETE FROM pixels")
    with tempfile.NamedTemporaryFile() as file:
        command = ["scan", "--similar", "--format=json", f"--state={state}"]
        seconds = timed_stages([*command, *roots], report := Path(file.name))
        groups = msgspec.json.decode(report.read_bytes(), type=_Report).groups
    return groups, seconds


def _judge(groups: list[Group], count: int) -> None:
    found: Counter[str | None] = Counter()
    false: Counter[str | None] = Counter()
    for group in groups:
        keeper, *_ = numbers = [int(Path(file.path).stem) for file in group.files]
        found.update(_change_of(number) for number in numbers if number - 1 in numbers)
        for file, number in zip(group.files, numbers, strict=True):
            if _collage_of(number) != _collage_of(keeper):
                false[file.kind] += 1
                print(f"  false pair, {file.kind}: {group.files[0].path} {file.path}")
    planted = Counter(map(_change_of, range(9, count, 10)))
    for name, (_, least) in CHANGES.items():
        target(f"recall %, {name}", 100 * found[name] / planted[name], at_least=100 * least)
    target("distinct pictures as same-photo", false.total() - false["similar"], at_most=0)
    print(f"         distinct pictures as similar: {false['similar']}")


def _growth(work: Path) -> None:
    groups = {}

    def match(count: int) -> float:
        groups[count], seconds = _scan(_drawn(work, count), work / "collages" / "state")
        return sum(seconds[stage] for stage in _STAGES)

    runs = {f"{count:,} pictures": functools.partial(match, count) for count in (2000, 20_000)}
    few, many = in_turn("Matching: searching, comparing and choosing", runs).values()
    target("times as long", many / few, at_most=11)
    _judge(groups[20_000], 20_000)


def _largest(work: Path) -> None:
    roots = _drawn(work, 100_000)
    with peak_memory(0.25) as peak:
        groups, seconds = _scan(roots, work / "collages" / "state")
    print("\n100,000 pictures")
    for stage in _STAGES:
        print(f"  {stage:34}{seconds[stage]:8.2f} s")
    target("peak MB of the whole scan, all processes", peak[0], at_most=1000)
    _judge(groups, 100_000)


def main(work: Path) -> None:
    if not os.environ.get("PHOTOS"):
        print("\nNot measured: set PHOTOS to a folder. See bench/matching.py.")
        return
    _growth(work)
    _largest(work)
