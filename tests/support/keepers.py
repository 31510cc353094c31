"""Versions of a photo that could pass for its original: larger, or saved at a higher quality."""

import io
from collections.abc import Callable

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps

from tests.support.pictures import picture

pillow_heif.register_heif_opener()

_LANCZOS, _BICUBIC = Image.Resampling.LANCZOS, Image.Resampling.BICUBIC


def photo(seed: int, width: int = 480, height: int = 320) -> Image.Image:
    """With grain, as a camera's has."""
    grain = np.random.default_rng(seed).normal(0, 5, (height, width, 1))
    pixels = np.asarray(picture(seed, width, height)) + grain
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def camera_exif() -> bytes:
    tags = Image.Exif()
    tags[ExifTags.Base.Model] = "X"
    return tags.tobytes()


def xmp(**tags: object) -> bytes:
    """The tags are those of XMP's basic schema, such as rating and label."""
    values = " ".join(f'xmp:{name.title()}="{value}"' for name, value in tags.items())
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/" {values}/>'
        "</rdf:RDF></x:xmpmeta>"
    ).encode()


def saved(image: Image.Image, kind: str = "JPEG", **options: object) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def opened(data: bytes) -> Image.Image:
    return Image.open(io.BytesIO(data)).convert("RGB")


def heic(image: Image.Image, **options: object) -> bytes:
    return saved(image, "HEIF", **{"quality": 60, **options}, enc_params={"preset": "ultrafast"})


def scaled(image: Image.Image, share: float, how: Image.Resampling = _LANCZOS) -> Image.Image:
    return image.resize((round(image.width * share), round(image.height * share)), how)


def _after(image: Image.Image, quality: int) -> Image.Image:
    return opened(saved(image, quality=quality))


def damaged(data: bytes) -> bytes:
    third = len(data) // 3
    return data[: -third - 2] + bytes(third) + data[-2:]


# By the name of the file.
RIVALS: dict[str, Callable[[Image.Image], bytes]] = {
    "messenger.jpg": lambda i: saved(scaled(i, 0.6), quality=75),
    "quality-25.jpg": lambda i: saved(i, quality=25),
    "quality-80.jpg": lambda i: saved(i, quality=80),
    "quality-100.jpg": lambda i: saved(i, quality=100),
    "quality-25-then-98.jpg": lambda i: saved(_after(i, 25), quality=98),
    "quality-60-then.png": lambda i: saved(_after(i, 60), "PNG", compress_level=1),
    "converted.png": lambda i: saved(i, "PNG", compress_level=1),
    "converted.webp": lambda i: saved(i, "WEBP", quality=85),
    "converted.heic": heic,
    "tiny.heic": lambda i: heic(scaled(i, 1 / 3)),
    "enlarged-150.jpg": lambda i: saved(scaled(i, 1.5, _BICUBIC), quality=92),
    "enlarged-200.jpg": lambda i: saved(scaled(i, 2), quality=85),
    "messenger-enlarged.jpg": lambda i: saved(scaled(_after(scaled(i, 0.5), 75), 3), quality=95),
    "grey.jpg": lambda i: saved(ImageOps.grayscale(i), quality=98),
    "damaged.jpg": lambda i: damaged(saved(i, quality=97)),
}
