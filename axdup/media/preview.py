"""A picture as a new JPEG, which carries none of the file's own bytes."""

import io
import re
from contextlib import suppress

from PIL import ExifTags, ImageCms

from axdup.media.decode import decode, exif_of
from axdup.model.pictures import Preview


def preview(data: bytes, name: str, side: int) -> Preview:
    picture = decode(data, name, side * 3 // 4)
    image = picture.image
    taken = exif_of(image).get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal)
    moment = re.match(r"([12]\d{3}):(\d\d):(\d\d \d\d:\d\d:\d\d)", str(taken))
    image.thumbnail((side, side))
    if profile := image.info.get("icc_profile"):
        with suppress(ImageCms.PyCMSError):  # damaged, or for CMYK, which is RGB by now
            srgb = ImageCms.createProfile("sRGB")
            ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, inPlace=True)
    image.info = {}  # Pillow would write the file's comment again
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=85 if side < 1000 else 93)
    when = "-".join(moment.groups()) if moment else None
    return Preview(buffer.getvalue(), picture.width, picture.height, when)
