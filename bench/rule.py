"""What the rule of `clean --versions same-photo` removes, of versions that are made here.

PHOTOS and LOOKALIKES are as in bench/similar.py. Every second photo, from the second, is used: the
others are the ones to tune on, and TUNING=1 takes those.
"""

import io
import os
import shutil
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import permutations, repeat
from pathlib import Path

import numpy as np
from PIL import Image

import axdup
from axdup.media.closely import compare
from axdup.model.rule import Finding
from bench.measure import target
from tests.support.derived import EDITS, saved, sent, shrunk, with_eyes

_PHOTOS = int(os.environ.get("BENCH_PHOTOS", 250))
_EDITS_EACH = 4
_MESSENGER = "messenger"
_GOING = (Finding.SAME_PIXELS, Finding.DERIVED)


def _opened(data: bytes) -> Image.Image:
    return Image.open(io.BytesIO(data)).convert("RGB")


def _edits(
    number: int, image: Image.Image, rng: np.random.Generator
) -> Iterator[tuple[str, bytes]]:
    """Some of the edits, so that each photo has others. Half of them are then sent."""
    for place in range(_EDITS_EACH):
        turn, which = divmod(number * _EDITS_EACH + place, len(EDITS))
        name, edit = list(EDITS.items())[which]
        edited = edit(image, rng).convert("RGB")
        if turn % 2:
            yield f"edit {name}, sent", sent(edited, rng)
        else:
            yield f"edit {name}", saved(edited, quality=88)


def _vary(number: int, source: Path, root: Path) -> None:
    """Each photo gets a small face, so that another frame of it can have the eyes shut."""
    rng, photo = np.random.default_rng(number), Image.open(source).convert("RGB")
    place = int(rng.integers(20, photo.width - 40)), int(rng.integers(20, photo.height - 40))
    original = saved(with_eyes(photo, place, shut=False), quality=94)
    image, blink = _opened(original), with_eyes(photo, place, shut=True)
    files = {
        "original.jpg": original,
        f"{_MESSENGER}.jpg": sent(image, rng),
        "edit blink.jpg": saved(blink, quality=92),
        "edit blink, sent.jpg": sent(blink, rng),
        **{f"{name}.jpg": data for name, data in _edits(number, image, rng)},
    }
    other_name, other = [
        ("quality 30.jpg", saved(image, quality=30)),
        ("WebP.webp", saved(image, "WEBP", quality=75)),
        ("sent twice.jpg", sent(_opened(sent(image, rng)), rng)),
        ("half size PNG.png", saved(shrunk(image, 0.5), "PNG")),
    ][number % 4]
    files[f"other {other_name}"] = other
    for name, data in files.items():
        folder = root / ("originals" if name == "original.jpg" else "versions") / str(number)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def _as_found(folder: Path) -> dict[str, tuple[bool, bool]]:
    """For each version, whether it would go beside the original, and the original beside it.

    "grown" is an enlargement, or the original saved again at a higher quality.
    """
    original = (folder.parents[1] / "originals" / folder.name / "original.jpg").read_bytes()
    found = {}
    for path in folder.iterdir():
        data = path.read_bytes()
        goes = compare(data, path.name, original, "original.jpg") in _GOING
        found[path.stem] = goes, compare(original, "original.jpg", data, path.name) in _GOING
    image = _opened(original)
    grown = saved(shrunk(image, 1.5), quality=92), saved(image, quality=98)
    found["grown"] = (
        False,
        compare(original, "original.jpg", grown[int(folder.name) % 2], "") in _GOING,
    )
    return found


def _pairs(root: Path) -> None:
    """The close comparison by itself, without the help of the scan's kinds and keepers."""
    made, going, originals = Counter[str](), Counter[str](), Counter[str]()
    with ProcessPoolExecutor() as pool:
        for found in pool.map(_as_found, sorted((root / "versions").iterdir())):
            made.update(list(found))
            going.update(name for name, (goes, _) in found.items() if goes)
            originals.update(name for name, (_, goes) in found.items() if goes)
    print("\nEach version compared with its original, and the other way round")
    _tell(made, going)
    target(f"originals taken for derived {dict(originals) or ''}", originals.total(), at_most=0)


def _tell(made: Counter[str], going: Counter[str]) -> None:
    target("% of messenger copies", 100 * going[_MESSENGER] / made[_MESSENGER], at_least=95)
    for name in sorted(name for name in made if name.startswith("other")):
        print(f"         {name.removeprefix('other ')}: {going[name]} of {made[name]}")
    edits = {name: count for name, count in going.items() if name.startswith("edit")}
    total = sum(count for name, count in made.items() if name.startswith("edit"))
    target(f"edits, of {total:,} {edits or ''}", sum(edits.values()), at_most=0)


def _removed(root: Path) -> list[Path]:
    state = root.with_name("rule-state")
    shutil.rmtree(state, ignore_errors=True)
    report = axdup.scan(root, similar=True, state=state)
    for title in "first", "second":
        started = time.perf_counter()
        plan = axdup.plan(report, versions="same-photo", state=state)
        print(f"  The {title} plan took {time.perf_counter() - started:.1f} s.")
    shutil.rmtree(state)
    return [Path(operation.path) for operation in plan.operations]


def _photos(work: Path, photos: Path) -> None:
    first = 0 if os.environ.get("TUNING") else 1
    sources, root = sorted(photos.iterdir())[first::2][:_PHOTOS], work / "rule"
    shutil.rmtree(root, ignore_errors=True)
    with ProcessPoolExecutor() as pool:
        list(pool.map(_vary, range(len(sources)), sources, repeat(root)))
    _pairs(root)
    print(f"\nRemoved by a scan and a plan, of {len(sources)} photos with their versions")
    going = Counter(path.stem for path in _removed(root))
    _tell(Counter(path.stem for path in root.glob("*/*/*")), going)
    target("originals", going["original"], at_most=0)
    shutil.rmtree(root)


def _goes_beside(version: Path, keeper: Path) -> bool:
    return compare(version.read_bytes(), version.name, keeper.read_bytes(), keeper.name) in _GOING


def _lookalikes(work: Path, folder: Path) -> None:
    shutil.copytree(folder, root := work / "rule-lookalikes", dirs_exist_ok=True)
    print("\nLookalikes")
    target("removed by a scan and a plan", len(_removed(root)), at_most=0)
    # A blank has nothing to compare, and no scan groups it.
    paths = sorted(path for path in root.iterdir() if not path.name.startswith("blank"))
    pairs = [
        pair for start in range(len(paths)) for pair in permutations(paths[start : start + 2], 2)
    ]
    with ProcessPoolExecutor() as pool:
        going = sum(pool.map(_goes_beside, *zip(*pairs, strict=True)))
    target(f"taken for derived from a neighbour by name, of {len(pairs)}", going, at_most=0)
    shutil.rmtree(root)


def main(work: Path) -> None:
    for variable, measure in ("PHOTOS", _photos), ("LOOKALIKES", _lookalikes):
        if folder := os.environ.get(variable):
            measure(work, Path(folder))
        else:
            print(f"\nNot measured: set {variable} to a folder. See bench/rule.py.")
