"""Photos inside other pictures, and different photos that share a logo, a text or a screen."""

import functools
import itertools
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator, default_rng
from PIL import Image, ImageDraw, ImageEnhance, ImageOps

from bench.material import Pixels, read_photo, scaled, twelve_megapixels, with_noise
from tests.support.pictures import picture

ORIGINAL, COLLAGE = "original", "collage"
_LONG_SIDE = 960
_SCREEN = (720, 1560)
_WORDS = (
    *("summer", "best", "day", "ever", "with", "the", "family", "weekend", "trip", "memories"),
    *("finally", "here", "what", "a", "view", "love", "this", "place", "back", "again", "soon"),
)


@dataclass
class Shown:
    """What a file is, and the photos that it shows."""

    case: str
    photos: list[str]


Truth = dict[str, Shown]  # by file name


def _sentence(rng: Generator, words: int) -> str:
    return " ".join(rng.choice(_WORDS, words)).capitalize()


def _colour(rng: Generator) -> tuple[int, ...]:
    return tuple(rng.integers(0, 256, 3).tolist())


def _enlarged(pixels: Pixels) -> Image.Image:
    factor = _LONG_SIDE / max(pixels.shape)
    return Image.fromarray(cv2.resize(pixels, None, None, factor, factor, cv2.INTER_CUBIC))


# Each takes a photo, chance, and a design. Pictures of one design share all but their photo.
def _crop(photo: Image.Image, rng: Generator, design: int) -> Image.Image:
    """From 40% to 70% of each side. A quarter are the smallest, and half are resized."""
    shares = np.full(2, 0.4) if rng.random() < 0.25 else rng.uniform(0.4, 0.7, 2)
    corner = rng.triangular(0, 0.5, 1, 2) * (1 - shares) * photo.size
    crop = photo.crop(tuple(np.rint([*corner, *(corner + shares * photo.size)])))
    return ImageOps.scale(crop, rng.uniform(0.8, 1.8)) if rng.random() < 0.5 else crop


def _screenshot(photo: Image.Image, rng: Generator, design: int) -> Image.Image:
    """A gallery, a feed or a chat."""
    app, words = design % 3, default_rng(design)
    paper, ink = (("black", "white"), ("white", "black"), ("#e5ddd5", "#222222"))[app]
    screen = Image.new("RGB", _SCREEN, paper)
    draw = ImageDraw.Draw(screen)
    draw.text((36, 18), f"{words.integers(24)}:{words.integers(60):02}", ink, font_size=28)
    draw.text((510, 18), "LTE  87%", ink, font_size=28)
    draw.rounded_rectangle((640, 22, 690, 46), 6, ink)
    draw.line([(56, 90), (36, 110), (56, 130)], ink, 5)
    draw.text((90, 88), ("All photos", "Explore", "Family chat")[app], ink, font_size=38)
    for number, label in enumerate(("Share", "Edit", "Like", "Info", "Delete")):
        x = 80 + 140 * number
        draw.regular_polygon((x, 1440, 24), 3 + number, outline=ink, width=4)
        draw.text((x, 1490), label, ink, anchor="mm", font_size=24)
    draw.rounded_rectangle((240, 1535, 480, 1545), 5, ink)
    shown = ImageOps.contain(photo, ((720, 1200), (720, 860), (500, 660))[app])
    top = int(rng.integers(230, 330)) if app else (_SCREEN[1] - shown.height) // 2
    left = 190 if app == 2 else (_SCREEN[0] - shown.width) // 2
    screen.paste(shown, (left, top))
    if app:
        for y in 170, *range(top + shown.height + 30, 1340, 76):
            text = _sentence(words, 5)
            if app == 2:
                draw.rounded_rectangle((20, y - 8, 50 + 15 * len(text), y + 44), 14, "white")
            draw.text((36, y), text, ink, font_size=28)
    return screen


