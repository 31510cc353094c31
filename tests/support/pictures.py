"""Seeded pictures with detail at every scale, as photos have."""

from functools import lru_cache

import numpy as np
from PIL import Image


def picture(seed: int, width: int = 480, height: int = 320) -> Image.Image:
    return _drawn(seed, width, height).copy()


@lru_cache(128)
def _drawn(seed: int, width: int, height: int) -> Image.Image:
    rng = np.random.default_rng(seed)
    total = np.zeros((height, width, 3), np.float32)
    for cells in 3, 6, 12, 24, 48, 96:
        noise = rng.normal(0, 1, (cells, cells * 3 // 2, 1)) + rng.normal(
            0, 0.3, (cells, cells * 3 // 2, 3)
        )
        layer = Image.fromarray((noise * 40 + 128).clip(0, 255).astype(np.uint8))
        total += (np.asarray(layer.resize((width, height)), np.float32) - 128) * 1.3 / cells**0.4
    return Image.fromarray((total + 128).clip(0, 255).astype(np.uint8))
