"""Versions of a photo: those that merely lose something, and those that somebody made."""

import io
import subprocess
from collections.abc import Callable

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps

from tests.support.changes import CHANGES

Make = Callable[[Image.Image, np.random.Generator], Image.Image]


def saved(image: Image.Image, kind: str = "JPEG", **options: object) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def by_ffmpeg(data: bytes, width: int, quantiser: int) -> bytes:
    """A smaller JPEG of a picture's file."""
    command = f"ffmpeg -v error -threads 1 -i - -vf scale={width}:-1 -q:v {quantiser} -f mjpeg -"
    return subprocess.run(command.split(), input=data, capture_output=True, check=True).stdout


def shrunk(
    image: Image.Image, share: float, resample: int = Image.Resampling.BICUBIC
) -> Image.Image:
    size = round(image.width * share), round(image.height * share)
    return image.resize(size, resample)


def sent(image: Image.Image, rng: np.random.Generator, **options: object) -> bytes:
    """As a messenger sends it: smaller, by any filter, at a middling quality, with no tags."""
    share = rng.uniform(0.4, 0.95)
    if rng.random() < 0.2:  # as Android does it, with no smoothing first
        size = int(image.width * share), int(image.height * share)
        image = Image.fromarray(cv2.resize(np.asarray(image), size))
    else:
        filters = Image.Resampling.BILINEAR, Image.Resampling.BICUBIC, Image.Resampling.LANCZOS
        image = shrunk(image, share, filters[rng.integers(3)])
    return saved(image, "JPEG", quality=int(rng.integers(60, 86)), **options)


def exposure(scene: Image.Image, noise: float, rng: np.random.Generator) -> Image.Image:
    """From a tripod. It differs from the next only by its noise, in levels of each colour."""
    pixels = np.asarray(scene) + rng.normal(0, noise, (scene.height, scene.width, 3))
    return Image.fromarray(pixels.round().clip(0, 255).astype(np.uint8))


def paper(digit: str, lines: int = 12) -> Image.Image:
    """Figures that are 5 pixels high, of which one is given."""
    page, rng = Image.new("RGB", (480, 320), "white"), np.random.default_rng(lines)
    for line in range(lines):
        figures = " ".join(map(str, rng.integers(0, 99999, 14)))
        text = f"{figures} 1{digit}0" if line == 1 else figures
        ImageDraw.Draw(page).text((10, 10 + 12 * line), text, "black", font_size=7)
    return page


def _place(image: Image.Image, rng: np.random.Generator) -> tuple[int, int]:
    return int(rng.integers(20, image.width - 40)), int(rng.integers(20, image.height - 40))


def with_eyes(image: Image.Image, place: tuple[int, int], *, shut: bool) -> Image.Image:
    """A small face, whose two eyes are some 40 pixels in all."""
    image, (x, y) = image.copy(), place
    draw = ImageDraw.Draw(image)
    draw.ellipse((x - 6, y - 10, x + 22, y + 22), (205, 160, 135))
    for left in x, x + 11:
        if shut:
            draw.line((left, y + 3, left + 5, y + 3), (150, 110, 90))
        else:
            draw.ellipse((left, y, left + 5, y + 3), (225, 215, 205))
            draw.ellipse((left + 1, y, left + 4, y + 3), (55, 40, 35))
    return image


def retouched(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    """Something of 12 x 12 pixels that stood out is painted over with its surroundings."""
    grey = np.asarray(image.convert("L"), np.float32)
    standing_out = np.abs(cv2.GaussianBlur(grey, (0, 0), 2) - cv2.GaussianBlur(grey, (0, 0), 8))
    x, y = max((_place(image, rng) for _ in range(60)), key=lambda at: standing_out[at[::-1]])
    mask = np.zeros(grey.shape, np.uint8)
    cv2.circle(mask, (x, y), 6, (1,), -1)
    return Image.fromarray(cv2.inpaint(np.asarray(image), mask, 3, cv2.INPAINT_TELEA))


def _signed(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    image = image.copy()
    ImageDraw.Draw(image).text(
        _place(image, rng), "Ann", "white", font_size=12, stroke_width=1, stroke_fill="grey"
    )
    return image


def _red_spot(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    """Only the colour changes, as when red eyes are mended."""
    pixels, (x, y) = np.array(image.convert("YCbCr")), _place(image, rng)
    pixels[y : y + 8, x : x + 8, 2] = np.minimum(pixels[y : y + 8, x : x + 8, 2], 195) + 60
    return Image.fromarray(pixels, "YCbCr").convert("RGB")


def _faintly(change: tuple[int, int, int], side: int) -> Make:
    """A square gains these levels of red, green and blue, or loses them if it is bright."""

    def edit(image: Image.Image, rng: np.random.Generator) -> Image.Image:
        pixels, (x, y) = np.array(image, np.int16), _place(image, rng)
        square = pixels[y : y + side, x : x + side]
        square += np.array(change, np.int16) * (1 if square.mean() < 128 else -1)
        return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))

    return edit


def _vignette(image: Image.Image, _: np.random.Generator) -> Image.Image:
    shade = Image.radial_gradient("L").resize(image.size).point(lambda far: max(0, far - 150) // 2)
    return Image.composite(Image.new("RGB", image.size), image, shade)


def _warmer(image: Image.Image, _: np.random.Generator) -> Image.Image:
    return image.convert("RGB", (1.05, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0.95, 0))


def _plain(change: Callable[[Image.Image], Image.Image]) -> Make:
    return lambda image, _: change(image)


_OF_THE_SEARCH = (
    "grey",
    "mirror",
    "rotate-90",
    "tone",
    "border",
    "straighten-2",
    "caption",
    "crop-5",
)

EDITS: dict[str, Make] = {
    **{name: _plain(CHANGES[name][0]) for name in _OF_THE_SEARCH},
    "crop-1": _plain(lambda i: i.crop((0, 0, i.width * 99 // 100, i.height * 99 // 100))),
    "thin border": _plain(lambda i: ImageOps.expand(ImageOps.crop(i, 2), 2, "white")),
    "5% brighter": _plain(lambda image: ImageEnhance.Brightness(image).enhance(1.05)),
    "10% more contrast": _plain(lambda image: ImageEnhance.Contrast(image).enhance(1.1)),
    "30% more colour": _plain(lambda image: ImageEnhance.Color(image).enhance(1.3)),
    "sharpened": _plain(lambda image: image.filter(ImageFilter.UnsharpMask(2, 100, 0))),
    "blurred": _plain(lambda image: image.filter(ImageFilter.GaussianBlur(2.5))),
    "warmer": _warmer,
    "vignette": _vignette,
    "retouch": retouched,
    "signature": _signed,
    "red spot": _red_spot,
    "faint retouch": _faintly((4, 4, 4), side=12),
    "faint tint": _faintly((10, -5, 0), side=16),
}
