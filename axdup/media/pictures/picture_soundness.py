"""What a picture or a RAW file is made of. This runs in the decoder's child process."""

import io
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

from blake3 import blake3
from PIL import ExifTags, Image

from axdup.media.containers.boxes import box
from axdup.media.containers.heif import meta_of
from axdup.media.containers.jpeg_segments import START_OF_SCAN, all_segments, has_cut_clip
from axdup.media.containers.spans import Span
from axdup.media.metadata import exif
from axdup.media.metadata.tag_blocks import blocks_of, layout_of
from axdup.media.parts.picture_assets import assets_of
from axdup.media.pictures.condition import examine
from axdup.media.pictures.decode import open_unless_raw
from axdup.media.pictures.pixel_digest import pixel_digest
from axdup.model.changes import Inspection, with_assets
from axdup.model.extras import is_installed
from axdup.model.filetypes import is_raw
from axdup.model.pictures import UndecodableError

_JPEG_TAG_SEGMENTS = {*range(0xE0, 0xF0), 0xFE}
_UNCOMPRESSED = ("BMP", "TIFF", "PSD")
_ALWAYS_DECODED = (b"\xff\xd8", b"\x89PNG", b"GIF8")  # the others have kinds that Pillow lacks


def inspect_picture(data: bytes, name: str) -> Inspection:
    found = Inspection(len(data), is_media=True)
    try:
        image = open_unless_raw(data, name)
        assets = assets_of(data, name, examine=True)
    except (UndecodableError, MemoryError):  # an extra is missing, or it is too large
        raise
    except Exception:  # noqa: BLE001 - decoders raise all sorts on damaged files
        image = assets = None
    if assets is None or (image is None and not is_raw(name)):
        fault = "it can no longer be decoded" if data.startswith(_ALWAYS_DECODED) else ""
        return replace(found, fault=fault)
    found = with_assets(replace(found, tags=_exif_of(image, data)), assets)
    if image is None:
        return _with_sensor_data(found, data) if is_installed("raw") else found
    found = replace(found, is_checked=True, is_uncompressed=image.format in _UNCOMPRESSED)
    if damage := assets.condition.damage:
        found = replace(found, fault=f"it is no longer a sound picture ({damage})")
    if image.format in ("JPEG", "MPO"):
        if has_cut_clip(data):
            found = replace(found, fault="its motion clip is cut short")
        return _with_jpeg_data(found, data, assets.container.motion_clip)
    if image.format in ("HEIF", "AVIF"):  # a turn is one of these, and changes the pixels
        listed = box(meta_of(Span.whole(data)), b"iprp").read()
        shape = listed.hex(), image.info.get("original_orientation")
        found = replace(found, tags={**found.tags, "shape": repr(shape)})
    with suppress(ImportError):  # deep PNGs and TIFFs need OpenCV
        found = found if damage else replace(found, picture=pixel_digest(data))
    return found


def decoding_damage(data: bytes, name: str) -> str:
    """Only what its decoder finds wrong, for a fraction of the cost of `inspect_picture`."""
    try:
        image = open_unless_raw(data, name)
    except (UndecodableError, MemoryError):
        raise
    except Exception:  # noqa: BLE001 - decoders raise all sorts on damaged files
        image = None
    if image is None:
        return "its header cannot be decoded" if data.startswith(_ALWAYS_DECODED) else ""
    return examine(image, data)[0]


def _exif_of(image: Image.Image | None, data: bytes) -> dict[str, str]:
    """Also the tags that only say how it was written, since an edit may change those alone."""
    file = Span.whole(data)
    with suppress(Exception):  # a block may be broken in any way
        blocks = list(blocks_of(file, (image and image.format) or layout_of(file)))
        return {
            f"EXIF {place} {number}": blake3(repr(directory.value(number)).encode()).hexdigest(16)
            for place, directory in enumerate(exif.directories(blocks))
            for number in directory.entries
            if number != ExifTags.Base.MakerNote
        }
    return {}


def _with_jpeg_data(found: Inspection, data: bytes, clip: str) -> Inspection:
    """All up to its end but the segments of tags, and the clip that a phone put after that."""
    hasher, size = blake3(clip.encode()), 0
    for (marker, start, end), following in pairwise(all_segments(data)):
        if marker == START_OF_SCAN:
            end, size = following.start, size + following.start - end
        if marker not in _JPEG_TAG_SEGMENTS:
            hasher.update(data[start:end])
    return replace(found, picture=hasher.hexdigest(), picture_size=size)


def _with_sensor_data(found: Inspection, data: bytes) -> Inspection:
    import rawpy

    try:
        with rawpy.RawPy() as raw:
            raw.open_buffer(io.BytesIO(data))
            digest = blake3(raw.raw_image.tobytes()).hexdigest()
    except (rawpy.LibRawIOError, rawpy.LibRawDataError):
        return replace(found, is_checked=True, fault="its sensor data cannot be decoded")
    except rawpy.LibRawError:  # as for a camera that it does not know
        return found
    return replace(found, is_checked=True, picture=digest)
