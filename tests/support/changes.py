"""The changes that a photo goes through on its way back into a library."""

import io
from collections.abc import Callable

from PIL import Image, ImageDraw, ImageEnhance, ImageOps

Change = Callable[[Image.Image], Image.Image]


def _resize(share: float) -> Change:
    return lambda i: i.resize((round(i.width * share), round(i.height * share)))


def _crop(share: float, across: float, down: float) -> Change:
    """Takes `share` off the width and off the height."""

    def crop(image: Image.Image) -> Image.Image:
        left, top = image.width * share * across, image.height * share * down
        size = image.width * (1 - share), image.height * (1 - share)
        return image.crop((round(left), round(top), round(left + size[0]), round(top + size[1])))

    return crop


def _tone(image: Image.Image) -> Image.Image:
    return ImageEnhance.Contrast(ImageEnhance.Brightness(image).enhance(1.2)).enhance(1.2)


def _caption(image: Image.Image) -> Image.Image:
    image = image.copy()
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, image.height * 0.87, image.width, image.height), "black")
    place = image.width / 2, image.height * 0.935
    draw.text(place, "Greetings from afar", "white", anchor="mm", font_size=min(image.size) // 12)
    return image


def _same(image: Image.Image) -> Image.Image:
    return image


# Each with the least recall that is wanted.
CHANGES: dict[str, tuple[Change, float]] = {
    "resize-50": (_resize(0.5), 0.98),
    "resize-20": (_resize(0.2), 0.98),
    "jpeg-30": (_same, 0.98),
    "webp": (_same, 0.98),
    "grey": (ImageOps.grayscale, 0.98),
    "rotate-90": (lambda image: image.rotate(90, expand=True), 0.98),
    "mirror": (ImageOps.mirror, 0.98),
    "tone": (_tone, 0.95),
    "border": (lambda image: ImageOps.expand(image, image.width // 12, "white"), 0.95),
    "straighten-2": (lambda image: image.rotate(2, Image.Resampling.BICUBIC), 0.95),
    "crop-5": (_crop(0.05, 0.5, 0.5), 0.95),
    "crop-10": (_crop(0.1, 0.2, 0.7), 0.95),
    "caption": (_caption, 0.9),
    "crop-25": (_crop(0.25, 0.4, 0.6), 0.9),
}


def changed(image: Image.Image, name: str) -> tuple[bytes, str]:
    """The changed file's bytes, and its extension."""
    buffer, webp = io.BytesIO(), name == "webp"
    quality = {"jpeg-30": 30, "webp": 75}.get(name, 85)
    CHANGES[name][0](image).save(buffer, "WEBP" if webp else "JPEG", quality=quality)
    return buffer.getvalue(), "webp" if webp else "jpg"
