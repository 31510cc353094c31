"""What to outline on the pictures of an `inside` group."""

from collections.abc import Sequence

import numpy as np

from axdup.model.report import Group, Point

_CORNERS = ((0, 0), (1, 0), (1, 1), (0, 1))
_MARGIN = 0.02  # of a side; less is within the error of a fit


def outlines_on(group: Group, place: int) -> list[Sequence[Point]]:
    """On another picture, where the photo lies. On the photo, what each crop shows of it."""
    if outline := group.files[place].outline:
        return [outline]
    others = (file.outline for file in group.files if file.outline)
    crops = (_seen_from_photo(one) for one in others if _is_cut_off(one))
    return [crop for crop in crops if crop] if place == 0 else []


def _is_cut_off(outline: Sequence[Point]) -> bool:
    return any(not -_MARGIN < value < 1 + _MARGIN for corner in outline for value in corner)


def _seen_from_photo(outline: Sequence[Point]) -> list[Point]:
    """The corners of the picture that has this outline. Empty if they lie past the horizon."""
    rows = []
    for (x, y), (u, v) in zip(outline, _CORNERS, strict=True):
        rows += [[x, y, 1, 0, 0, 0, -u * x, -u * y, -u], [0, 0, 0, x, y, 1, -v * x, -v * y, -v]]
    if not np.isfinite(rows).all():
        return []
    perspective = np.linalg.svd(np.array(rows, np.float64))[2][-1].reshape(3, 3)
    across, down, depth = perspective @ np.array([(x, y, 1) for x, y in _CORNERS]).T
    if not (depth * depth[0] > 0).all():
        return []
    return list(zip((across / depth).tolist(), (down / depth).tolist(), strict=True))
