"""`axdup scan --similar` beside imagehash's pHash.

PHOTOS names a folder of distinct photos. Every second one, from the second, is used: the others
are the ones to tune on. LOOKALIKES names one of different pictures that resemble each other.
FORMATS names one of sound files from real cameras and phones.
"""

import functools
import json
import math
import os
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat
from pathlib import Path

import cv2
import imagehash
import msgspec
import numpy as np
from PIL import Image

from axdup.catalogue.picture_store import PictureStore
from axdup.media.parts.picture_assets import assets_of
from axdup.media.pictures.fingerprint import sketch
from axdup.model.filetypes import is_picture
from axdup.model.report import Group
from bench.measure import ROUNDS, in_turn, target
from bench.stages import timed_stages
from tests.support.cameras import jpeg, thumbnail_of, with_exif
from tests.support.changes import CHANGES, changed
from tests.support.pictures import picture

_SHOTS = 1000
_LARGE = (4000, 3000)
_TAGS = (
    *("-DateTimeOriginal=2020:01:02 03:04:05", "-ModifyDate=2020:01:02 03:04:05", "-Make=Acme"),
    *("-GPSLatitude*=48.8", "-GPSLongitude*=2.3", "-IPTC:Keywords=sea", "-XMP:Subject=sea"),
    *("-XMP:Rating=3", "-XMP:Description=A caption"),
)


class _Report(msgspec.Struct):
    groups: list[Group]


def scan(root: Path, *options: str) -> tuple[list[Group], dict[str, float]]:
    """The groups, and the seconds that each stage took, from an empty state."""
    with tempfile.TemporaryDirectory(dir=root.parent) as folder:
        report, state = Path(folder, "report"), Path(folder, "state")
        command = ["scan", "--similar", "--format=json", *options, f"--state={state}"]
        seconds = timed_stages([*command, root], report)
        return msgspec.json.decode(report.read_bytes(), type=_Report).groups, seconds


def _phash(path: Path) -> int:
    return int(str(imagehash.phash(Image.open(path))), 16)


def _phashes(paths: list[Path]) -> dict[Path, int]:
    with ProcessPoolExecutor() as pool:
        return dict(zip(paths, pool.map(_phash, paths), strict=True))


def _vary(source: Path, folder: Path) -> None:
    folder.mkdir(parents=True)
    original = folder / f"original{source.suffix}"
    shutil.copyfile(source, original)
    for name in CHANGES:
        data, extension = changed(Image.open(source).convert("RGB"), name)
        (folder / f"{name}.{extension}").write_bytes(data)


def _recall(work: Path, photos: Path) -> None:
    sources, root = sorted(photos.iterdir())[1::2], work / "changed"
    shutil.rmtree(root, ignore_errors=True)
    with ProcessPoolExecutor() as pool:
        list(pool.map(_vary, sources, [root / str(n) for n in range(len(sources))]))
    found: Counter[str] = Counter()
    wrong: Counter[str | None] = Counter()
    for group in scan(root)[0]:
        paths = [Path(file.path) for file in group.files]
        originals = {path.parent for path in paths if path.stem == "original"}
        found.update(path.stem for path in paths if path.parent in originals)
        for file, path in zip(group.files, paths, strict=True):
            if path.parent != paths[0].parent:
                wrong[file.kind] += 1

    hashes = _phashes(sorted(root.glob("*/*")))
    first = {path.parent: value for path, value in hashes.items() if path.stem == "original"}
    values = np.array(list(hashes.values()), np.uint64)
    owners = np.array([int(path.parent.name) for path in hashes])
    # The widest radius at which pHash pairs no original with another photo's file.
    radius = min(
        np.bitwise_count(values[owners != int(folder.name)] ^ np.uint64(value)).min()
        for folder, value in first.items()
    )
    theirs = Counter(
        p.stem for p, v in hashes.items() if (v ^ first[p.parent]).bit_count() < radius
    )
    print(f"\n{len(sources)} photos, {len(CHANGES)} changes each; pHash within {radius - 1} bits")
    for name, (_, least) in CHANGES.items():
        title = f"recall %, {name} (pHash {100 * theirs[name] / len(sources):.0f})"
        target(title, 100 * found[name] / len(sources), at_least=100 * least)
    pairs = len(hashes) * (len(hashes) - len(CHANGES) - 1) / 2
    target("distinct photos as same-photo", wrong.total() - wrong["similar"], at_most=0)
    target(
        f"as similar, per million of {pairs:,.0f} pairs", wrong["similar"] / pairs * 1e6, at_most=1
    )
    shutil.rmtree(root)


def _middle(image: Image.Image, share: float) -> Image.Image:
    margin = (1 - share) / 2
    box = np.array([margin, margin, 1 - margin, 1 - margin]) * (*image.size, *image.size)
    return image.resize(image.size, box=tuple(box))


