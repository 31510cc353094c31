"""`axdup import`: new photos, photos that the archive has, and the memory for a large zip."""

import io
import random
import shutil
import tempfile
import zipfile
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

from axdup.model.filters import MEMORY
from bench import trees
from bench.measure import in_turn, peak_memory, target, timed
from tests.support.pictures import picture
from tests.support.project import BIN

_PHOTOS = 2_000
_SCENES = 8  # each of about 1 MB
_ZIP_MEGABYTES = 5_000
_ROUNDS = 2


def files_in(folder: Path) -> list[str]:
    return [str(x) for x in folder.rglob("*") if x.is_file() and x.parent.name != MEMORY]


def _import(source: Path, archive: Path, state: Path) -> float:
    return timed([BIN / "axdup", "import", source, "--into", archive, "--apply", "--state", state])


def cold_read(folder: Path) -> float:
    trees.evict(files_in(folder))
    return timed(["find", folder, "-type", "f", "-exec", "cat", "{}", "+"])


def _scene(seed: int) -> bytes:
    pixels = np.asarray(picture(seed).resize((2400, 1600)), np.float32)
    pixels += np.random.default_rng(seed).normal(0, 4, (1600, 2400, 1))
    buffer = io.BytesIO()
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(buffer, "JPEG", quality=90)
    return buffer.getvalue()


def write_photos(folder: Path, count: int) -> None:
    """Real JPEGs, or the check for damage would have nothing to do. No two have one size."""
    folder.mkdir(parents=True)
    scenes, rng = [_scene(seed) for seed in range(_SCENES)], random.Random("card")
    for number in range(count):
        exif = Image.Exif()
        exif[ExifTags.Base.Model] = "Camera"
        shot = exif.get_ifd(ExifTags.IFD.Exif)
        shot[ExifTags.Base.DateTimeOriginal] = f"2024:03:{1 + number % 7:02} 12:00:00"
        shot[ExifTags.Base.MakerNote] = rng.randbytes(rng.randrange(1000, 60_000))
        tags = exif.tobytes()
        head = b"\xff\xd8\xff\xe1" + (len(tags) + 2).to_bytes(2) + tags
        (folder / f"IMG_{number:04}.jpg").write_bytes(head + scenes[number % _SCENES][2:])


def _new_photos(folder: Path, count: int = _PHOTOS) -> None:
    card, archive, state = folder / "card", folder / "archive", folder / "state"
    write_photos(card / "Lake house" / "Anna swimming", count)  # one name needs a sidecar

    def ours() -> float:
        trees.evict(files_in(card))
        seconds = _import(card, archive, state)
        if len(files_in(archive)) != 2 * count:
            raise SystemExit("The import did not bring every photo with a sidecar.")
        shutil.rmtree(archive)
        shutil.rmtree(state)
        return seconds

    def plain() -> float:
        trees.evict(files_in(card))
        seconds = timed(["cp", "-r", card, archive]) + timed(["sync"]) + cold_read(archive)
        shutil.rmtree(archive)
        return seconds

    times = in_turn(f"{count:,} new photos, cold", {"import": ours, "cp": plain}, _ROUNDS)
    target("of cp -r, sync and a cold read", times["import"] / times["cp"], at_most=2)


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
        trees.evict(files_in(card))
        return _import(card, archive.root, state)

    def read() -> float:
        """An import reads the archive's copies too, before it calls the card safe."""
        trees.evict(originals)
        return cold_read(card) + timed(["cat", *originals])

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
        index = b"\0\0\0\x10ftypisom\0\0\0\0\0\0\0\x08moov\0\0\0\0mdat"  # so it is read to its end
        member.write(index + block[len(index) :])
        for _ in range(_ZIP_MEGABYTES - 1):
            member.write(block)
    with peak_memory() as peak:
        _import(pack, archive, folder / "state")
    if [Path(path).stat().st_size for path in files_in(archive)] != [_ZIP_MEGABYTES * len(block)]:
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
