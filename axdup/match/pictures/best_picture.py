"""The merits by which one version of a picture is a better keeper than another."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from axdup.match.best_version import Merit, PairChooser
from axdup.model.assets import UNREADABLE, Assets, holds, tags_held
from axdup.model.filetypes import VIDEOS
from axdup.model.keeper import Chooser, Content
from axdup.model.pictures import Flaw, QualityClues, Traits

_AS_LARGE = 0.96  # of the pixels
_LARGEST_EXPORT = 5  # times the pixels of a HEIC
_WEB_FORMATS = ("WEBP", "AVIF", "GIF")
_LOSSES = (Flaw.CRUSHED, Flaw.COMPRESSED, Flaw.BLURRED)
_CLIPS = frozenset(VIDEOS.split())
_LOSSLESS = 101  # on JPEG's scale of quality


class Picture(NamedTuple):
    content: Content
    traits: Traits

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


class Contender(NamedTuple):
    picture: Picture
    assets: Assets  # with those of its sidecars

    @property
    def content(self) -> Content:
        return self.picture.content


def best_first(found: Iterable[tuple[Content, Traits]]) -> list[Picture]:
    """A first guess, by which pictures are grouped. `VersionChooser` then settles each group."""

    def rank(picture: Picture) -> tuple[float | str, ...]:
        traits, content = picture.traits, picture.content
        likely = (traits.format != "RAW", -picture.pixels, not traits.exif, not traits.coloured)
        # Only a cut-out itself matches its versions on every background.
        return (not traits.transparent, *likely, -content.size, content.copy.path)

    return sorted((Picture(content, traits) for content, traits in found), key=rank)


def is_worth_tracing(one: Picture, other: Picture) -> bool:
    """False where their finest detail would decide nothing, which spares decoding both."""
    small, large = sorted((one, other), key=lambda picture: picture.pixels)
    if "RAW" in (small.traits.format, large.traits.format):
        return False
    # What still names its camera was not made from a small picture that does not.
    is_stripped = small.is_smaller_than(large) and large.traits.exif and not small.traits.exif
    return not is_stripped or small.traits.format == "HEIF"


def held_by(version: Contender, keeper: Contender) -> tuple[str, ...]:
    """Its assets that the keeper lacks. A Live Photo's clip counts, although it is a file."""
    names = holds(version.assets, keeper.assets)
    if _has_clip(version) and not _has_clip(keeper) and "motion clip" not in names:
        return (*names, "motion clip")
    return names


def _has_clip(contender: Contender) -> bool:
    companions = contender.picture.content.copy.companions
    return any(extension.lower() in _CLIPS for extension in companions)


class VersionChooser(PairChooser[Contender]):
    def __init__(self, chooser: Chooser, trace: Callable[[Picture, Picture], QualityClues]) -> None:
        super().__init__(chooser)
        self._trace = trace

    def merits(self, own: Contender, rival: Contender) -> list[Merit]:
        clues = self.clues(own.picture, rival.picture)
        return _size_merits(own.picture, rival.picture, clues) + _other_merits(own, rival, clues)

    def shortfall(self, version: Picture, other: Picture) -> tuple[str, ...]:
        """What its picture lacks of the other's."""
        clues = self.clues(version, other)
        if clues.one == Flaw.ENLARGED or clues.one in _LOSSES:
            return ("quality",)
        if version.is_smaller_than(other) and clues.other != Flaw.ENLARGED:
            return ("resolution",)
        return ()

    def clues(self, one: Picture, other: Picture) -> QualityClues:
        return self._trace(one, other) if is_worth_tracing(one, other) else QualityClues()


def _size_merits(own: Picture, rival: Picture, clues: QualityClues) -> list[Merit]:
    # Phones shoot HEIC, and what is exported from that may be larger.
    is_export = (
        rival.traits.format == "HEIF" != own.traits.format
        and rival.is_smaller_than(own)
        and own.pixels <= _LARGEST_EXPORT * rival.pixels
        and (clues.one == Flaw.HOLLOW or (rival.traits.exif and not own.traits.exif))
    )
    return [
        ("the camera's own format", own.traits.format != "RAW"),
        ("the other is an enlargement", clues.one == Flaw.ENLARGED),
        ("the camera's own format", is_export),
        ("the highest resolution", own.is_smaller_than(rival)),
    ]


def _other_merits(own: Contender, rival: Contender, clues: QualityClues) -> list[Merit]:
    """Between pictures of one size."""
    traits, flaw = own.picture.traits, clues.one
    container, condition = own.assets.container, own.assets.condition
    # An export adds tags of its own, so only equal pictures are told apart by all that they have.
    held = [name for name in holds(own.assets, rival.assets) if name != UNREADABLE]
    known = replace(own.assets.tags, properties=())
    tags = held if clues.equal else tags_held(known, rival.assets.tags)
    keeps_colour = traits.coloured and not rival.picture.traits.coloured
    is_heif = traits.format == "HEIF"
    is_softer = flaw == Flaw.SOFTER
    if is_heif:  # it passes for a phone's, unless it may have been converted from a JPEG
        is_softer = rival.picture.traits.format == "JPEG" and flaw in (Flaw.SOFTER, Flaw.RECODED)
    return [
        ("has a motion clip", not (container.motion_clip or _has_clip(own))),
        ("has a gain map", not container.gain_map),
        ("has a depth map", not container.depth_map),
        ("has layers", not container.layers),
        ("has the most frames", -container.frames),
        ("has transparency", not container.transparency),
        ("the least compressed", flaw == Flaw.CRUSHED and not keeps_colour),
        ("has the camera's EXIF", not traits.exif),
        ("in colour", not traits.coloured),
        ("has no border", own.picture.has_border and not own.picture.has_size_of(rival.picture)),
        ("the least compressed", flaw == Flaw.COMPRESSED),
        ("the sharpest", flaw == Flaw.BLURRED),
        ("the other was saved again from it", flaw == Flaw.RESAVED and not tags),
        ("has the most tags", -len(tags)),
        ("has the camera's maker notes", not own.assets.maker_note),
        ("the camera's own format", not (is_heif and traits.exif)),
        ("the greatest bit depth", -max(8, container.bit_depth)),
        ("the other was converted from it", clues.equal and condition.lossless),
        ("not in a format for the web", traits.format in _WEB_FORMATS),
        ("the sharpest", is_softer),
        ("the camera's own format", not is_heif),
        ("the least compressed", -(_LOSSLESS if condition.lossless else condition.quality or 0)),
        ("has the most tags", -len(held)),
    ]