def _replaced(shares: tuple[float, ...], image: Image.Image, other: Image.Image) -> Image.Image:
    left, top, right, bottom = (round(x) for x in np.array(shares) * (*image.size, *image.size))
    image, box = image.copy(), (left, top, right, bottom)
    image.paste(other.crop(box), box)
    return image


# From a photo and another, what a file shows. Its thumbnail shows the first photo. An edit keeps
# the size and all the tags, so nothing but the pixels tells of it.
_SHOWN: dict[str, Callable[[Image.Image, Image.Image], Image.Image]] = {
    "black bars": lambda image, _: image,
    "stale, cropped by 10%": lambda image, _: _middle(image, 0.9),
    "stale, cropped by 40%": lambda image, _: _middle(image, 0.6),
    "stale, another photo": lambda _, other: other,
    "stale, lower half replaced": functools.partial(_replaced, (0, 0.5, 1, 1)),
    "stale, middle replaced": functools.partial(_replaced, (0.2, 0.3, 0.8, 0.7)),
    "stale, a thin band replaced": functools.partial(_replaced, (0, 0.55, 1, 0.68)),
}


def _shoot(number: int, source: Path, other: Path, case: str, root: Path) -> bool:
    """A file and one version of it, in two trees. Returns whether the thumbnail is trusted."""
    photos = (Image.open(path).convert("RGB") for path in (source, other))
    first, second = (p if p.width > p.height else p.rotate(90, expand=True) for p in photos)
    shown = _SHOWN[case](first, second.resize(first.size))
    size, orientation = (1260, 840), (1, 6, 3, 8, 1)[number % 5]
    data = jpeg(shown.resize(size))
    version, extension = changed(shown, list(CHANGES)[number % len(CHANGES)])
    for tree, thumbnail in ("without", b""), ("with", thumbnail_of(first)):
        original = with_exif(data, size, thumbnail, orientation)
        (root / tree / f"{number}.original.jpg").write_bytes(original)
        (root / tree / f"{number}.version.{extension}").write_bytes(version)
    return sketch(original) is not None


def thumbnails(work: Path, photos: Path) -> None:
    sources, root = sorted(photos.iterdir())[1::2], work / "thumbnails"
    count, others = len(sources), [*sources[1:], sources[0]]
    print(f"\n{count} photos with an EXIF thumbnail, each with one of the changes")
    for case in _SHOWN:
        shutil.rmtree(root, ignore_errors=True)
        for tree in "with", "without":
            (root / tree).mkdir(parents=True)
        with ProcessPoolExecutor() as pool:
            files = pool.map(_shoot, range(count), sources, others, repeat(case), repeat(root))
            trusted = sum(files)
        found, wrong = Counter[str](), Counter[str]()
        for tree in "with", "without":
            for group in scan(root / tree)[0]:
                owners = Counter(Path(file.path).name.partition(".")[0] for file in group.files)
                found[tree] += sum(n == 2 for n in owners.values())
                wrong[tree] += len(owners) - 1
        print(f"  {case}: {trusted} thumbnails trusted")
        recall = {tree: 100 * number / count for tree, number in found.items()}
        target("recall %, against no thumbnails", recall["with"], at_least=recall["without"])
        target("false pairs, against no thumbnails", wrong["with"], at_most=wrong["without"])
    shutil.rmtree(root)


def _lookalikes(work: Path, folder: Path) -> None:
    shutil.copytree(folder, root := work / "lookalikes", dirs_exist_ok=True)
    groups = scan(root)[0]
    strong = [[f for f in group.files if f.kind != "similar"] for group in groups]
    blanks = sum(Path(f.path).name.startswith("blank") for g in groups for f in g.files)
    print("\nLookalikes")
    target("pairs as same-photo", sum(math.comb(len(g), 2) for g in strong), at_most=2)
    target("blanks grouped", blanks, at_most=0)
    shutil.rmtree(root)


def _draw_large(seed: int, path: Path) -> None:
    grain = np.random.default_rng(seed).integers(-8, 9, (3000, 4000, 1), np.int16)
    pixels = np.asarray(picture(seed).resize((4000, 3000))) + grain
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(path, quality=90)


def drawn(folder: Path, count: int) -> Path:
    paths = [folder / f"{number // 500}/{number}.jpg" for number in range(count)]
    if not paths[-1].exists():
        for path in paths[::500]:
            path.parent.mkdir(parents=True, exist_ok=True)
        with ProcessPoolExecutor() as pool:
            list(pool.map(_draw_large, range(count), paths, chunksize=10))
    return folder


def _draw_shot(number: int, folder: Path) -> None:
    """One picture with and without a thumbnail. Every tenth has a smaller version too."""
    image = picture(number, 480, 360)
    pixels = cv2.resize(np.asarray(image), _LARGE, interpolation=cv2.INTER_CUBIC)
    data = jpeg(Image.fromarray(cv2.add(pixels, _grain(), dtype=cv2.CV_8U)))
    name = f"{number}.jpg"
    (folder / "without" / name).write_bytes(with_exif(data, _LARGE))
    (folder / "with" / name).write_bytes(with_exif(data, _LARGE, thumbnail_of(image)))
    if number % 10 == 0:
        (folder / "sent" / name).write_bytes(jpeg(image.resize((1600, 1200)), 75))


