"""What the rule of `clean --similar` removes, of versions that are made here.

PHOTOS and LOOKALIKES are as in bench/similar.py. Every second photo, from the second, is used: the
others are the ones to tune on, and TUNING=1 takes those. SEED draws other versions.
"""

import os
import shutil
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import chain, permutations, repeat
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

import axdup
from axdup.media.pictures.compare_pixels import compare
from axdup.model.rule import Finding
from bench.measure import target
from tests.support.derived import (
    EDITS,
    by_ffmpeg,
    exposure,
    paper,
    saved,
    sent,
    shrunk,
    with_eyes,
)
from tests.support.keepers import opened

_PHOTOS = int(os.environ.get("BENCH_PHOTOS", 250))
_SEED = int(os.environ.get("SEED", 0))
_EDITS_EACH = 4
_MESSENGER = "messenger"
_GOING = (Finding.SAME_PIXELS, Finding.DERIVED)
_NOISES = (1, 2, 4)  # of an exposure, in levels of each colour


def _exif(tag: int, text: str) -> bytes:
    exif = Image.Exif()
    exif[tag] = text
    return exif.tobytes()


_TAGS: dict[str, dict[str, object]] = {
    "caption": {"exif": _exif(ExifTags.Base.ImageDescription, "Ann's first day")},
    "copyright": {"exif": _exif(ExifTags.Base.Copyright, "Ann Lee")},
    "comment": {"comment": "Ann's first day"},
}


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
    rng, photo = np.random.default_rng([_SEED, number]), Image.open(source).convert("RGB")
    place = int(rng.integers(20, photo.width - 40)), int(rng.integers(20, photo.height - 40))
    original = saved(with_eyes(photo, place, shut=False), quality=94)
    image, blink = opened(original), with_eyes(photo, place, shut=True)
    tag = list(_TAGS)[number % len(_TAGS)]
    files = {
        "original.jpg": original,
        f"{_MESSENGER}.jpg": sent(image, rng),
        f"{_MESSENGER}.jpeg": sent(image, rng, subsampling=number % 3, progressive=True),
        f"edit tags, {tag}.jpg": sent(image, rng, **_TAGS[tag]),
        "edit blink.jpg": saved(blink, quality=92),
        "edit blink, sent.jpg": sent(blink, rng),
        "edit faint retouch, WebP.webp": saved(EDITS["faint retouch"](image, rng), "WEBP"),
        **{f"{name}.jpg": data for name, data in _edits(number, image, rng)},
    }
    other_name, other = [
        ("quality 30.jpg", saved(image, quality=30)),
        ("WebP.webp", saved(image, "WEBP", quality=75)),
        ("sent, and saved again.jpg", saved(opened(sent(image, rng)), quality=60 + number % 26)),
        ("sent, and scaled again.jpg", sent(opened(sent(image, rng)), rng)),
        ("half size PNG.png", saved(shrunk(image, 0.5), "PNG")),
        ("shrunk by FFmpeg.jpg", by_ffmpeg(original, image.width * 2 // 3, 2 + number % 7)),
    ][number % 6]
    files[f"other {other_name}"] = other
    for name, data in files.items():
        folder = root / ("originals" if name == "original.jpg" else "versions") / str(number)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def _goes(version: bytes, keeper: bytes) -> bool:
    return compare(version, "version", keeper, "keeper") in _GOING


def _strangers(number: int, source: Path) -> list[tuple[str, bool]]:
    """Whether another exposure of the photo would go, and a paper with another digit."""
    rng, scene = np.random.default_rng([_SEED, number]), Image.open(source).convert("RGB")
    noise, quality = _NOISES[number % 3], (85, 90, 92, 95)[number % 4]
    one, other = (exposure(scene, noise, rng) for _ in range(2))
    keeper, frame = saved(one, quality=quality), saved(other, quality=quality - number % 5 * 5)
    eight, six = (saved(paper(digit, 3 + number % 22), quality=quality) for digit in "86")
    return [
        ("exposures of the keeper's size", _goes(frame, keeper) or _goes(keeper, frame)),
        (f"exposures with noise {noise}, sent", _goes(sent(other, rng), keeper)),
        ("exposures shrunk by FFmpeg", _goes(by_ffmpeg(frame, 300, 2 + number % 7), keeper)),
        ("papers with another digit, sent", _goes(sent(opened(six), rng), eight)),
    ]


def _pairs(root: Path, sources: list[Path]) -> None:
    """The close comparison by itself, without the help of the scan's kinds and keepers."""
    made, going = Counter[str](), Counter[str]()
    with ProcessPoolExecutor() as pool:
        folders = [root / "versions" / str(number) for number in range(len(sources))]
        results = [*pool.map(_as_found, folders)]
        results += pool.map(_strangers, range(len(sources)), sources)
    for name, goes in chain(*results):
        made[name] += 1
        going[name] += goes
    print("\nEach version compared with its original, and the other way round")
    _tell(made, +going)
    for name in sorted(made):
        if name.startswith(("originals", "exposures", "papers")):
            target(f"{name}, of {made[name]}", going[name], at_most=0)


def _as_found(folder: Path) -> list[tuple[str, bool]]:
    """For each version, whether it would go beside the original, and the original beside it."""
    original = (folder.parents[1] / "originals" / folder.name / "original.jpg").read_bytes()
    image = opened(original)
    grown = saved(shrunk(image, 1.5), quality=92), saved(image, quality=98)
    # Tags are no matter for this comparison.
    versions = [(path.stem, path.read_bytes()) for path in folder.iterdir()]
    versions = [(name, data) for name, data in versions if not name.startswith("edit tags")]
    keepers = [*(data for _, data in versions), grown[int(folder.name) % 2]]
    return [
        *((name, _goes(data, original)) for name, data in versions),
        *(("originals taken for derived", _goes(original, data)) for data in keepers),
    ]


def _tell(made: Counter[str], going: Counter[str]) -> None:
    share = 100 * going[_MESSENGER] / made[_MESSENGER]
    target(f"% of {made[_MESSENGER]} messenger copies", share, at_least=98)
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
        plan = axdup.plan(report, similar=True, state=state)
        print(f"  The {title} plan took {time.perf_counter() - started:.1f} s.")
    shutil.rmtree(state)
    return [Path(operation.path) for operation in plan.operations]


def _photos(work: Path, photos: Path) -> None:
    first = 0 if os.environ.get("TUNING") else 1
    sources, root = sorted(photos.iterdir())[first::2][:_PHOTOS], work / "rule"
    shutil.rmtree(root, ignore_errors=True)
    with ProcessPoolExecutor() as pool:
        list(pool.map(_vary, range(len(sources)), sources, repeat(root)))
    _pairs(root, sources)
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
