"""What a file carries besides its picture and its tags."""

import re
from dataclasses import replace

from blake3 import blake3
from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile
from PIL.TiffImagePlugin import TiffImageFile

from axdup.media.containers.boxes import box
from axdup.media.containers.heif import meta_of
from axdup.media.containers.jpeg_segments import after_picture
from axdup.media.containers.spans import Span
from axdup.media.pictures.structure import bit_depth, frame_count
from axdup.model.assets import Container

_PHOTOSHOP_LAYERS = 37724
# The names by which Adobe, Google, Apple, Samsung and the standards declare them.
_GAIN_MAP = re.compile(rb"hdr-gain-map|hdrgainmap|HDRGainMap|iso:ts:21496")
_DEPTH_MAP = re.compile(
    rb"auxiliary:depth|hevc:2015:auxid:2|/depthData/|/depthmap/|DepthMap|Semantic=.Depth"
)
_OWN_FTYP = 20  # bytes; a picture that is made of boxes has named its type by then
_CLIP = re.compile(rb"ftyp(?<=\0\0\0[\x10-\xff]ftyp)[ -~]{4}")


def from_header(image: Image.Image, data: bytes) -> Container:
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


def with_appended(found: Container, image: Image.Image, data: bytes) -> Container:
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


def extra_in(container: Container) -> str:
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
