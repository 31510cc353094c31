"""What has been found in one file so far, and the pieces that many formats share."""

import functools
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from blake3 import blake3
from PIL import Image, ImageCms

from axdup.media.metadata import how_written, properties, values
from axdup.model.assets import Part, Tags
from axdup.model.xmp_names import tag

_SLACK = 7  # bytes that align what follows, which some writers leave as they found them
_LONGEST_NAME = 40  # characters of a name that the file gives
_SAME_COLOUR = 3  # levels of 255


class Inventory:
    def __init__(self, tags: Tags, extra: str = "") -> None:
        """`extra` names what the file is known to hold beside its picture, such as "gain map"."""
        self.tags, self.extra = tags, extra
        self.parts: dict[Part, None] = {}

    def add(self, name: str, data: bytes | str) -> None:
        said = data.encode() if isinstance(data, str) else data
        self.parts[Part(name, blake3(said).hexdigest(16))] = None

    def add_unless_padding(self, name: str, data: bytes) -> None:
        if not how_written.is_padding(data):
            self.add(name, data)

    @contextmanager
    def taking_apart(self, name: str, data: bytes) -> Iterator[None]:
        """A block may be broken in any way. It then counts as a whole."""
        try:
            yield
        except MemoryError:
            raise
        except Exception:  # noqa: BLE001
            self.add(f"{name} that cannot be taken apart", data)

    def add_tags(self, block: Sequence[properties.Named]) -> None:
        if block:
            self.tags = properties.completed(self.tags, block)

    def add_xmp(self, packet: bytes) -> None:
        with self.taking_apart("XMP data", packet):
            # The turn is judged with the pixels.
            found = properties.of_packet(packet)
            self.add_tags([named for named in found if named[0].tag != tag("tiff:Orientation")])

    def add_comment(self, name: str, data: bytes) -> None:
        if (text := words_in(data)) is None:
            self.add(name, data)
        elif not how_written.ENCODERS.fullmatch(text):
            self.add_tags([(properties.made("exif:UserComment", text, "Alt"), name)])

    def add_profile(self, profile: bytes) -> None:
        if profile and not _is_srgb(profile):
            self.add("colour profile", profile)

    def add_trailer(self, data: bytes) -> None:
        data = data.rstrip(b"\0")
        self.add_unless_padding(self.extra or f"{_count(data)} after the picture's end", data)

    def add_unused(self, data: bytes, used: Iterable[tuple[int, int]], where: str) -> int:
        """What lies between the spans that are `used`. Returns the end of the last."""
        gaps, place = [], 0
        for start, end in sorted(used):
            gap = data[place:start].strip(b"\0")
            if len(gap) > _SLACK and not how_written.is_padding(gap):
                gaps.append(gap)
            place = max(place, end)
        if unused := b"".join(gaps):
            self.add(f"{_count(unused)} of unknown use in {where}", unused)
        return place


def words_in(data: bytes) -> str | None:
    """All of its text, also after a zero byte. None if it is no text."""
    if any(byte < 0x20 for byte in data.translate(None, b"\0\t\r\n")):
        return None
    lines = [values.text(line) for line in data.split(b"\0")]
    text = "\n".join(filter(None, lines))
    return None if "\ufffd" in text else text


def shown(name: bytes) -> str:
    """A name that the file gives, which may be anything."""
    letters = name[:_LONGEST_NAME].partition(b"\0")[0].decode("latin-1")
    return '"' + "".join(c if c.isascii() and c.isprintable() else "?" for c in letters) + '"'


def _count(data: bytes) -> str:
    return "1 byte" if len(data) == 1 else f"{len(data):,} bytes"


@functools.lru_cache(16)
def _is_srgb(profile: bytes) -> bool:
    """By what it does, since sRGB comes in many files and under many names."""
    levels = np.linspace(0, 255, 6).astype(np.uint8)
    colours = np.stack(np.meshgrid(levels, levels, levels), -1).reshape(36, 6, 3)
    try:
        converted = ImageCms.profileToProfile(
            Image.fromarray(colours),
            io.BytesIO(profile),
            ImageCms.createProfile("sRGB"),
            flags=ImageCms.Flags.NOOPTIMIZE,
        )
    except (ImageCms.PyCMSError, OSError):
        return False
    # In linear light, since next to black the least rounding is several levels.
    ours, theirs = ((np.asarray(shades) / 255) ** 2.2 for shades in (converted, colours))
    return bool(np.abs(ours - theirs).max() * 255 <= _SAME_COLOUR)
