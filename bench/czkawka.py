"""A first `axdup scan --similar` beside czkawka, with what each finds.

PHOTOS names a folder of 500 distinct photos of about 500 pixels.
"""

import json
import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from itertools import combinations
from pathlib import Path

from PIL import Image

from bench.measure import ROUNDS, in_turn, target, timed
from bench.similar import scan, shots

_Found = tuple[Iterable[Iterable[str]], float]  # the paths in each group, and the seconds


def _axdup(root: Path) -> _Found:
    groups, seconds = scan(root)
    return [[file.path for file in group.files] for group in groups], seconds["command"]


def _czkawka(root: Path) -> _Found:
    """At its defaults, but that it looks at small files too, and with an empty cache."""
    with tempfile.TemporaryDirectory(dir=root.parent) as home:
        report = Path(home, "report.json")
        folders = ("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME")
        command = ["czkawka_cli", "image", "-m", "1", "-d", str(root), "-C", str(report)]
        seconds = timed(["env", *(f"{name}={home}" for name in folders), *command])
        groups = json.loads(report.read_text())
    return [[file["path"] for file in group] for group in groups], seconds


def _compare(title: str, root: Path, at_most: float, rounds: int = ROUNDS) -> None:
    """The versions of one photo have the same name up to the first dot."""
    paths, pairs = list(root.iterdir()), dict[str, Counter[bool]]()
    versions = len(paths) - len({_photo(path.name) for path in paths})

    def run(name: str, tool: Callable[[Path], _Found]) -> float:
        for path in paths:
            path.read_bytes()
        groups, seconds = tool(root)
        named = (map(_photo, group) for group in groups)
        pairs[name] = Counter(a == b for group in named for a, b in combinations(group, 2))
        return seconds

    tools = {"axdup": _axdup, "czkawka": _czkawka}
    runs = {name: partial(run, name, tool) for name, tool in tools.items()}
    times = in_turn(f"{title}: {len(paths):,} files, warm", runs, rounds)
    for name, found in pairs.items():
        print(f"  {name} found {found[True]} of {versions} versions; {found[False]} false pairs")
    target("share of czkawka's time", times["axdup"] / times["czkawka"], at_most=at_most)


def _photo(path: str) -> str:
    return os.path.basename(path).partition(".")[0]


def _small_photos(work: Path, photos: Path) -> Path:
    """Each half of a photo, enlarged by half, is one. Every fifth has a version at half size."""
    root = work / "small-photos"
    shutil.rmtree(root, ignore_errors=True)
    root.mkdir()
    for number, half in enumerate(x for path in sorted(photos.iterdir()) for x in _halves(path)):
        image = half.resize((half.width * 3 // 2, half.height * 3 // 2))
        image.save(root / f"{number}.jpg", quality=95)
        if number % 5 == 0:
            smaller = image.resize((image.width // 2, image.height // 2))
            smaller.save(root / f"{number}.smaller.jpg", quality=80)
    return root


def _halves(path: Path) -> list[Image.Image]:
    image = Image.open(path).convert("RGB")
    width, height = image.size
    if width > height:
        return [image.crop((x, 0, x + width // 2, height)) for x in (0, width // 2)]
    return [image.crop((0, y, width, y + height // 2)) for y in (0, height // 2)]


def main(work: Path) -> None:
    if not shutil.which("czkawka_cli"):
        print("\nNot measured: czkawka_cli is not on the PATH.")
        return
    if photos := os.environ.get("PHOTOS"):
        root = _small_photos(work, Path(photos))
        _compare("Small photos, a fifth with a smaller version", root, at_most=3)
    else:
        print("\nNot measured: set PHOTOS to a folder. See bench/czkawka.py.")
    _compare("12 megapixels, no thumbnail", shots(work) / "without", at_most=0.33, rounds=1)
