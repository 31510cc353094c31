"""How often the original is the keeper, when names, times and tags give no hint.

PHOTOS names a folder of distinct photos. Every second one, from the second, is used: the others
are the ones to tune on, and HALF=0 selects them. Each gets a few rivals at random. One photo in
five is first made into a HEIC, as the original of exports.
"""

import os
import random
import shutil
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat
from pathlib import Path

from bench.measure import target
from bench.similar import scan
from tests.support.keepers import RIVALS, heic, opened

_RIVALS = 3  # for each photo
_ORIGINAL = "original"


def _make(number: int, source: Path, root: Path) -> dict[str, str]:
    """Returns what each file is, by its path."""
    rng, data, suffix = random.Random(number), source.read_bytes(), source.suffix
    names = list(RIVALS)
    if number % 5 == 0:
        # Cut off the grid of the photo's own JPEG blocks, which a camera's HEIC would not show.
        photo = opened(data)
        data, suffix = heic(photo.crop((3, 3, *photo.size)), quality=70), ".heic"
        names.remove("converted.heic")
    files = {_ORIGINAL + suffix: data}
    files |= {name: RIVALS[name](opened(data)) for name in rng.sample(names, _RIVALS)}
    folder, made = root / str(number), {}
    folder.mkdir(parents=True)
    for name, content in files.items():
        path = folder / f"{rng.getrandbits(48):012x}{Path(name).suffix}"
        path.write_bytes(content)
        os.utime(path, (moment := rng.randrange(10**9, 15 * 10**8), moment))
        made[str(path)] = name
    return made


def measure(work: Path, photos: Path, half: int) -> None:
    sources, root = sorted(photos.iterdir())[half::2], work / "keepers"
    shutil.rmtree(root, ignore_errors=True)
    with ProcessPoolExecutor() as pool:
        parts = pool.map(_make, range(len(sources)), sources, repeat(root))
        made = {path: name for part in parts for path, name in part.items()}
    groups, wrong = 0, Counter[str]()
    for group in scan(root)[0]:
        keeper, *others = (made[file.path] for file in group.files)
        originals = [name for name in others if name.startswith(_ORIGINAL)]
        if keeper.startswith(_ORIGINAL) or originals:
            groups += 1
            wrong.update(f"{keeper} over {name} ({group.files[0].reason})" for name in originals)
    print(f"\n{len(sources)} photos with {_RIVALS} rivals each; {groups} groups have an original")
    for mistake, count in wrong.most_common():
        print(f"  {count} times {mistake}")
    target("the original is the keeper, %", 100 * (1 - wrong.total() / groups), at_least=99)
    shutil.rmtree(root)


def main(work: Path) -> None:
    if photos := os.environ.get("PHOTOS"):
        measure(work, Path(photos), int(os.environ.get("HALF", "1")))
    else:
        print("\nNot measured: set PHOTOS to a folder. See bench/keepers.py.")
