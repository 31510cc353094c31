"""What the benchmarks of bursts and of `--thorough` share: the halves, and generated folders.

They measure on the second half of the sources, by sorted name. HALF=tuning takes the first.
BENCH_SCALE, such as 0.2, makes every case smaller.
"""

import functools
import os
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import cv2
import msgspec
import numpy as np
from numpy.typing import NDArray
from PIL import Image

Pixels = NDArray[Any]
_Truth = TypeVar("_Truth")

_TUNING = os.environ.get("HALF") == "tuning"
_SCALE = float(os.environ.get("BENCH_SCALE", 1))
HALF = "tuning" if _TUNING else "held-out"
_LARGE = (4000, 3000)


def half_of(sources: Sequence[Path]) -> list[Path]:
    middle = len(sources) // 2
    return sorted(sources)[:middle] if _TUNING else sorted(sources)[middle:]


def scaled(count: int) -> int:
    return max(1, round(count * _SCALE))


def generated(
    parent: Path, name: str, write: Callable[[Path], _Truth], kind: type[_Truth]
) -> tuple[Path, _Truth]:
    """A folder, and the truth about it that `write` returned. Both are kept for the next run."""
    root = parent / f"{HALF}-{_SCALE:g}" / name
    truth = root.with_suffix(".json")
    if not truth.exists():
        shutil.rmtree(root, ignore_errors=True)
        root.mkdir(parents=True)
        truth.write_bytes(msgspec.json.format(msgspec.json.encode(write(root)), indent=1))
    return root, msgspec.json.decode(truth.read_bytes(), type=kind)


def read_photo(path: Path) -> Pixels:
    return np.asarray(Image.open(path).convert("RGB"))


def with_noise(pixels: Pixels, levels: float, rng: np.random.Generator) -> Image.Image:
    noise = rng.standard_normal((*pixels.shape[:2], 1), np.float32) * np.float32(levels)
    return Image.fromarray((pixels + noise + 0.5).clip(0, 255).astype(np.uint8))


def twelve_megapixels(pixels: Pixels) -> Image.Image:
    """Enlarged, with grain so that its JPEG is as long as a camera's."""
    lying = pixels if pixels.shape[1] > pixels.shape[0] else np.rot90(pixels)
    large = cv2.resize(lying, _LARGE, interpolation=cv2.INTER_CUBIC)
    return Image.fromarray(cv2.add(large, _grain(), dtype=cv2.CV_8U))


@functools.cache
def _grain() -> Pixels:
    return np.random.default_rng(0).integers(-8, 9, (*_LARGE[::-1], 1), np.int8).repeat(3, axis=2)
