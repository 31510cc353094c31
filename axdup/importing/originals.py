"""Which of the pictures of one name is the likeliest original, by their headers alone.

This only decides which gets the plain name, so it may guess.
"""

import re
from typing import NamedTuple

from axdup.media.containers.jpeg_segments import frame_of
from axdup.media.containers.spans import Span
from axdup.media.damage import JPEG, PNG
from axdup.media.metadata.read_tags import embedded_tags
from axdup.media.metadata.tag_blocks import layout_of
from axdup.model.assets import Assets

_WORD = re.compile(r"\b[^\W\d_]{4,}\b")
_OF_FIRMWARE = {"firmware", "version", "camera", "digital"}


class Originality(NamedTuple):
    """The lowest is the likeliest. A copy loses tags, pixels and bytes, and names its editor."""

    lacks_camera_tags: bool = False
    lacks_maker_notes: bool = False
    names_an_editor: bool = False
    is_no_heif: bool = False  # phones shoot that, and export JPEG
    fewer_pixels: int = 0
    has_jfif_header: bool = False  # which programs write, and most cameras do not
    fewer_bytes: int = 0


def originality_of(data: bytes) -> Originality:
    file = Span.whole(data)
    found = embedded_tags(file, layout_of(file))
    return Originality(
        lacks_camera_tags=not (found.tags.camera or found.tags.taken),
        lacks_maker_notes=not found.maker_note,
        names_an_editor=_names_an_editor(found),
        is_no_heif=data[4:11] != b"ftyphei",
        fewer_pixels=-_pixels(data),
        has_jfif_header=data[6:10] == b"JFIF",
        fewer_bytes=-len(data),
    )


def _names_an_editor(found: Assets) -> bool:
    """A camera gives the number of its firmware there, at most with its own name."""
    camera = found.tags.camera
    own = _WORD.findall(f"{camera.make} {camera.model}".lower()) if camera else ()
    return bool(set(_WORD.findall(found.software.lower())) - {*own, *_OF_FIRMWARE})


def _pixels(data: bytes) -> int:
    if data.startswith(PNG):
        return int.from_bytes(data[16:20]) * int.from_bytes(data[20:24])
    frame = frame_of(data) if data.startswith(JPEG) else None
    return frame.width * frame.height if frame else 0
