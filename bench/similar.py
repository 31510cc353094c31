"""`axdup scan --similar` beside imagehash's pHash.

PHOTOS names a folder of distinct photos. Every second one, from the second, is used: the others
are the ones to tune on. LOOKALIKES names one of different pictures that resemble each other.
"""

import json
import math
import os
import shutil
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import imagehash
import msgspec
import numpy as np
from PIL import Image

from axdup.model.report import Group
from bench.measure import in_turn, target, timed
from tests.support.changes import CHANGES, changed
from tests.support.pictures import picture
from tests.support.project import BIN


class _Report(msgspec.Struct):
    groups: list[Group]


def scan(root: Path, *options: str) -> tuple[list[Group], dict[str, float]]:
    """The groups, and the seconds that each method took, from an empty state."""
    with tempfile.TemporaryDirectory(dir=root.parent) as folder:
        report, state = Path(folder, "report"), Path(folder, "state")
        command = ["scan", "--similar", "--format=json", *options, f"--state={state}"]
        seconds = {"command": timed([BIN / "axdup", *command, root], report)}
        for path in state.glob("workdir/*-[0-9]*/setup.json"):
            setup = json.loads(path.read_bytes())
            seconds[setup["method"]] = setup["endtime"] - setup["starttime"]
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


def _rate(work: Path) -> None:
    root = drawn(work / "12mp", 120)

    def phash() -> float:
        started = time.perf_counter()
        _phashes(sorted(root.glob("*/*")))
        return time.perf_counter() - started

    runs = {"fingerprint job": lambda: scan(root)[1]["fingerprint"], "pHash": phash}
    times = in_turn("120 JPEGs of 12 megapixels, all cores", runs)
    target("times the rate of pHash", times["pHash"] / times["fingerprint job"], at_least=2)


def main(work: Path) -> None:
    for variable, measure in ("PHOTOS", _recall), ("LOOKALIKES", _lookalikes):
        if folder := os.environ.get(variable):
            measure(work, Path(folder))
        else:
            print(f"\nNot measured: set {variable} to a folder. See bench/similar.py.")
    _rate(work)
