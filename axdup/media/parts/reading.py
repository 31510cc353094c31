"""From the bytes of a picture to all that it has."""

from collections.abc import Callable
from dataclasses import replace

from axdup.media.containers.boxes import box
from axdup.media.metadata import tag_blocks
from axdup.media.parts import bitmap_formats, boxed_formats, chunked_formats, nested_blocks
from axdup.media.parts.inventory import Inventory
from axdup.model.assets import Assets, Container

_READERS: dict[str, Callable[[bytes, Inventory], None]] = {
    "JPEG": chunked_formats.take_apart_jpeg,
    "MPO": chunked_formats.take_apart_jpeg,
    "PNG": chunked_formats.take_apart_png,
    "WEBP": chunked_formats.take_apart_webp,
    "GIF": chunked_formats.take_apart_gif,
    "TIFF": nested_blocks.take_apart_file,
    "HEIF": boxed_formats.take_apart_heif,
    "AVIF": boxed_formats.take_apart_heif,
    "JPEG2000": boxed_formats.take_apart_jpeg_2000,
    "JXL": boxed_formats.take_apart_jxl,
    "BMP": bitmap_formats.take_apart_bmp,
    "PSD": bitmap_formats.take_apart_psd,
}
_CANON_DIRECTORIES = {b"CMT1": "main", b"CMT2": "main", b"CMT4": "GPS"}


def with_parts(assets: Assets, data: bytes, kind: str) -> Assets:
    """`kind` is the format, as Pillow names it."""
    found = Inventory(assets.tags, _extra_in(assets.container))
    with found.taking_apart(f"{kind} data", data):
        _READERS[kind](data, found)
    return replace(assets, tags=found.tags, embedded=found.tags, parts=tuple(found.parts))


def with_tags_of_raw(assets: Assets, data: bytes) -> Assets:
    """A RAW file never goes by rule. Its tags show what a version beside it does not add."""
    found = Inventory(assets.tags)
    with found.taking_apart("RAW data", b""):
        if data.startswith(b"FUJIFILM"):
            chunked_formats.take_apart_jpeg(tag_blocks.fuji_preview(data), found)
        elif canon := tag_blocks.canon_boxes(data):
            for name, kind in _CANON_DIRECTORIES.items():
                nested_blocks.add_directories(bytes(box(canon, name)), found, kind)
        else:
            nested_blocks.add_directories(tag_blocks.as_tiff(data), found)
    return replace(assets, tags=found.tags, embedded=found.tags)


def _extra_in(container: Container) -> str:
    """By the name that `holds` gives it, so that a person is not told of it twice."""
    is_there = {
        "motion clip": container.motion_clip,
        "gain map": container.gain_map,
        "depth map": container.depth_map,
        "frames": container.frames > 1,
    }
    return next((name for name, there in is_there.items() if there), "")
