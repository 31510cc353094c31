"""A scan's distinct pictures, the likeliest original first."""

import math
import os
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from axdup.match.exact import Row, names_of
from axdup.model.filetypes import is_picture
from axdup.model.inventory import Inventory
from axdup.model.keeper import Chooser, Copy, copy_marks
from axdup.model.pictures import Traits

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
    resolution: float  # pixels; the same for pictures within a few percent of each other

    def rank(self) -> tuple[Any, ...]:
        traits, copy = self.traits, self.content.copy
        return (
            _CAMERA_FORMATS.get(traits.format, 2),
            -self.resolution,
            not traits.exif,
            not traits.coloured,
            _has_border(traits),
            copy_marks(copy.path),
            copy.mtime_ns,
            -self.content.size,
            copy.path,
        )


def _has_border(traits: Traits) -> bool:
    return traits.inner_width * traits.inner_height < 0.98 * traits.width * traits.height


def _pixels(traits: Traits) -> float:
    # Trimming leaves a row or two of a border, which must not count as more of the photo.
    if _has_border(traits):
        return 0.98 * traits.inner_width * traits.inner_height
    return traits.width * traits.height


def contents_of(rows: Iterable[Row], inventory: Inventory, chooser: Chooser) -> list[Content]:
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


def best_first(found: Iterable[tuple[Content, Traits]]) -> list[Picture]:
    pictures, level = [], math.inf
    for content, traits in sorted(found, key=lambda item: -_pixels(item[1])):
        if _pixels(traits) < 0.96 * level:
            level = _pixels(traits)
        pictures.append(Picture(content, traits, level))
    return sorted(pictures, key=Picture.rank)


def reason(keeper: Picture, runner_up: Picture) -> str:
    criteria = zip(_REASONS, keeper.rank(), runner_up.rank(), strict=True)
    return next(why for why, ours, theirs in criteria if ours != theirs)