@functools.cache
def _grain() -> np.ndarray:
    return np.random.default_rng(0).integers(-8, 9, (*_LARGE[::-1], 1), np.int8).repeat(3, axis=2)


def shots(work: Path) -> Path:
    folder = work / f"shots-{_SHOTS}"
    if not (folder / "with" / f"{_SHOTS - 1}.jpg").exists():
        for name in "with", "without", "sent":
            (folder / name).mkdir(parents=True, exist_ok=True)
        with ProcessPoolExecutor() as pool:
            list(pool.map(_draw_shot, range(_SHOTS), repeat(folder)))
    return folder


def rate(work: Path, rounds: int = ROUNDS) -> None:
    folder = shots(work)

    def warm(root: Path) -> list[Path]:
        paths = sorted(root.iterdir())
        for path in paths:
            path.read_bytes()
        return paths

    def ours(name: str, *others: Path) -> float:
        warm(folder / name)
        groups, seconds = scan(folder / name, *map(str, others))
        assert len(groups) == sum(len(warm(root)) for root in others)
        return seconds["command"]

    def phash() -> float:
        paths, started = warm(folder / "with"), time.perf_counter()
        _phashes(paths)
        return time.perf_counter() - started

    runs = {
        "with thumbnails": lambda: ours("with"),
        "with, and a tenth have a version": lambda: ours("with", folder / "sent"),
        "without thumbnails": lambda: ours("without"),
        "pHash": phash,
    }
    times = in_turn(f"First scan of {_SHOTS:,} JPEGs of 12 megapixels, warm", runs, rounds)
    for name, least in ("with thumbnails", 8), ("without thumbnails", 3):
        target(f"times the rate of pHash, {name}", times["pHash"] / times[name], at_least=least)


def metadata(work: Path) -> None:
    """A scan cannot leave the metadata out, so its share is timed apart, with a camera's tags."""
    root = work / "tagged"
    shutil.rmtree(root, ignore_errors=True)
    shutil.copytree(shots(work) / "with", root)
    subprocess.run(["exiftool", "-q", "-m", "-overwrite_original", *_TAGS, root], check=True)
    before = os.times()
    scan(root)
    after = os.times()
    whole = sum(after[2:4]) - sum(before[2:4])  # the children's CPU seconds
    part = 0.0
    with tempfile.TemporaryDirectory(dir=work) as folder, PictureStore(folder) as store:
        for path in root.iterdir():
            data, started = path.read_bytes(), time.process_time()
            store.add_assets(path.name, assets_of(data, path.name, examine=False))
            part += time.process_time() - started
    print(f"\nMetadata of {_SHOTS:,} JPEGs: {part:.2f} of a first scan's {whole:.2f} CPU seconds")
    target("share that it adds", part / (whole - part), at_most=0.2)
    shutil.rmtree(root)


def readings(work: Path, folder: Path) -> None:
    """Ours beside exiftool's, for every picture under a folder of real ones."""
    names = "Model", "DateTimeOriginal", "Composite:GPSLatitude", "Composite:GPSLongitude", "Rating"
    command = ["exiftool", "-q", "-r", "-json", "-n", *(f"-{name}" for name in names), str(folder)]
    files = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
    differing = 0
    for theirs in (file for file in files if is_picture(file["SourceFile"])):
        path = Path(theirs.pop("SourceFile"))
        found = assets_of(path.read_bytes(), path.name, examine=True)
        tags = found.tags
        ours = {
            "Model": tags.camera and tags.camera.model,
            "DateTimeOriginal": tags.taken and f"{tags.taken.time:%Y:%m:%d %H:%M:%S}",
            "GPSLatitude": tags.place and tags.place.latitude,
            "GPSLongitude": tags.place and tags.place.longitude,
            "Rating": tags.rating,
        }
        wrong = [name for name, value in ours.items() if _rough(value) != _rough(theirs.get(name))]
        if wrong or found.unreadable_tags or found.condition.damage:
            differing += 1
            print(f"  {path.name}: {wrong} {found.condition.damage}")
    target(f"of {len(files)} files, those read otherwise than by exiftool", differing, at_most=0)


def _rough(value: object) -> object:
    return round(value, 6) if isinstance(value, float) else str(value or "").strip()


def main(work: Path) -> None:
    for variable, measure in (
        ("PHOTOS", _recall),
        ("PHOTOS", thumbnails),
        ("LOOKALIKES", _lookalikes),
        ("FORMATS", readings),
    ):
        if folder := os.environ.get(variable):
            measure(work, Path(folder))
        else:
            print(f"\nNot measured: set {variable} to a folder. See bench/similar.py.")
    metadata(work)
    rate(work)
