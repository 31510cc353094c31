"""A scan's distinct pictures, the likeliest original first."""

import math
import os
from collections.abc import Iterable, Mapping
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from axdup.cleanup.keep import Chooser, Copy, copy_marks
from axdup.report.grouping import Row, names_of
from axdup.scanning.settings import is_picture
from axdup.similar.model import Traits

_CAMERA_FORMATS = {"RAW": 0, "HEIF": 1}
_REASONS = (
    "the camera's own format",
    "the highest resolution",
    "has the camera's EXIF",
    "in colour",
    "has no border",
    "not named as a copy",
    "oldest",
    "the largest file",
    "first by name",
)


class Content(NamedTuple):
    digest: str
    size: int
    copy: Copy  # of its exact copies, the one that is kept
    families: frozenset[str]  # the stems under which it has companions


class Picture(NamedTuple):
    content: Content
    traits: Traits

    def rank(self) -> tuple[Any, ...]:
        traits, copy = self.traits, self.content.copy
        inner = traits.inner_width * traits.inner_height
        return (
            _CAMERA_FORMATS.get(traits.format, 2),
            -inner,
            not traits.exif,
            not traits.coloured,
            inner < traits.width * traits.height,
            copy_marks(copy.path),
            copy.mtime_ns,
            -self.content.size,
            copy.path,
        )


def contents_of(
    rows: Iterable[Row], inventory: Mapping[str, Any], chooser: Chooser
) -> list[Content]:
    """From rows sorted by digest."""
    contents = []
    for digest, run in groupby(rows, itemgetter(0)):
        files = list(run)
        names = [name for row in files for name in names_of(row, inventory)]
        if files[0][2] and (pictures := [name for name in names if is_picture(name.path)]):
            stems = (os.path.splitext(name.path)[0].lower() for name in names if name.companions)
            contents.append(
                Content(digest, files[0][2], min(pictures, key=chooser.rank), frozenset(stems))
            )
    return contents


def best_first(pictures: Iterable[Picture]) -> list[Picture]:
    # Trimming a border leaves a pixel or two, so resolutions within a few percent are equal.
    by_size = sorted(pictures, key=Picture.rank)
    ranks, level = [], math.inf
    for picture in by_size:
        kind, pixels, *rest = picture.rank()
        if not 0.97 * level <= -pixels <= level:
            level = -pixels
        ranks.append((kind, -level, *rest))
    return [picture for _, picture in sorted(zip(ranks, by_size, strict=True), key=itemgetter(0))]


def reason(keeper: Picture, runner_up: Picture) -> str:
    ours, theirs = list(keeper.rank()), list(runner_up.rank())
    if ours[1] >= theirs[1] / 0.97:
        theirs[1] = ours[1]
    return next(why for why, a, b in zip(_REASONS, ours, theirs, strict=True) if a < b)
