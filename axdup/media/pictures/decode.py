"""Turn a file's bytes into a picture, by content and whatever its extension says."""

import io
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError
from PIL.TiffImagePlugin import TiffImageFile

from axdup.media.containers import heif
from axdup.media.containers.spans import Span
from axdup.media.metadata.tag_blocks import blocks_of
from axdup.media.pictures import jxl
from axdup.media.pictures.jpeg_eighth import eighth
from axdup.model.extras import advice, is_installed
from axdup.model.filetypes import RAW
from axdup.model.pictures import UndecodableError

if TYPE_CHECKING:
    from rawpy import RawPy

MAX_PIXELS = 300_000_000

Image.MAX_IMAGE_PIXELS = None  # Pillow's own limit is below what cameras make today
_FORMATS = ["JPEG", "PNG", "WEBP", "AVIF", "TIFF", "GIF", "BMP", "JPEG2000", "PSD"]
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*")
UPRIGHT = {  # that undo each EXIF orientation
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

if is_installed("heic"):
    import pillow_heif

    pillow_heif.register_heif_opener()  # which rotates, and resets the EXIF orientation
    _FORMATS.append("HEIF")

_MP_ENTRIES = 0xB002


class Decoded(NamedTuple):
    image: Image.Image  # upright, RGB, and perhaps reduced
    width: int
    height: int
    format: str
    frames: int
    exif: bool
    on_black: Image.Image | None = None  # if any of it is transparent; `image` is on white
    embedded: bool = False  # `image` is the preview in a RAW file


def decode(data: bytes, name: str, least: int, opened: Image.Image | None = None) -> Decoded:
    """The picture at `least` pixels a side or more, which for a JPEG skips most of the work."""
    image = opened or _identified(data)
    if _may_be_raw(image, name):
        if _is_named_raw(name) and not is_installed("raw"):
            raise UndecodableError(f"RAW {advice('raw')}")
        if is_installed("raw") and (picture := _from_raw(data, least)):
            return picture
    if image is None:
        raise UndecodableError(_why_unidentified(data))
    return _from_image(image, data, least)


def open_unless_raw(data: bytes, name: str) -> Image.Image | None:
    """For a file that `decode` has shown to be a picture."""
    image = _identified(data)
    return None if _may_be_raw(image, name) else image


def open_if_jpeg(data: bytes) -> Image.Image | None:
    """A JPEG says the same of itself after it is decoded, so one opening serves every question."""
    return _identified(data) if data.startswith(b"\xff\xd8") else None


def open_image(data: bytes) -> Image.Image:
    if jxl.is_jxl(data):
        return _open_jxl(data)
    try:
        image = Image.open(io.BytesIO(data), formats=_FORMATS)
    except (UnidentifiedImageError, ValueError):
        if data[4:12] not in (b"ftypavif", b"ftypavis"):
            raise
        image = Image.open(io.BytesIO(heif.without_exif(data)), formats=["AVIF"])
        image.info["broken_exif"] = True
    check_size(*image.size)
    if image.format == "AVIF":
        image.info["crop"] = heif.crop_box(data, image.size)
    return image


def _open_jxl(data: bytes) -> Image.Image:
    if not is_installed("jxl"):
        raise UndecodableError(f"JPEG XL {advice('jxl')}")
    check_size(*jxl.stated_size(data))
    frames = jxl.frames(data)
    first = frames[0]
    if first.dtype != np.uint8:
        top = np.iinfo(first.dtype).max if first.dtype.kind == "u" else 1
        first = _as_bytes(np.asarray(first, np.float32), top)
    image = Image.fromarray(first[..., 0] if first.shape[2] == 1 else first)
    image.format = "JXL"
    image.info = {"frames": len(frames), "bit_depth": 8 * frames.itemsize, "is_upright": True}
    for kind, span in blocks_of(Span.whole(data), "JXL"):
        image.info[kind.name.lower()] = span.read()  # "exif" and "xmp", as Pillow has them
    return image


def _identified(data: bytes) -> Image.Image | None:
    try:
        return open_image(data)
    except UnidentifiedImageError:
        if data[4:8] == b"ftyp" and data[8:12] in _HEIF_BRANDS and not is_installed("heic"):
            raise UndecodableError(f"HEIC {advice('heic')}") from None
        return None


def _is_named_raw(name: str) -> bool:
    return name.rpartition(".")[2].lower() in RAW.split()


def _may_be_raw(image: Image.Image | None, name: str) -> bool:
    """Most RAW files pass for TIFF, of which Pillow would show a tiny thumbnail or nothing."""
    return image is None or (image.format == "TIFF" and _is_named_raw(name))


def _why_unidentified(data: bytes) -> str:
    if data.startswith(_TIFF_SIGNATURES):
        tags = Image.Exif()
        with suppress(Exception):  # then it is no TIFF after all
            tags.load(data)
            bits = np.max(tags[ExifTags.Base.BitsPerSample])
            return f"This kind of TIFF, with {bits} bits a sample, cannot be decoded"
    return "Not a picture in a format that can be decoded"


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise UndecodableError(f"Over the limit of {MAX_PIXELS // 10**6} megapixels")


def names_a_camera_or_time(tags: Image.Exif) -> bool:
    taken = ExifTags.Base.DateTimeOriginal in tags.get_ifd(ExifTags.IFD.Exif)
    return taken or ExifTags.Base.Model in tags


def exif_of(image: Image.Image) -> Image.Exif:
    """Empty if the block is broken, since the picture may be whole."""
    try:
        tags = image.getexif()
        tags.get_ifd(ExifTags.IFD.Exif)
    except Exception:  # noqa: BLE001 - Pillow raises all sorts
        return Image.Exif()
    return tags


def upright(image: Image.Image) -> Image.Image:
    """Cropped and turned as a viewer shows it. The result may be the same object."""
    image.load()  # which turns a TIFF
    turn = UPRIGHT.get(exif_of(image).get(ExifTags.Base.Orientation, 1))
    if image.info.get("is_upright"):
        return image
    if box := image.info.get("crop"):
        image = image.crop(box)
    return image if turn is None else image.transpose(turn)


def is_see_through(image: Image.Image) -> bool:
    """Many pictures have an alpha channel and do not use it."""
    if not image.has_transparency_data or image.mode[0] in "IF":
        return False
    return any(image.convert("RGBA").getchannel("A").histogram()[:255])


def _from_image(image: Image.Image, data: bytes, least: int) -> Decoded:
    (width, height), kind = image.size, image.format or ""
    frames = frame_count(image)
    # Pillow widens the samples of other formats, but not those of a TIFF.
    bits = bit_depth(image, data) if kind == "TIFF" else 16
    if kind in ("JPEG", "MPO"):
        kind, image = "JPEG", _drafted(image, data, least)
    exif = names_a_camera_or_time(exif_of(image))
    wide = image.width > image.height
    image = upright(image)
    if kind != "JPEG":
        width, height = image.size
    elif (image.width > image.height) != wide:
        width, height = height, width
    if image.mode[0] in "IF":  # which Pillow would clip to 8 bits, not scale
        image = _scaled(image, bits)
    on_black = _reduced(_flat(image, "black"), least) if is_see_through(image) else None
    image = _reduced(_flat(image, "white"), least)
    return Decoded(image, width, height, kind, frames, exif, on_black)


def _drafted(image: Image.Image, data: bytes, least: int) -> Image.Image:
    if min(image.size) >= 8 * least and (small := eighth(image, data)):
        small.info = image.info  # for its orientation
        return small
    image.draft("RGB", (least, least))
    return image


def _scaled(image: Image.Image, bits: int) -> Image.Image:
    values = np.asarray(image, np.float32)
    top = 2**bits - 1 if image.mode.startswith("I;16") else max(float(values.max()), 1)
    return Image.fromarray(_as_bytes(values, top))


def _as_bytes(values: NDArray[np.float32], top: float) -> NDArray[np.uint8]:
    return (values * (255 / top) + 0.5).clip(0, 255).astype(np.uint8)


def _flat(image: Image.Image, ground: str) -> Image.Image:
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, ground), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def _reduced(image: Image.Image, least: int) -> Image.Image:
    factor = min(image.size) // least
    return image.reduce(factor) if factor > 1 else image