@functools.lru_cache(4)
def _table(design: int) -> Pixels:
    wood = np.asarray(picture(design, 60, 900).convert("L").resize((1200, 900)), np.float32)
    knots = np.asarray(picture(design + 1, 600, 450).convert("L").resize((1200, 900)), np.float32)
    return np.asarray((0.4 + wood / 350 + knots / 700)[..., None] * (150, 108, 70), np.float32)


def _print(photo: Image.Image, rng: Generator, design: int) -> Image.Image:
    """With a white edge on a table, from an angle, in uneven warm light and with some glare."""
    paper = np.asarray(ImageOps.expand(photo, int(rng.choice([0, 24])), "#f4f1e8"), np.float32)
    height, width = paper.shape[:2]
    corners = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32)
    x, y = ((corners - (width / 2, height / 2)) / max(width, height)).T
    turn, tilt, roll = np.radians(rng.uniform((-15, 15, -20), (15, 40, 20)))
    x, y = x * np.cos(turn) - y * np.sin(turn), x * np.sin(turn) + y * np.cos(turn)
    distance = 1 - (y * np.sin(tilt) + x * np.sin(roll)) / 1.6
    seen = np.stack([x * np.cos(roll), y * np.cos(tilt)], axis=1) / distance[:, None]
    seen -= (seen.max(axis=0) + seen.min(axis=0)) / 2
    seen = seen * rng.uniform(0.65, 0.95) * ((1200, 900) / np.ptp(seen, axis=0)).min() + (600, 450)
    matrix = cv2.getPerspectiveTransform(corners, seen.astype(np.float32))
    scene = _table(design).copy()
    cv2.warpPerspective(paper, matrix, (1200, 900), scene, borderMode=cv2.BORDER_TRANSPARENT)
    down, across = np.ogrid[-1:1:900j, -1:1:1200j]
    slope, spot = rng.uniform(-0.15, 0.15, 2), rng.uniform(-0.5, 0.5, 2)
    scene *= (0.82 + slope[0] * down + slope[1] * across)[..., None]
    glare = np.exp(-14 * (down - spot[0]) ** 2) * np.exp(-14 * (across - spot[1]) ** 2)
    scene += (15 + rng.uniform(0, 70) * glare)[..., None]
    scene *= (1.05, 1, rng.uniform(0.8, 1))
    return with_noise(cv2.GaussianBlur(scene, (0, 0), rng.uniform(0.7, 1.5)), 3, rng)


def _with_band(image: Image.Image, text: str, place: float) -> Image.Image:
    image = image.copy()
    draw, y, size = ImageDraw.Draw(image, "RGBA"), image.height * place, image.width // 18
    draw.rectangle((0, y - size * 1.2, image.width, y + size * 1.2), (0, 0, 0, 170))
    draw.text((image.width / 2, y), text, "white", anchor="mm", font_size=size)
    return image


def _story(photo: Image.Image, rng: Generator, design: int) -> Image.Image:
    """Cropped to 9:16, filtered, and with a band of text."""
    tall = ImageOps.fit(photo, (720, 1280), centering=(rng.uniform(0.3, 0.7), 0.5))
    tall = ImageEnhance.Color(tall).enhance(rng.choice([0, 0.6, 1.3, 1.6]))
    levels, lift = np.linspace(0, 1, 256), rng.uniform(0, 35)
    contrasty = (levels + levels**2 * (3 - 2 * levels)) / 2
    gammas = rng.uniform(0.75, 1.2) * rng.uniform(0.88, 1.12, (3, 1))
    tall = tall.point((lift + (255 - lift) * contrasty**gammas).astype(int).ravel().tolist())
    return _with_band(tall, _sentence(default_rng(design), 4), rng.uniform(0.2, 0.8))


