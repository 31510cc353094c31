"""What a picture's header says of its frames and its depth, in any format."""

from PIL import ExifTags, Image
from PIL.TiffImagePlugin import TiffImageFile

from axdup.media.containers import heif

_MP_ENTRIES = 0xB002


def frame_count(image: Image.Image) -> int:
    """Previews, depth maps and layers are not other pictures."""
    if image.format == "MPO":
        entries = getattr(image, "mpinfo", {}).get(_MP_ENTRIES, ())
        return 1 + sum(e["Attribute"]["MPType"].startswith("Multi-Frame") for e in entries[1:])
    if image.format == "JXL":
        return int(image.info["frames"])
    return 1 if image.format == "PSD" else getattr(image, "n_frames", 1)


def bit_depth(image: Image.Image, data: bytes) -> int:
    if image.format == "PNG":
        return data[24]
    if isinstance(image, TiffImageFile):
        return int(max(image.tag_v2.get(ExifTags.Base.BitsPerSample, (1,))))
    if image.format == "AVIF":
        return heif.bit_depth(data)
    if image.format == "PSD":
        return data[23]
    if image.format == "JPEG2000":  # that of the first component, in the SIZ segment
        return (data[data.index(b"\xff\x4f\xff\x51") + 42] & 0x7F) + 1
    return int(image.info.get("bit_depth", 8))
