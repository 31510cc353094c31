"""`axdup import`: new photos, photos that the archive has, and the memory for a large zip."""

import random
import shutil
import tempfile
import zipfile
from pathlib import Path

from bench import trees
from bench.measure import in_turn, peak_memory, target, timed
from tests.support.project import BIN

_PHOTOS = 2_000
_PHOTO_BYTES = 10**6
_ZIP_MEGABYTES = 5_000
_ROUNDS = 2


def _files_in(folder: Path) -> list[str]:
    return [str(path) for path in folder.rglob("*") if path.is_file()]


def _import(source: Path, archive: Path, state: Path) -> float:
    return timed([BIN / "axdup", "import", source, "--into", archive, "--apply", "--state", state])


def _cold_read(folder: Path) -> float:
    trees.evict(_files_in(folder))
    return timed(["find", folder, "-type", "f", "-exec", "cat", "{}", "+"])


def _new_photos(folder: Path) -> None:
    card, archive, state = folder / "card", folder / "archive", folder / "state"
    card.mkdir()
    rng = random.Random("card")
    for number in range(_PHOTOS):
        name = f"IMG_202403{1 + number % 28:02}_{number:06}.jpg"
        (card / name).write_bytes(rng.randbytes(_PHOTO_BYTES + rng.randrange(100_000)))

    def ours() -> float:
        trees.evict(_files_in(card))
        seconds = _import(card, archive, state)
        if len(_files_in(archive)) != _PHOTOS:
            raise SystemExit("The import did not bring every photo.")
        shutil.rmtree(archive)
        shutil.rmtree(state)
        return seconds

    def plain() -> float:
        trees.evict(_files_in(card))
        seconds = timed(["cp", "-r", card, archive]) + timed(["sync"]) + _cold_read(archive)
        shutil.rmtree(archive)
        return seconds

    times = in_turn(f"{_PHOTOS:,} new photos, cold", {"import": ours, "cp": plain}, _ROUNDS)
    target("of cp -r, sync and a cold read", times["import"] / times["cp"], at_most=1.5)


def _known_photos(folder: Path, archive: trees.Tree) -> None:
    """The card's photos are the archive's own, so nothing is written there."""
    card, state = folder / "card", folder / "state"
    card.mkdir()
    originals = random.Random("card").sample(sorted(archive.paths()), _PHOTOS)
    scan: list[str | Path] = [BIN / "axdup", "scan", archive.root, "--state", state]
    timed([*scan, "--full"])

    def ours() -> float:
        for path in originals:  # anew, so that the catalogue does not know the card
            shutil.copy(path, card)
        trees.evict(_files_in(card))
        return _import(card, archive.root, state)

    def read() -> float:
        """An import reads the archive's copies too, before it calls the card safe."""
        trees.evict(originals)
        return _cold_read(card) + timed(["cat", *originals])

    timed(scan)
    runs = {"import": ours, "read": read, "rescan": lambda: timed(scan)}
    times = in_turn(f"{_PHOTOS:,} photos that a catalogued archive has", runs, _ROUNDS)
    if len(archive.paths()) != archive.shape.files:
        raise SystemExit(f"The import changed {archive.root}.")
    ratio = times["import"] / (times["read"] + times["rescan"])
    target("of a cold read of both sides and a rescan", ratio, at_most=1.5)


def _large_zip(folder: Path) -> None:
    pack, archive, block = folder / "video.zip", folder / "archive", random.randbytes(10**6)
    with zipfile.ZipFile(pack, "w") as file, file.open("a.mp4", "w", force_zip64=True) as member:
        for _ in range(_ZIP_MEGABYTES):
            member.write(block)
    with peak_memory() as peak:
        _import(pack, archive, folder / "state")
    if [Path(path).stat().st_size for path in _files_in(archive)] != [_ZIP_MEGABYTES * len(block)]:
        raise SystemExit("The import did not bring the video.")
    print(f"\nA zip with one video of {_ZIP_MEGABYTES:,} MB")
    target("MB of memory", peak[0], at_most=300)


def main(work: Path) -> None:
    trees.require_space(work, 2 * _ZIP_MEGABYTES * 10**6)
    with tempfile.TemporaryDirectory(dir=work) as folder:
        _new_photos(Path(folder))
    with tempfile.TemporaryDirectory(dir=work) as folder:
        _known_photos(Path(folder), trees.make(trees.ARCHIVE, work))
    with tempfile.TemporaryDirectory(dir=work) as folder:
        _large_zip(Path(folder))
