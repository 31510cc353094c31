"""The small, distinct spots by which a part of a picture is found again in another."""

from typing import NamedTuple

from axdup.model.pictures import FINGERPRINT_DERIVATION

CODE_BYTES = 16

FEATURES_DERIVATION = f"sift-1 {FINGERPRINT_DERIVATION}"  # media/pictures/find_features.py
OVERLAP_DERIVATION = f"overlap-1 {FEATURES_DERIVATION}"  # match/inside/overlap.py and its imports


class Features(NamedTuple):
    """The most useful first."""

    codes: bytes  # CODE_BYTES for each. Spots that look alike differ in few bits
    spots: bytes  # for each, four 16-bit floats: x, y and size in pixels of `grey`, and degrees
    grey: bytes  # the picture as a small JPEG, so that no pair needs its files decoded again


class Overlap(NamedTuple):
    """What two pictures both show. It is much of the one, the part, and less of the whole."""

    part: str  # its digest
    homography: tuple[float, ...]  # 3 x 3, from the part to the whole, in fractions of their sides
    is_pasted: bool  # the whole has a seam around it. A photo has none around a crop of it
    score: float  # the median correlation of their details