def _collage(photos: Sequence[Image.Image], rng: Generator) -> Image.Image:
    """Two, three or four photos, each cropped to fill its cell."""
    layouts: dict[int, list[tuple[float, ...]]] = {
        2: [(0, 0, 1, 0.5), (0, 0.5, 1, 1)],
        3: [(0, 0, 1, 0.55), (0, 0.55, 0.5, 1), (0.5, 0.55, 1, 1)],
        4: [(0, 0, 0.5, 0.5), (0.5, 0, 1, 0.5), (0, 0.5, 0.5, 1), (0.5, 0.5, 1, 1)],
    }
    collage, gap = Image.new("RGB", (1080, 1080), "white"), int(rng.choice([0, 6, 14]))
    for photo, cell in zip(photos, layouts[len(photos)], strict=True):
        left, top, right, bottom = (round(1080 * share) for share in cell)
        size = right - left - 2 * gap, bottom - top - 2 * gap
        collage.paste(ImageOps.fit(photo, size), (left + gap, top + gap))
    return collage


def _logo(photo: Image.Image, rng: Generator, design: int) -> Image.Image:
    style, logo = default_rng(design), Image.new("RGBA", (300, 200))
    draw = ImageDraw.Draw(logo)
    draw.rounded_rectangle((0, 0, 299, 199), 30, "white", _colour(style), 6)
    for _ in range(9):
        circle = (*style.integers((50, 45, 12), (250, 100, 36)).tolist(),)
        draw.regular_polygon(circle, int(style.integers(3, 7)), fill=_colour(style))
    draw.text((150, 160), _sentence(style, 1) + " Studio", "black", anchor="mm", font_size=34)
    photo = photo.copy()
    photo.paste(logo, (photo.width - 320, photo.height - 220), logo)
    return photo


def _watermark(photo: Image.Image, rng: Generator, design: int) -> Image.Image:
    mask, text = Image.new("L", photo.size), _sentence(default_rng(design), 1) + " Stock"
    draw = ImageDraw.Draw(mask)
    for row, x in itertools.product(range(7), range(-150, _LONG_SIDE, 380)):
        draw.text((x + row % 2 * 190, 40 + 140 * row), text, 130, font_size=50, stroke_width=1)
    return Image.composite(Image.new("RGB", photo.size, "white"), photo, mask.rotate(20))


def _quotation(photo: Image.Image, rng: Generator, design: int) -> Image.Image:
    words, photo = default_rng(design), photo.copy()
    text = "\n".join(_sentence(words, 4) for _ in range(4))
    middle, draw = (photo.width / 2, photo.height / 2), ImageDraw.Draw(photo)
    draw.text(
        middle,
        text,
        "white",
        anchor="mm",
        align="center",
        stroke_width=3,
        stroke_fill="black",
        font_size=photo.width // 16,
    )
    return photo


_Place = Callable[[Image.Image, Generator, int], Image.Image]
_PLACES: dict[str, _Place] = {
    "crop": _crop,
    "screenshot": _screenshot,
    "print": _print,
    "story": _story,
}
CASES = (*_PLACES, COLLAGE)
_SHARED: dict[str, _Place] = {
    "logo": _logo,
    "watermark": _watermark,
    "quotation": _quotation,
    "screenshot": _screenshot,
    "story": _story,
    "print": _print,
}


def _save(root: Path, truth: Truth, image: Image.Image, shown: Shown, quality: int) -> None:
    name = f"{'+'.join(shown.photos)}.{shown.case}.jpg"
    image.save(root / name, quality=quality)
    truth[name] = shown


def write_placed(root: Path, photos: Sequence[Path], turn: int) -> Truth:
    """Each photo, and one picture that it is inside. With each turn it is one of another case."""
    rng, truth = default_rng(turn), Truth()
    waiting: dict[str, Image.Image] = {}
    sizes = itertools.cycle((4, 2, 3))
    size = next(sizes)
    count = max(scaled(len(photos)), size * len(CASES))  # enough for one collage
    for number, path in enumerate(photos[:count]):
        photo, case = _enlarged(read_photo(path)), CASES[(number + turn) % len(CASES)]
        _save(root, truth, photo, Shown(ORIGINAL, [path.stem]), 92)
        quality = int(rng.integers(65, 91))
        if case != COLLAGE:
            placed = _PLACES[case](photo, rng, int(rng.integers(3)))
            _save(root, truth, placed, Shown(case, [path.stem]), quality)
            continue
        waiting[path.stem] = photo
        if len(waiting) == size:
            collage = _collage(list(waiting.values()), rng)
            _save(root, truth, collage, Shown(case, list(waiting)), quality)
            waiting, size = {}, next(sizes)
    return truth


