"""How a version looks beside another, in the words of someone who has photos."""

from collections.abc import Iterator

import numpy as np

from axdup.media.pictures.descriptors import grey_of
from axdup.media.turns import TURNS, turned
from axdup.model.assets import Condition
from axdup.model.pictures import Fingerprint, Flaw, QualityClues

_POOR = 45  # on JPEG's scale of quality
_CLEARLY_BETTER = 15  # on the same scale
_VISIBLE_LOSS = 0.05  # of `QualityClues.sharper`


def turn_between(one: Fingerprint, other: Fingerprint) -> int:
    """The turn that makes the one stand as the other. 0 also if they are not framed alike."""
    ours, theirs = (grey - grey.mean() for grey in map(grey_of, (one, other)))
    errors = [float(np.abs(turned(ours, turn) - theirs).mean()) for turn in TURNS]
    return int(np.argmin(errors)) if min(errors) < errors[0] / 2 else 0


def quality_words(ours: Condition, theirs: Condition, clues: QualityClues) -> Iterator[str]:
    if clues.one == Flaw.ENLARGED:
        yield "enlarged"
    elif clues.other == Flaw.ENLARGED:
        yield "not enlarged"
    if clues.is_blurred:
        yield "blurred"
    elif clues.swapped().is_blurred:
        yield "sharper"
    elif _is_poor(ours, theirs, clues):
        yield "poor quality"
    elif _is_poor(theirs, ours, clues.swapped()):
        yield "better quality"
    elif clues.one in (Flaw.CRUSHED, Flaw.COMPRESSED):
        yield "more compressed"
    elif clues.other in (Flaw.CRUSHED, Flaw.COMPRESSED):
        yield "less compressed"


def _is_poor(ours: Condition, theirs: Condition, clues: QualityClues) -> bool:
    """By its last save, or by the traces of an earlier one."""
    if ours.quality and ours.quality <= min(_POOR, (theirs.quality or 100) - _CLEARLY_BETTER):
        return True
    return clues.one == Flaw.CRUSHED and clues.sharper < -_VISIBLE_LOSS
