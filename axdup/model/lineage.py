"""What the finest detail of two versions says about which of them is nearer the original."""

from enum import StrEnum
from typing import NamedTuple

from axdup.model.pictures import FINGERPRINT_DERIVATION

# media/pictures/strip.py and media/pictures/compare_quality.py
LINEAGE_DERIVATION = f"strip-1 {FINGERPRINT_DERIVATION}"


class Strip(NamedTuple):
    """Rows from the middle of an upright picture, at full resolution."""

    grey: bytes
    width: int
    height: int  # of the picture
    top: int  # a multiple of 8, so that a JPEG's blocks stay whole
    steps: tuple[int, ...]  # a JPEG's 64 steps of quantisation; empty for other formats


class Flaw(StrEnum):
    """How a version falls short of another, although it has as many pixels or more."""

    ENLARGED = "enlarged"
    HOLLOW = "hollow"  # its extra pixels show nothing, as in an enlargement or a soft photo
    CRUSHED = "crushed"  # a JPEG once wiped out much of its detail
    COMPRESSED = "compressed"
    RESAVED = "resaved"  # at a higher quality, which adds nothing
    BLURRED = "blurred"
    SOFTER = "softer"  # only a little, which proves nothing
    RECODED = "recoded"  # the other is a JPEG, and too far from it to have been saved from it


class Lineage(NamedTuple):
    one: Flaw | None = None
    other: Flaw | None = None
    equal: bool = False  # their rows have the same brightness, pixel for pixel

    def swapped(self) -> "Lineage":
        return Lineage(self.other, self.one, self.equal)
