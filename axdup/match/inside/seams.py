"""Tell a picture into which a photo was pasted from a photo of which a crop was made."""

from collections.abc import Sequence

import numpy as np

from axdup.media.pictures.descriptors import Floats

_NEARBY = 12  # lines on each side, which show what steps are usual there
_TIMES_USUAL = 2.5
_LEAST_STEP = 2.0  # grey levels


def has_seams(image: Floats, seen: Floats, edges: Sequence[tuple[int, int]]) -> bool:
    """Whether straight steps in brightness run along half of a box's edges, or more.

    The edges are left, top, right and bottom: where each is, and by how much that may be off.
    Those that the picture does not reach beyond say nothing.
    """
    left, top, right, bottom = (at for at, _ in edges)
    columns = image[top:bottom].T, seen[top:bottom].T
    rows = image[:, left:right], seen[:, left:right]
    found = [
        _is_seam(lines, at, slack)
        for (at, slack), (lines, reached) in zip(edges, (columns, rows) * 2, strict=True)
        if reached[[at - 4, at + 3]].mean(axis=1).min() > 0.5
    ]
    return any(found) and 2 * sum(found) >= len(found)


def _is_seam(lines: Floats, at: int, slack: int) -> bool:
    near = lines[at - slack - _NEARBY : at + slack + _NEARBY]
    steps = np.median(np.abs(near[2:] - near[:-2]), axis=1)
    usual = float(np.median(steps))
    return bool(steps[_NEARBY - 1 : 1 - _NEARBY].max() > _TIMES_USUAL * usual + _LEAST_STEP)
