"""Tags drawn at random from all that exiftool can write, and what a clean loses of them.

Only exiftool's reading says what a file has, so nothing here depends on axdup's own lists.
"""

import io
import json
import random
import re
import subprocess
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import imagecodecs
import numpy as np
import pillow_heif
from blake3 import blake3

import axdup as api
from tests.support.pictures import picture

pillow_heif.register_heif_opener()

Tags = dict[str, object]  # by exiftool's group and name

_EXIF = "EXIF", "EXIF", "GPS"
GROUPS = {
    "jpg": (*_EXIF, "XMP", "XMP", "IPTC", "Photoshop", "Ducky", "JFIF", "File"),
    "png": (*_EXIF, "XMP", "XMP", "IPTC", "PNG", "PNG"),
    "tif": (*_EXIF, "XMP", "XMP", "IPTC", "Photoshop"),
    "webp": (*_EXIF, "XMP", "XMP"),
    "heic": (*_EXIF, "XMP", "XMP"),
    "avif": (*_EXIF, "XMP", "XMP"),
    "jp2": (*_EXIF, "XMP", "XMP", "IPTC"),
    "jxl": (*_EXIF, "XMP", "XMP"),
    "gif": ("XMP", "XMP", "File"),
}
_KINDS = {"jpg": "JPEG", "tif": "TIFF", "heic": "HEIF", "jp2": "JPEG2000"}
# By exiftool's names: sizes, tables, software, thumbnails, padding and an encoder's settings.
_MAY_BE_LOST = re.compile(
    r"(Exif|Related)?Image(Width|Height)|[XY](Resolution|Position)|ResolutionUnit|Orientation"
    r"|DisplayedUnits[XY]|Pixel(sPerUnit[XY]|Units)|PageNumber|(Old)?SubfileType|Tile(Width|Length)"
    r"|BitsPerSample|SamplesPerPixel|RowsPerStrip|Compression|Predictor|FillOrder|YCbCr\w+"
    r"|PhotometricInterpretation|(Planar|Components)Configuration|ReferenceBlackWhite|SRGBRendering"
    r"|CompressedBitsPerPixel|Color(Space|Mode)|CodedCharacterSet|(Photoshop)?Quality"
    r"|(Processing)?Software|CreatorTool|OriginatingProgram|XMPToolkit|(Modify|Metadata)Date"
    r"|(Exif|Flashpix|Interop|Program|JFIF|\w+Record)Version|GPSVersionID|Interop\w*Index"
    r"|SubSecTime|OffsetTime|Thumbnail\w+|Padding|OffsetSchema|\w*IPTCDigest"
)
_OF_THE_LAYOUT = re.compile(
    r"SourceFile|(System|ExifTool|RIFF|QuickTime|Jpeg2000|GIF):.*|.*:StripOffsets"
    r"|File:(?!Comment).*|Composite:(?!Flash$).*"  # XMP has the flash's number as five fields
)


class Case(NamedTuple):
    keeper: Path
    version: Path
    written: Tags  # all that exiftool reads in the version, and not in the keeper

    @property
    def worth_keeping(self) -> Tags:
        tags = self.written.items()
        return {tag: v for tag, v in tags if not _MAY_BE_LOST.fullmatch(tag.rpartition(":")[2])}


def make_cases(root: Path, seed: int, count: int) -> list[Case]:
    """Pairs that differ in one tag. One version in ten has it in a sidecar."""
    rng, pairs, commands = random.Random(seed), [], []
    tags = _writable({group for groups in GROUPS.values() for group in groups} - {"File"})
    tags["File"] = ["Comment"]  # the others are the file's name, times and rights
    plain = {extension: _plain(extension) for extension in GROUPS}
    for number in range(count):
        extension = rng.choice(["jpg", "jpg", *GROUPS])
        (folder := root / str(number)).mkdir()
        keeper, version = folder / f"keeper.{extension}", folder / f"version.{extension}"
        keeper.write_bytes(plain[extension])
        version.write_bytes(plain[extension])
        target, group = version, rng.choice(GROUPS[extension])
        if rng.random() < 0.1:
            keeper.write_bytes(plain[extension] + bytes(8))  # or they would be exact copies
            target, group = folder / f"{version.name}.xmp", "XMP"
        tag = f"{group}:{rng.choice(tags[group])}"
        commands.append([*(f"-{tag}{value}" for value in _values(rng)), target])
        pairs.append((keeper, version))
    _exiftool(*(line for command in commands for line in (*command, "-execute")))
    read = _read(root)
    cases = []
    for keeper, version in pairs:
        said = read.get(version, {}) | read.get(Path(f"{version}.xmp"), {})
        written = {tag: value for tag, value in said.items() if read[keeper].get(tag) != value}
        if written:
            cases.append(Case(keeper, version, written))
    return cases


