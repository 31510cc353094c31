"""From the bytes of a picture to all that it has. This runs in the decoder's child process."""

import re
from collections.abc import Callable
from dataclasses import replace

from blake3 import blake3
from PIL import Image
from PIL.ExifTags import Base
from PIL.JpegImagePlugin import JpegImageFile
from PIL.TiffImagePlugin import TiffImageFile

from axdup.media.containers import chunks
from axdup.media.containers.boxes import box
from axdup.media.containers.heif import meta_of
from axdup.media.containers.jpeg_segments import after_picture
from axdup.media.containers.spans import Span
from axdup.media.containers.tiff import Directory
from axdup.media.metadata import exif
from axdup.media.metadata.read_tags import embedded_tags
from axdup.media.metadata.tag_blocks import Kind, block_of, blocks_of, fuji_preview, layout_of
from axdup.media.parts import bitmap_formats, boxed_formats, chunked_formats, nested_blocks
from axdup.media.parts.inventory import Inventory
from axdup.media.pictures import condition
from axdup.media.pictures.decode import bit_depth, frame_count, open_unless_raw
from axdup.model.assets import Assets, Condition, Container
from axdup.model.filetypes import is_raw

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

_PHOTOSHOP_LAYERS = 37724
# The names by which Adobe, Google, Apple, Samsung and the standards declare them.
_GAIN_MAP = re.compile(rb"hdr-gain-map|hdrgainmap|HDRGainMap|iso:ts:21496")
_DEPTH_MAP = re.compile(
    rb"auxiliary:depth|hevc:2015:auxid:2|/depthData/|/depthmap/|DepthMap|Semantic=.Depth"
)
_OWN_FTYP = 20  # bytes; a picture that is made of boxes has named its type by then
_CLIP = re.compile(rb"ftyp(?<=\0\0\0[\x10-\xff]ftyp)[ -~]{4}")


def assets_of(data: bytes, name: str, examine: bool, opened: Image.Image | None = None) -> Assets:
    """Unless it is examined, only the header is read, and only for the fields of `Tags`."""
    if (image := opened or open_unless_raw(data, name)) is None:
        state = Condition(examined=examine, lossless=True)
        found = _of_raw(Span.whole(data), examine)
        return replace(found, container=Container(bit_depth=_RAW_DEPTH), condition=state)
    found = _of_picture(image, Span.whole(data))
    container, state = _container_of(image, data), condition.from_header(image, data)
    if examine:
        container = _with_appended(container, image, data)
        damage, transparency = condition.examine(image, data)
        container = replace(container, transparency=transparency)
        state = replace(state, examined=True, damage=damage)
    found = replace(found, container=container, condition=state)
    return with_parts(found, data, image.format or "") if examine else found


def stored_size(data: bytes, name: str) -> list[int]:
    """Its width and height before it is turned, or zeros."""
    layout = layout_of(file := Span.whole(data))
    if not is_raw(name) and (image := open_unless_raw(data, name)):
        return list(image.size)
    found = exif.directories(list(blocks_of(file, layout)))
    sides = (Base.ExifImageWidth, Base.ImageWidth), (Base.ExifImageHeight, Base.ImageLength)
    given = (found.shot.value(in_shot) or found.main.value(in_main) for in_shot, in_main in sides)
    return [0 if isinstance(value, bytes) else int(value[0][0]) for value in given]


def with_parts(assets: Assets, data: bytes, kind: str) -> Assets:
    """`kind` is the format, as Pillow names it."""
    found = Inventory(assets.tags, _extra_in(assets.container))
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


def _container_of(image: Image.Image, data: bytes) -> Container:
    """All that costs no pass over the file."""
    file = Span.whole(data)
    meta = meta_of(file) if image.format in ("HEIF", "AVIF") else file.part(0, 0)
    items, has_tone_map = meta.read(), b"tmap" in box(meta, b"iinf").read()
    has_jxl_map = image.format == "JXL" and box(file, b"jhgm").size > 0
    return Container(
        gain_map=has_tone_map or has_jxl_map or bool(_GAIN_MAP.search(items)),
        depth_map=bool(_DEPTH_MAP.search(items)),
        frames=frame_count(image),
        layers=_has_layers(image),
        transparency=image.has_transparency_data,
        bit_depth=bit_depth(image, data),
    )


def _with_appended(found: Container, image: Image.Image, data: bytes) -> Container:
    """Phones put a clip or a second picture after the end of the first."""
    if not isinstance(image, JpegImageFile):
        return replace(found, motion_clip=_clip(data[_OWN_FTYP:]))
    appended, header = after_picture(data), b"".join(segment for _, segment in image.applist)
    # An editor may keep the words that declare a map, and drop the map.
    declared = header + appended if appended.strip(b"\0\xff") else b""
    return replace(
        found,
        motion_clip=_clip(appended),
        gain_map=b"\xff\xd8\xff" in appended and bool(_GAIN_MAP.search(declared)),
        depth_map=b"GDepth:Data" in header or bool(_DEPTH_MAP.search(declared)),
    )


def _extra_in(container: Container) -> str:
    """By the name that `holds` gives it, so that a person is not told of it twice."""
    is_there = {
        "motion clip": container.motion_clip,
        "gain map": container.gain_map,
        "depth map": container.depth_map,
        "frames": container.frames > 1,
    }
    return next((name for name, there in is_there.items() if there), "")


def _clip(data: bytes) -> str:
    if not (start := _CLIP.search(data)):
        return ""
    return blake3(memoryview(data)[start.start() :]).hexdigest(16)


def _has_layers(image: Image.Image) -> bool:
    if isinstance(image, TiffImageFile):
        return _PHOTOSHOP_LAYERS in image.tag_v2
    return image.format == "PSD" and bool(getattr(image, "layers", ()))
