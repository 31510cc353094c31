"""The frame to suggest: by what a person did, then by sharpness, then by exposure."""

from collections.abc import Callable, Sequence

import numpy as np

from axdup.match.bursts.frames import Frame, FrameExaminer
from axdup.match.bursts.sharpness import Sharpness
from axdup.media.pictures.embedded_thumbnail import names_an_editor
from axdup.media.read_assets import add_sidecars
from axdup.model.assets import Assets
from axdup.model.places import Places
from axdup.model.xmp_names import EDITS, prefix_of

_AS_SHARP = 0.05  # in `Sharpness.scores`
_AS_WELL_EXPOSED = 0.03
_BLACK, _WHITE, _MID_GREY = 8, 247, 118


def best_shot(
    frames: Sequence[Frame],
    sharpness_of: Callable[[Sequence[Frame]], Sharpness],
    examiner: FrameExaminer,
    places: Places,
) -> tuple[Frame, str]:
    """With the first merit that leaves it alone."""
    left = list(frames)

    def is_decided_by(merit: Callable[[Frame], float], within: float = 0) -> bool:
        merits = [merit(frame) for frame in left]
        left[:] = [x for x, own in zip(left, merits, strict=True) if own >= max(merits) - within]
        return len(left) == 1

    if is_decided_by(lambda frame: not places.of(frame.picture.content.copy.path).is_disposable):
        return left[0], "the only one outside the trash"
    assets = {frame.number: _with_sidecars(frame) for frame in left}
    if is_decided_by(lambda frame: _stars(frame, assets[frame.number], places)):
        return left[0], "the highest rating"
    if is_decided_by(lambda frame: _is_edited(frame, assets[frame.number])):
        return left[0], "edited"
    scores = sharpness_of(left).scores
    if is_decided_by(lambda frame: scores.get(frame.number, -np.inf), _AS_SHARP):
        return left[0], "the sharpest"
    if is_decided_by(lambda frame: -_exposure_fault(frame, examiner), _AS_WELL_EXPOSED):
        return left[0], "the best exposed"
    return max(left, key=lambda frame: scores.get(frame.number, 0)), "the sharpest, by a little"


def _with_sidecars(frame: Frame) -> list[Assets]:
    pictures = (one.picture for one in (frame, *frame.versions))
    return [
        add_sidecars(x.assets, x.content.copy.path) if x.content.copy.companions else x.assets
        for x in pictures
    ]


def _stars(frame: Frame, assets: Sequence[Assets], places: Places) -> int:
    listed = places.of(frame.picture.content.copy.path).item
    ratings = [*(one.tags.rating for one in assets), listed.stars if listed else None]
    return max(filter(None, ratings), default=0)


def _is_edited(frame: Frame, assets: Sequence[Assets]) -> bool:
    """An editor saved it, or left its steps or its result beside it."""
    copies = [one.picture.content.copy for one in (frame, *frame.versions)]
    return (
        any(names_an_editor(one.software) for one in assets)
        or any(
            prefix_of(x.tag) in EDITS for one in assets for y in one.sidecars for x in y.properties
        )
        or any(extension.lower().endswith("aae") for x in copies for extension in x.companions)
    )


def _exposure_fault(frame: Frame, examiner: FrameExaminer) -> float:
    """The share that is lost in black or white, and how far the rest is from a middle grey."""
    grey = examiner.grey(frame.digest)
    lost = np.mean((grey < _BLACK) | (grey > _WHITE))
    return float(2 * lost + abs(grey.mean() - _MID_GREY) / 255)