def clean(root: Path, cases: Sequence[Case], state: Path, carry: bool) -> list[tuple[Case, Tags]]:
    """Returns the cases whose version went, each with the tags that are nowhere now."""
    groups = tuple(_group(case) for case in cases)
    report = api.Report((str(root),), api.Stats(0, 0, 0), groups, ())
    api.apply(api.plan(report, similar=True, carry=carry, state=state))
    read = _read(root, "-ext", "xmp")
    gone = []
    for case in cases:
        if not case.version.exists():
            carried = read.get(Path(f"{case.keeper}.xmp"), {})
            tags = case.worth_keeping.items()
            gone.append((case, {tag: v for tag, v in tags if not _is_among(v, carried.values())}))
    return gone


def _plain(extension: str) -> bytes:
    photo = picture(1, 96, 64)
    if extension == "jxl":
        return bytes(imagecodecs.jpegxl_encode(np.asarray(photo), usecontainer=True))
    photo.save(file := io.BytesIO(), _KINDS.get(extension, extension.upper()))
    return file.getvalue()


def _writable(groups: Collection[str]) -> dict[str, list[str]]:
    names = sorted(groups)
    listed = _exiftool(*(line for name in names for line in ("-listw", f"-{name}:all", "-execute")))
    lists = re.split(r"Writable .*:\n", listed)[1:]
    return {name: tags.split() for name, tags in zip(names, lists, strict=True)}


def _values(rng: random.Random) -> list[str]:
    """exiftool keeps the last that suits the tag."""
    numbers = [str(rng.randrange(2, 6)) for _ in range(4)]
    date = f"{rng.randrange(1995, 2020)}:07:04 18:30:{rng.randrange(10, 60)}"
    several = [f"#={' '.join(numbers[:count])}" for count in (4, 3, 2, 1)]
    return [*several, "=True", f"={date}", f"=wørd{rng.randrange(10**6)}x"]


def _exiftool(*arguments: object) -> str:
    common = ["-common_args", "-overwrite_original"]
    lines = "\n".join(map(str, arguments)).removesuffix("\n-execute")
    command = ["exiftool", "-@", "-", *common]
    return subprocess.run(command, input=lines, capture_output=True, text=True, check=False).stdout


def _read(root: Path, *options: str) -> dict[Path, Tags]:
    found = json.loads(
        _exiftool("-q", "-json", "-G1", "-a", "-n", "-u", "-r", *options, root) or "[]"
    )
    return {
        Path(tags["SourceFile"]): {t: v for t, v in tags.items() if not _OF_THE_LAYOUT.fullmatch(t)}
        for tags in found
    }


def _group(case: Case) -> api.Group:
    members = []
    for path in case.keeper, case.version:
        data, keep = path.read_bytes(), path == case.keeper
        digest = blake3(data).hexdigest()
        members.append(api.Member(str(path), len(data), keep, digest=digest, kind="same-pixels"))
    return api.Group("same-pixels", str(members[0].digest), 0, tuple(members))


def _is_among(value: object, others: Collection[object]) -> bool:
    """XMP has some values in another form, such as a day with its time."""
    if isinstance(value, list):
        return all(_is_among(item, others) for item in value)
    items = [item for other in others for item in (other if isinstance(other, list) else [other])]
    rows = [" ".join(map(str, other)) for other in others if isinstance(other, list)]
    if str(value) in (*map(str, items), *rows):
        return True
    if isinstance(value, (int, float)):
        numbers = [item for item in items if isinstance(item, (int, float))]
        return any(abs(value - number) <= 1e-5 * abs(value) for number in numbers)
    is_date = re.match(r"\d{4}:\d\d:\d\d", str(value))
    return bool(is_date) and any(str(item).startswith(str(value)) for item in items)
