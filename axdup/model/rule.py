"""The rule of `clean --similar`: when a version is plainly derived from another, and no better."""

from enum import StrEnum
from typing import NamedTuple

from axdup.model.assets import Assets, cannot_be_carried, holds, same_moment
from axdup.model.pictures import PIXELS_DERIVATION, QUALITY_DERIVATION, Failure
from axdup.model.videos import SAME_STREAMS, SAME_VIDEO

# The kinds of version that the rule can be asked to remove.
PHOTO_RULE_KINDS = frozenset({"same-pixels", "same-photo"})
VIDEO_RULE_KINDS = frozenset({SAME_STREAMS, SAME_VIDEO})
RULE_KINDS = PHOTO_RULE_KINDS | VIDEO_RULE_KINDS
LOSSLESS_KINDS = frozenset({"same-pixels", SAME_STREAMS})

# What a scan says that an edit lacks: it is black and white, or cropped, turned or bordered.
COLOUR, FRAMING = "colour", "framing"

# media/pictures/compare_pixels.py and the modules that it builds on
FINDING_DERIVATION = f"closely-6 {QUALITY_DERIVATION} {PIXELS_DERIVATION}"


class Finding(StrEnum):
    """What a close comparison says of a version's picture, beside its keeper's."""

    SAME_PIXELS = "same-pixels"
    DERIVED = "same-photo"
    RAW = "raw"
    FRAMES = "frames"
    LARGER = "larger"
    LESS_COMPRESSED = "less-compressed"
    SOURCE = "source"
    TINY = "tiny"
    SHAPE = "shape"
    TURNED = "turned"
    COLOUR = "colour"
    TONE = "tone"
    SHARPNESS = "sharpness"
    DETAILS = "details"
    SPOT = "spot"

    @property
    def objection(self) -> str | None:
        return OBJECTIONS.get(self)


OBJECTIONS = {
    Finding.RAW: "It or its keeper is a RAW file, which shows what somebody develops from it",
    Finding.FRAMES: "It or its keeper has several frames or pages, and they are not all equal",
    Finding.LARGER: "Its keeper is smaller",
    Finding.LESS_COMPRESSED: "It is less compressed than its keeper",
    Finding.SOURCE: "Its keeper seems to have been made from it",
    Finding.TINY: "It is too small or too plain to show that it was made from its keeper",
    Finding.SHAPE: "It has another shape than its keeper, as after a crop or with a border",
    Finding.TURNED: "It is its keeper mirrored or rotated",
    Finding.COLOUR: "It or its keeper was made black and white",
    Finding.TONE: "Its tones or colours differ from its keeper's",
    Finding.SHARPNESS: "It is sharper or much softer than its keeper",
    Finding.DETAILS: "It differs from its keeper throughout, as a crop or another exposure does",
    Finding.SPOT: "It differs from its keeper in places, as after a retouch, a caption or a blink",
}


class Judgement(NamedTuple):
    """Of a version beside its keeper. It may go if there is no objection and it holds nothing."""

    objection: str | None  # a sentence; carrying would not mend it
    holds: tuple[str, ...] = ()  # what it has that the keeper lacks, and a sidecar could carry
    kind: str | None = None  # as the close comparison found it, if there is no objection

    @property
    def why_it_stays(self) -> str | None:
        return self.objection or (_holding(self.holds) if self.holds else None)


class Unexamined(Exception):
    """A file that a judgement needs could not be decoded."""

    def __init__(self, what: str, failure: Failure) -> None:
        super().__init__(f"{what}. {failure.reason}")
        self.failure = failure


def objection_to_damage(version: str, keeper: str) -> str | None:
    if keeper:
        return f"Its keeper is damaged: {keeper}"
    return f"It is damaged ({version}), so it cannot be compared" if version else None


def objection_to_assets(version: Assets, keeper: Assets) -> str | None:
    """What can be said without comparing the pictures."""
    if objection := objection_to_damage(version.condition.damage, keeper.condition.damage):
        return objection
    held = holds(version, keeper)
    # Sidecars may give both one time, although the camera took them at two.
    ours, theirs = version.embedded.taken, keeper.embedded.taken
    taken_apart = ours and theirs and not same_moment(ours, theirs)
    if taken_apart or ("date" in held and keeper.tags.taken):
        return "It has another capture time than its keeper"
    if cannot_be_carried(version, keeper):
        return _holding(held)
    return None


def _holding(names: tuple[str, ...]) -> str:
    return f"It has what its keeper lacks: {', '.join(names)}"
