"""Find the black bars around a video's picture."""

import numpy as np
from numpy.typing import NDArray

from axdup.model.videos import Bars

_BLACK = 5  # of 255; compression leaves a bar a little above 0
_STRAY = 0.05  # of a line in a bar, which may be lit all the same
_RINGING = 3  # lines beside the picture, into which compression spills it
_WIDEST = 0.42  # a tall picture in a wide frame has bars of 0.35


def bars_of(brightest: NDArray[np.uint8]) -> Bars:
    """From the brightest that each pixel has been."""
    return Bars(sides=_bar(brightest.T), top=_bar(brightest))


def _bar(brightest: NDArray[np.uint8]) -> float:
    """The share that the top one takes. It has a twin, and a straight edge, as a shadow has not."""
    lit = brightest > _BLACK
    rows = np.flatnonzero(lit.mean(axis=1) > _STRAY)
    if not len(rows):
        return 0
    inner = brightest[:, lit.any(axis=0)]
    dark = min(rows[0], len(lit) - 1 - rows[-1])
    if not 1 < dark <= _WIDEST * len(lit):
        return 0
    edges = [edge for side in (inner, inner[::-1]) if (edge := _edge(side, dark)) is not None]
    return float(min(edges)) / len(lit) if edges else 0


def _edge(brightest: NDArray[np.uint8], dark: int) -> float | None:
    """Where the picture begins, to a fraction of a line."""
    inside = brightest[dark + _RINGING]
    if (inside > _BLACK).mean() < 0.5:
        return None
    shares = brightest[dark - 1 : dark + _RINGING].mean(axis=1) / inside.mean()
    return float(dark + _RINGING - shares.clip(max=1).sum())
