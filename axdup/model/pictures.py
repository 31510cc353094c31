"""What is known about a picture, and about two of them."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple, TypeAlias

from axdup.model.assets import Assets
from axdup.model.keeper import Content
from axdup.model.report import PICTURE_KINDS

SIDE = 128  # of the grey thumbnail
COLOUR_SIDE = 16
KINDS = PICTURE_KINDS  # strongest first
_AS_LARGE = 0.96  # of the pixels
_PLAINLY_SHARPER = 0.7  # a blur of one pixel gives 0.9, and a soft way of shrinking 0.25

# What is stored of a picture says which code derived it. Raise the number when that code's answers
# change, and they are derived again.
FINGERPRINT_DERIVATION = "decoded-1"  # media/pictures/decode.py and media/pictures/fingerprint.py
ON_BLACK_DERIVATION = f"on-black-1 {FINGERPRINT_DERIVATION}"
ASSETS_DERIVATION = "assets-6"  # media/metadata/ and media/parts/
PIXELS_DERIVATION = "pixels-1"  # media/pictures/pixel_digest.py
# match/pictures/verify.py and picture_matcher.py, which build on both of those
VERDICT_DERIVATION = f"aligned-2 {FINGERPRINT_DERIVATION} {PIXELS_DERIVATION}"
SKETCH_DERIVATION = f"embedded-2 {FINGERPRINT_DERIVATION}"  # media/pictures/embedded_thumbnail.py
# That of a verdict of "different" for which a sketch was enough
DISMISSAL_DERIVATION = f"{VERDICT_DERIVATION} {SKETCH_DERIVATION}"
# media/pictures/strip.py and compare_quality.py
QUALITY_DERIVATION = f"strip-2 {FINGERPRINT_DERIVATION}"


@dataclass(frozen=True, slots=True)
class Traits:
    width: int  # as shown, after any EXIF rotation
    height: int
    format: str  # Pillow's name for it, or RAW
    frames: int
    exif: bool  # whether it still says which camera took it, or when
    inner_width: int  # without borders
    inner_height: int
    coloured: bool
    graphic: bool  # mostly a few exact shades, as a page or a screenshot is
    featureless: bool  # too plain to be told from other plain pictures
    transparent: bool = False


class Picture(NamedTuple):
    content: Content
    traits: Traits
    assets: Assets = Assets()  # with those of its sidecars, once it is examined for a group

    @property
    def pixels(self) -> float:
        # Trimming leaves a row or two of a border, which must not count as more of the photo.
        if self.has_border:
            return 0.98 * self.traits.inner_width * self.traits.inner_height
        return self.traits.width * self.traits.height

    @property
    def has_border(self) -> bool:
        traits = self.traits
        return traits.inner_width * traits.inner_height < 0.98 * traits.width * traits.height

    def has_size_of(self, other: "Picture") -> bool:
        return (self.traits.width, self.traits.height) == (other.traits.width, other.traits.height)

    def is_smaller_than(self, other: "Picture") -> bool:
        # A dark or plain edge may pass for a border in only one of two versions.
        return not self.has_size_of(other) and self.pixels < _AS_LARGE * other.pixels


class Fingerprint(NamedTuple):
    traits: Traits
    grey: bytes  # SIDE x SIDE, whatever the picture's shape
    colour: bytes  # COLOUR_SIDE x COLOUR_SIDE x (Cb, Cr)
    # What is transparent counts as white. Other programs make it black.
    on_black: "Fingerprint | None" = None


class Sketch(NamedTuple):
    """Made from an embedded thumbnail. It may propose or dismiss a pair, but never confirm one."""

    fingerprint: Fingerprint


class Preview(NamedTuple):
    jpeg: bytes
    width: int  # of the picture itself
    height: int
    taken: str | None
    embedded: bool = False  # it shows what a camera stored in a RAW file, not the sensor's data


class Failure(NamedTuple):
    reason: str
    lasting: bool  # whether the same decoders would fail on the same bytes again


class UndecodableError(Exception):
    """In a decoder, for a failure that lasts. The message is a sentence without its full stop."""


# The cheapest look at a picture that lets it be searched for.
Glance: TypeAlias = Sketch | Fingerprint | Failure


class Seen(NamedTuple):
    """All that the first read of a content shows."""

    glance: Glance
    assets: Assets | None = None  # None if it cannot be decoded


class Match(NamedTuple):
    kind: str
    score: float  # the median correlation of their details, from 0 to 1


SAME_PIXELS = Match("same-pixels", 1.0)


class Verdict(NamedTuple):
    match: Match | None  # None for different pictures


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


class QualityClues(NamedTuple):
    """What the finest detail of two versions says about which of them is nearer the original."""

    one: Flaw | None = None
    other: Flaw | None = None
    equal: bool = False  # their rows have the same brightness, pixel for pixel
    sharper: float = 0  # how much more fine detail the one has, in powers of ten

    @property
    def is_blurred(self) -> bool:
        """Whether the one is, plainly."""
        return self.sharper < -_PLAINLY_SHARPER

    def swapped(self) -> "QualityClues":
        return QualityClues(self.other, self.one, self.equal, -self.sharper)