def _from_raw(data: bytes, least: int) -> Decoded | None:
    import rawpy

    try:
        with rawpy.RawPy() as raw:
            raw.open_buffer(io.BytesIO(data))
            width, height, flip = raw.sizes.width, raw.sizes.height, raw.sizes.flip
            check_size(width, height)
            embedded = _embedded_in(raw, least)
            image = embedded or developed(raw, half_size=True)
    except rawpy.LibRawError:
        return None
    width, height = (height, width) if flip in (5, 6) else (width, height)
    return Decoded(image, width, height, format="RAW", frames=1, exif=True, embedded=bool(embedded))


def _embedded_in(raw: "RawPy", least: int) -> Image.Image | None:
    """The camera's preview, upright."""
    import rawpy

    try:
        shown = raw.extract_thumb().data
    except (rawpy.LibRawNoThumbnailError, rawpy.LibRawUnsupportedThumbnailError):
        return None
    image = open_image(shown) if isinstance(shown, bytes) else Image.fromarray(shown)
    image.draft("RGB", (least, least))
    turns = {3: 180, 5: 90, 6: 270}.get(raw.sizes.flip, 0)
    return image.convert("RGB").rotate(turns, expand=True)


def developed(raw: "RawPy", half_size: bool) -> Image.Image:
    return Image.fromarray(raw.postprocess(half_size=half_size, use_camera_wb=True))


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
