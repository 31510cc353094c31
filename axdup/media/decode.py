"""Turn a file's bytes into a picture, by content and whatever its extension says."""

import io
from typing import NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from axdup.media.eighth import eighth
from axdup.model.extras import advice, is_installed
from axdup.model.filetypes import RAW

MAX_PIXELS = 300_000_000
MAX_BYTES = 2**31

Image.MAX_IMAGE_PIXELS = None  # Pillow's own limit is below what cameras make today
_FORMATS = ["JPEG", "PNG", "WEBP", "AVIF", "TIFF", "GIF", "BMP", "JPEG2000", "PSD"]
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")

if is_installed("heic"):
    import pillow_heif

    pillow_heif.register_heif_opener()  # which rotates, and resets the EXIF orientation
    _FORMATS.append("HEIF")


class UndecodableError(Exception):
    """The message is for the list of skipped files."""


class Decoded(NamedTuple):
    image: Image.Image  # upright, RGB, and perhaps reduced
    width: int
    height: int
    format: str
    frames: int
    exif: bool


def decode(data: bytes, name: str, least: int) -> Decoded:
    """The picture at `least` pixels a side or more, which for a JPEG skips most of the work."""
    named_raw = name.rpartition(".")[2].lower() in RAW.split()
    try:
        image = open_image(data)
    except UnidentifiedImageError:
        if data[4:8] == b"ftyp" and data[8:12] in _HEIF_BRANDS and not is_installed("heic"):
            raise UndecodableError(f"HEIC {advice('heic')}") from None
        image = None
    # Most RAW files pass for TIFF, of which Pillow would show a tiny thumbnail or nothing.
    if image is None or (named_raw and image.format == "TIFF"):
        if named_raw and not is_installed("raw"):
            raise UndecodableError(f"RAW {advice('raw')}")
        if is_installed("raw") and (picture := _from_raw(data, least)):
            return picture
    if image is None:
        raise UndecodableError("Not a picture in a format that can be decoded")
    return _from_image(image, data, least)


def open_image(data: bytes) -> Image.Image:
    image = Image.open(io.BytesIO(data), formats=_FORMATS)
    check_size(*image.size)
    return image


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise UndecodableError(f"Over the limit of {MAX_PIXELS // 10**6} megapixels")


def names_a_camera_or_time(tags: Image.Exif) -> bool:
    taken = ExifTags.Base.DateTimeOriginal in tags.get_ifd(ExifTags.IFD.Exif)
    return taken or ExifTags.Base.Model in tags


def _from_image(image: Image.Image, data: bytes, least: int) -> Decoded:
    (width, height), kind = image.size, image.format or ""
    # The further images of an MPO or HEIF are previews and depth maps, not other pictures.
    frames = 1 if kind in ("MPO", "HEIF", "PSD") else getattr(image, "n_frames", 1)
    if kind in ("JPEG", "MPO"):
        image = _drafted(image, data, least)
    exif = names_a_camera_or_time(image.getexif())
    wide = width > height
    ImageOps.exif_transpose(image, in_place=True)
    if (image.width > image.height) != wide:
        width, height = height, width
    image = _as_rgb(image)
    if (factor := min(image.size) // least) > 1:
        image = image.reduce(factor)
    if kind == "MPO":
        kind = "JPEG"
    return Decoded(image, width, height, format=kind, frames=frames, exif=exif)


def _drafted(image: Image.Image, data: bytes, least: int) -> Image.Image:
    if min(image.size) >= 8 * least and (small := eighth(image, data)):
        small.info = image.info  # for its orientation
        return small
    image.draft("RGB", (least, least))
    return image


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode[0] in "IF":  # which Pillow would clip to 8 bits, not scale
        values = np.asarray(image, np.float32)
        top = 65535 if image.mode.startswith("I;16") else max(float(values.max()), 1)
        image = Image.fromarray((values * (255 / top) + 0.5).clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def _from_raw(data: bytes, least: int) -> Decoded | None:
    import rawpy

    try:
        with rawpy.RawPy() as raw:
            raw.open_buffer(io.BytesIO(data))
            width, height, flip = raw.sizes.width, raw.sizes.height, raw.sizes.flip
            check_size(width, height)
            try:
                thumb = raw.extract_thumb()
            except (rawpy.LibRawNoThumbnailError, rawpy.LibRawUnsupportedThumbnailError):
                image = Image.fromarray(raw.postprocess(half_size=True, use_camera_wb=True))
            else:
                shown = thumb.data
                image = open_image(shown) if isinstance(shown, bytes) else Image.fromarray(shown)
                image.draft("RGB", (least, least))
                turns = {3: 180, 5: 90, 6: 270}.get(flip, 0)
                image = image.convert("RGB").rotate(turns, expand=True)
    except rawpy.LibRawError:
        return None
    width, height = (height, width) if flip in (5, 6) else (width, height)
    return Decoded(image, width, height, format="RAW", frames=1, exif=True)