def write_different(root: Path, photos: Sequence[Path], cuts: int) -> Truth:
    """Each photo is cut this many times each way, into pieces that share no pixel.

    A third have something in common: with a crowd of others, or with just one.
    """
    rng, truth = default_rng(cuts), Truth()
    marks = ((number // len(_SHARED), case) for number, case in enumerate(itertools.cycle(_SHARED)))
    for path in photos[: scaled(len(photos))]:
        rows = np.array_split(read_photo(path), cuts)
        pieces = [piece for row in rows for piece in np.array_split(row, cuts, axis=1)]
        for number, piece in enumerate(pieces):
            image, case = _enlarged(piece), ORIGINAL
            # Two pieces of clear sky under one logo would really be alike.
            if rng.random() < 0.4 and piece.std(axis=(0, 1)).mean() > 20:
                use, case = next(marks)
                image = _SHARED[case](image, rng, 3 + use // 4 if use % 2 else use // 2 % 3)
            _save(root, truth, image, Shown(case, [f"{path.stem}-{number}"]), 85)
    return truth


def write_large(root: Path, photos: Sequence[Path]) -> int:
    chosen = photos[: scaled(len(photos))]
    for path in chosen:
        twelve_megapixels(read_photo(path)).save(root / f"{path.stem}.jpg", quality=90)
    return len(chosen)


def _drawn(seed: int) -> Image.Image:
    """Shapes of all sizes that hide each other, as things in a photo do."""
    rng, count = default_rng(seed), 500
    radii = np.sort(5 / rng.uniform(0.001, 1, count) ** 0.6)[::-1, None, None]
    angles = np.sort(rng.uniform(0, 2 * np.pi, (count, 7)))
    outlines = np.stack([np.cos(angles), np.sin(angles)], axis=2) * radii
    outlines += rng.uniform(0, (480, 320), (count, 1, 2))
    colours = rng.uniform(30, 225, (count, 1)) + rng.normal(0, 20, (count, 3))
    pixels = cv2.resize(rng.integers(0, 256, (4, 6, 3), np.uint8), (480, 320))
    for outline, colour in zip(outlines.astype(np.int32), colours.tolist(), strict=True):
        cv2.fillConvexPoly(pixels, outline, colour)
    shading = cv2.resize(rng.integers(0, 256, (40, 60), np.uint8), (480, 320))
    shaded = cv2.addWeighted(pixels, 0.85, cv2.cvtColor(shading, cv2.COLOR_GRAY2RGB), 0.15, 0)
    return Image.fromarray(cv2.GaussianBlur(shaded, (0, 0), 0.7))


def _write_drawn(root: Path, number: int) -> Truth:
    truth = Truth()
    if number % 20 == 19:
        crop = _crop(_drawn(number - 1), default_rng(number), 0)
        _save(root, truth, crop, Shown("crop", [str(number - 1)]), 85)
    else:
        _save(root, truth, _drawn(number), Shown(ORIGINAL, [str(number)]), 85)
    return truth


def write_many(root: Path, count: int) -> Truth:
    """Drawn pictures, since so many cut from a few photos would be inside each other.

    Every twentieth is a crop of the one before.
    """
    with ProcessPoolExecutor() as pool:
        parts = pool.map(_write_drawn, itertools.repeat(root), range(count), chunksize=100)
        return {name: shown for part in parts for name, shown in part.items()}
