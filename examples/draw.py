"""Draw the example photos. Run `python examples/draw.py`; it needs Pillow."""

import colorsys
import math
import random
import shutil
from pathlib import Path

from PIL import Image, ImageDraw, ImageFilter

WIDTH, HEIGHT = 720, 480

ORIGINALS = [
    "2023/alps/IMG_0101.jpg",
    "2023/alps/IMG_0102.jpg",
    "2023/alps/IMG_0103.jpg",
    "2024/coast/DSC_0201.JPG",
    "2024/coast/DSC_0202.JPG",
    "2024/coast/panorama.png",
    "phone/PXL_0301.webp",
]
COPIES = {
    "backup/alps/IMG_0101.jpg": "2023/alps/IMG_0101.jpg",
    "backup/alps/IMG_0102.jpg": "2023/alps/IMG_0102.jpg",
    "backup/alps/IMG_0103.jpg": "2023/alps/IMG_0103.jpg",
    "2024/coast/DSC_0201 (1).JPG": "2024/coast/DSC_0201.JPG",
    "phone/wallpaper.jpg": "2023/alps/IMG_0102.jpg",
}


def _colour(hue: float, lightness: float, saturation: float) -> tuple[int, ...]:
    return tuple(round(255 * c) for c in colorsys.hls_to_rgb(hue % 1, lightness, saturation))


def landscape(seed: str) -> Image.Image:
    """A sky, a sun, and ridges with trees that darken towards the viewer."""
    rng = random.Random(seed)
    image = Image.new("RGB", (WIDTH, HEIGHT))
    draw = ImageDraw.Draw(image)
    hue = rng.uniform(0.5, 1.05)
    for y in range(HEIGHT):
        draw.line([(0, y), (WIDTH, y)], _colour(hue + y / 3000, 0.62 + y / 1600, 0.6))
    sun_x, sun_y = rng.randint(80, WIDTH - 80), rng.randint(60, 150)
    draw.ellipse([sun_x - 36, sun_y - 36, sun_x + 36, sun_y + 36], (255, 246, 220))
    for depth in range(5):
        waves = [(rng.uniform(20, 50) / k, k * rng.uniform(4, 9), rng.random()) for k in (1, 2, 5)]
        ridge = [
            (x, 190 + 58 * depth + sum(a * math.sin(f * x / WIDTH + 7 * p) for a, f, p in waves))
            for x in range(0, WIDTH + 1, 4)
        ]
        colour = _colour(hue - 0.03 * depth, 0.58 - 0.11 * depth, 0.3)
        draw.polygon([*ridge, (WIDTH, HEIGHT), (0, HEIGHT)], colour)
        for x, top in rng.sample(ridge, 5 * depth):
            half = depth * rng.uniform(1.5, 3)
            draw.polygon([(x - half, top + 4), (x, top - 5 * half), (x + half, top + 4)], colour)
    return image.filter(ImageFilter.SMOOTH)


def main() -> None:
    root = Path(__file__).parent
    for name in [*ORIGINALS, *COPIES]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
    for name in ORIGINALS:
        landscape(name).save(root / name, quality=88)
    for name, original in COPIES.items():
        shutil.copyfile(root / original, root / name)
    # The same photos in other files, for `--similar`.
    with Image.open(root / "2024/coast/DSC_0202.JPG") as photo:
        photo.resize((480, 320)).save(root / "phone/shared.jpg", quality=60)
    with Image.open(root / "2024/coast/panorama.png") as photo:
        photo.crop((70, 30, 650, 420)).save(root / "phone/cropped.jpg", quality=88)


if __name__ == "__main__":
    main()
