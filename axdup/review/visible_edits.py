"""The edits that show when a version is laid on another: of its light, and writing on it."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

_Grey = NDArray[np.float32]

_OTHER_LIGHT = 6  # grey levels
_WRITING = 24  # grey levels by which small letters still stand out, once blurred
_EDGE = 8  # grey levels a pixel
_LEAST_WRITING, _MOST_WRITING = 0.001, 0.2  # of the picture
_TALLEST_LINES = 0.3  # of its height


def edit_words(ours: _Grey, theirs: _Grey, seen: NDArray[np.bool_]) -> Iterator[str]:
    """The two lie on each other, and both show what is `seen`."""
    if not seen.any():
        return
    ours, theirs = (
        np.asarray(cv2.GaussianBlur(x, (0, 0), 1.5), np.float32) for x in (ours, theirs)
    )
    if abs(light := float(np.median((ours - theirs)[seen]))) > _OTHER_LIGHT:
        yield "lighter" if light > 0 else "darker"
    # Medians, since a bar behind the letters would pull on a mean.
    our_edges, their_edges = (np.hypot(*np.gradient(grey)) for grey in (ours, theirs))
    gain = np.median(((our_edges + 0.1) / (their_edges + 0.1))[seen])
    rest = ours - gain * theirs
    changed = seen & (np.abs(rest - np.median(rest[seen])) > _WRITING)
    # Letters add edges where the other has none.
    added = (our_edges > 2 * gain * their_edges + _EDGE)[changed]
    lost = (gain * their_edges > 2 * our_edges + _EDGE)[changed]
    if _is_like_writing(changed) and added.sum() > lost.sum():
        yield "has a caption on it"


def _is_like_writing(changed: NDArray[np.bool_]) -> bool:
    """It lies in a band that is low and wide."""
    if not _LEAST_WRITING < changed.mean() < _MOST_WRITING:
        return False
    height, width = (np.ptp(np.percentile(places, [3, 97])) for places in np.nonzero(changed))
    return bool(height < _TALLEST_LINES * len(changed) and width > 2 * height)
