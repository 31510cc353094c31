"""Footage that misleads a matcher which goes by looks alone, or by motion alone."""

import random
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from tests.support.helpers import need
from tests.support.pictures import picture
from tests.support.videos import RATE, scene

_WORDS = "paid due total rent bank from until invoice order sent 1,250 380 74 2019 March".split()  # noqa: SIM905


def with_grain(footage, seed):
    grain = np.random.default_rng(seed).normal(0, 2, (*footage.shape[:3], 1))
    return (footage + grain).clip(0, 255).astype(np.uint8)


def gesture(seed, *, background):
    """Before a fixed camera, a hand leaves its place of rest for two seconds and comes back."""
    rng, count = np.random.default_rng(seed), round(2.5 * RATE)
    footage = np.repeat(np.asarray(picture(background, 160, 120))[None], count, axis=0)
    progress = np.linspace(0, np.pi, count)
    away, wave = np.sin(progress), np.sin(rng.uniform(2, 7) * progress + rng.uniform(0, 6))
    lefts = 72 + away * (rng.uniform(-35, 35) + 15 * wave)
    tops = 100 - away * rng.uniform(40, 80)
    for frame, left, top in zip(footage, lefts.astype(int), tops.astype(int), strict=True):
        frame[top : top + 18, left : left + 14] = 235, 190, 160
    return with_grain(footage, seed)


def nearly_still(seed):
    """Only a leaf stirs, by a pixel or two, and the sensor's grain."""
    footage = np.repeat(np.asarray(picture(seed, 160, 120))[None], 3 * RATE, axis=0)
    for number, frame in enumerate(footage):
        left = 100 + round(1.5 * np.sin(number / 5))
        frame[40:44, left : left + 4] = 60, 140, 50
    return with_grain(footage, seed)


def faded_in(footage):
    """A second of black, and a second of fading."""
    light = (np.arange(len(footage)) / RATE - 1).clip(0, 1)
    return (footage * light[:, None, None, None]).astype(np.uint8)


def dark(seed):
    return with_grain(scene(seed) * 0.12, seed)


def screen_recording(seed, *, other_line=None):
    """A cursor crosses a page of 14 lines, and a menu opens for a while."""

    def words(key):
        return " ".join(random.Random(key).choices(_WORDS, k=11))

    page, font = Image.new("RGB", (480, 320), "white"), ImageFont.load_default(13)
    draw = ImageDraw.Draw(page)
    draw.rectangle((0, 0, 480, 24), "steelblue")
    draw.rectangle((0, 24, 70, 320), "gainsboro")
    for line in range(14):
        key = f"{seed} {line} {line == other_line}"
        draw.text((84, 34 + 20 * line), words(key), "black", font)
    frames = []
    for number in range(3 * RATE):
        draw = ImageDraw.Draw(frame := page.copy())
        if RATE <= number < 2 * RATE:
            draw.rectangle((10, 24, 130, 130), "dimgrey")
        x, y = 240 + 200 * np.sin(number / 13), 160 + 120 * np.cos(number / 9)
        draw.polygon([(x, y), (x, y + 19), (x + 13, y + 13)], "black")
        frames.append(np.asarray(frame))
    return np.stack(frames)


def in_theora(footage, muxer):
    """Theora writes an empty packet for a repeated frame. In AVI that is a dropped frame."""
    height, width = footage.shape[1:3]
    source = f"-f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {RATE} -i -"
    target = f"-c:v libtheora -pix_fmt yuv420p -q:v 8 -f {muxer}"
    command = [need("ffmpeg"), "-v", "error", *source.split(), *target.split()]
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            [*command, path := Path(folder, "clip")], input=footage.tobytes(), check=True
        )
        return path.read_bytes()
