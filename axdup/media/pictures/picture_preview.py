"""A picture as a new JPEG, which carries none of the file's own bytes."""

import io
import re
from contextlib import suppress

from PIL import ExifTags, Image, ImageCms

from axdup.media.pictures.decode import Decoded, decode, developed, exif_of
from axdup.model.pictures import Preview, UndecodableError

_LARGEST_EMBEDDED = 2048  # pixels a side; whoever asks for more wants a RAW file's own detail
_OTHER_SHAPE = 0.03


def preview(data: bytes, name: str, side: int) -> Preview:
    picture = decode(data, name, side * 3 // 4)
    image = picture.image
    taken = exif_of(image).get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal)
    moment = re.match(r"([12]\d{3}):(\d\d):(\d\d \d\d:\d\d:\d\d)", str(taken))
    embedded = False
    if picture.format == "RAW":
        image, embedded = _of_raw(data, picture, side)
    image.thumbnail((side, side))
    if profile := image.info.get("icc_profile"):
        with suppress(ImageCms.PyCMSError):  # damaged, or for CMYK, which is RGB by now
            srgb = ImageCms.createProfile("sRGB")
            ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, inPlace=True)
    image.info = {}  # Pillow would write the file's comment again
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=85 if side < 1000 else 93)
    when = "-".join(moment.groups()) if moment else None
    return Preview(buffer.getvalue(), picture.width, picture.height, when, embedded)


def _of_raw(data: bytes, picture: Decoded, side: int) -> tuple[Image.Image, bool]:
    """Its picture, and whether that is the embedded preview. Developing takes seconds."""
    import rawpy

    longest = max(picture.width, picture.height)
    if picture.embedded and _can_stand_in(picture, side):
        return picture.image, True
    is_half_enough = side <= _LARGEST_EMBEDDED and longest >= 2 * side
    if is_half_enough and not picture.embedded:  # `decode` has developed it so
        return picture.image, False
    try:
        with rawpy.RawPy() as raw:
            raw.open_buffer(io.BytesIO(data))
            return developed(raw, half_size=is_half_enough), False
    except rawpy.LibRawError:  # as for a compression that LibRaw does not know
        raise UndecodableError("This RAW file cannot be developed") from None


def _can_stand_in(picture: Decoded, side: int) -> bool:
    image = picture.image
    wanted = min(side, max(picture.width, picture.height)) * 3 // 4
    shape = image.width / image.height / (picture.width / picture.height)
    is_sharp = side <= _LARGEST_EMBEDDED and max(image.size) >= wanted
    return is_sharp and abs(shape - 1) < _OTHER_SHAPE
