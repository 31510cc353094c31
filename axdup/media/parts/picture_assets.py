"""From the bytes of a picture to all that it has. This runs in the decoder's child process."""

from collections.abc import Callable
from dataclasses import replace

from PIL import Image

from axdup.media.containers import chunks
from axdup.media.containers.spans import Span
from axdup.media.containers.tiff import Directory
from axdup.media.metadata import exif
from axdup.media.metadata.embedded_tags import embedded_tags
from axdup.media.metadata.tag_blocks import Kind, block_of, blocks_of, fuji_preview, layout_of
from axdup.media.parts import bitmap_formats, boxed_formats, carried, chunked_formats, nested_blocks
from axdup.media.parts.inventory import Inventory
from axdup.media.pictures import condition
from axdup.media.pictures.decode import open_unless_raw
from axdup.model.assets import Assets, Condition, Container

_RAW_DEPTH = 16  # as it is developed; the sensor gave 12 or 14 bits
_READERS: dict[str, Callable[[bytes, Inventory], None]] = {
    "JPEG": chunked_formats.take_apart_jpeg,
    "MPO": chunked_formats.take_apart_jpeg,
    "PNG": chunked_formats.take_apart_png,
    "WEBP": chunked_formats.take_apart_webp,
    "GIF": chunked_formats.take_apart_gif,
    "TIFF": nested_blocks.take_apart_tiff,
    "HEIF": boxed_formats.take_apart_heif,
    "AVIF": boxed_formats.take_apart_heif,
    "JPEG2000": boxed_formats.take_apart_jpeg_2000,
    "JXL": boxed_formats.take_apart_jxl,
    "BMP": bitmap_formats.take_apart_bmp,
    "PSD": bitmap_formats.take_apart_psd,
}


def assets_of(data: bytes, name: str, examine: bool) -> Assets:
    """Unless it is examined, only the header is read, and only for the fields of `Tags`."""
    if (image := open_unless_raw(data, name)) is None:
        state = Condition(examined=examine, lossless=True)
        found = _of_raw(Span.whole(data), examine)
        return replace(found, container=Container(bit_depth=_RAW_DEPTH), condition=state)
    found = _of_picture(image, Span.whole(data))
    container, state = carried.from_header(image, data), condition.from_header(image, data)
    if examine:
        container = carried.with_appended(container, image, data)
        damage, transparency = condition.examine(image, data)
        container = replace(container, transparency=transparency)
        state = replace(state, examined=True, damage=damage)
    found = replace(found, container=container, condition=state)
    return with_parts(found, data, image.format or "") if examine else found


def with_parts(assets: Assets, data: bytes, kind: str) -> Assets:
    """`kind` is the format, as Pillow names it."""
    found = Inventory(assets.tags, carried.extra_in(assets.container))
    with found.taking_apart(f"{kind} data", data):
        _READERS[kind](data, found)
    return replace(assets, tags=found.tags, embedded=found.tags, parts=tuple(found.parts))


def _of_picture(image: Image.Image, file: Span) -> Assets:
    found = embedded_tags(file, image.format or "")
    if image.info.get("broken_exif") or (image.format == "PNG" and _has_decayed_tags(file)):
        found = replace(found, unreadable_tags=True)
    if image.format in ("HEIF", "AVIF"):  # their boxes overrule the tag, as the decoder has seen
        _, shown = block_of(Kind.EXIF, image.info.get("exif") or b"")
        found = replace(found, orientation=exif.orientation(Directory.first(shown)))
    return found


def _has_decayed_tags(png: Span) -> bool:
    tags = (chunk for chunk in chunks.png_chunks(png) if chunk.kind in (b"eXIf", *chunks.PNG_TEXTS))
    return not all(chunks.has_right_checksum(png, chunk) for chunk in tags)


def _of_raw(file: Span, examine: bool) -> Assets:
    """A RAW file never goes by rule. Its tags show what a version beside it does not add."""
    if (layout := layout_of(file)) not in ("TIFF", "CR3", "RAF"):
        return Assets(unreadable_tags=True)
    assets = embedded_tags(file, layout)
    if not examine:
        return assets
    found = Inventory(assets.tags)
    with found.taking_apart("RAW data", b""):
        if layout == "RAF":
            chunked_formats.take_apart_jpeg(fuji_preview(file).read(), found)
        else:
            for kind, span in blocks_of(file, layout):
                if kind in (Kind.EXIF, Kind.SHOT, Kind.GPS):
                    nested_blocks.add_directories(
                        span, found, "GPS" if kind is Kind.GPS else "main"
                    )
    return replace(assets, tags=found.tags, embedded=found.tags)
