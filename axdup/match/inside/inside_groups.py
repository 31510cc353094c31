"""From pairs that overlap to one group for each photo, with the pictures that show it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from axdup.catalogue.feature_store import Pair
from axdup.match.inside.geometry import UNIT, Matrix, mapped
from axdup.model.keeper import Chooser
from axdup.model.local_features import Overlap
from axdup.model.pictures import Picture
from axdup.model.report import INSIDE, Group, Member


class _Showing(NamedTuple):
    photo: str  # both are digests
    other: str
    homography: Matrix  # from the photo to the other
    score: float


def inside_groups(
    overlaps: Mapping[Pair, Overlap],
    pictures: Mapping[str, Picture],
    bursts: Mapping[str | None, int],
    chooser: Chooser,
) -> Iterator[Group]:
    """`bursts` has the same number for the digests of one burst."""

    def member(digest: str) -> Member:
        content, traits, assets = pictures[digest]
        return Member(
            path=content.copy.path,
            size=content.size,
            keep=False,
            digest=digest,
            kind=INSIDE,
            width=traits.width,
            height=traits.height,
            damaged=assets.condition.damage or None,
            library=chooser.places.of(content.copy.path).listed_by,
        )

    # A screenshot of one frame of a burst fits the others too, but less well.
    by_score = sorted(_from_originals(list(_directed(overlaps))), key=lambda x: x.score)
    best = {(bursts.get(x.photo, x.photo), x.other): x for x in by_score}
    others = defaultdict(list)
    for photo, other, homography, score in best.values():
        a, b, c, d = ((x, y) for x, y in mapped(homography, UNIT).round(4).tolist())
        others[photo].append(replace(member(other), score=score, outline=(a, b, c, d)))
    for photo, files in others.items():
        first = replace(member(photo), keep=True, reason="the photo itself")
        yield Group(INSIDE, photo, 0, (first, *sorted(files, key=lambda file: file.path)))


def _directed(overlaps: Mapping[Pair, Overlap]) -> Iterator[_Showing]:
    """A part is a crop of its whole, unless anything at all was pasted into that whole.

    So a collage never passes for a photo, of which its photos would be the crops.
    """
    wholes = {(a, b): b if found.part == a else a for (a, b), found in overlaps.items()}
    containers = {wholes[pair] for pair, found in overlaps.items() if found.is_pasted}
    for pair, (part, numbers, _, score) in overlaps.items():
        whole, homography = wholes[pair], np.reshape(numbers, (3, 3))
        if whole in containers:
            yield _Showing(part, whole, homography, score)
        else:
            yield _Showing(whole, part, np.asarray(np.linalg.inv(homography), float), score)


def _from_originals(found: list[_Showing]) -> list[_Showing]:
    """A crop also lies in a screenshot of its photo, which says nothing more."""
    made = {x.other for x in found}
    explained = {x.other for x in found if x.photo not in made}
    return [x for x in found if x.photo not in made or x.other not in explained]
