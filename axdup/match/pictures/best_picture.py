"""The merits by which one version of a picture is a better keeper than another."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

from axdup.catalogue.picture_store import PictureStore
from axdup.match.best_version import Keepers, Merit, member
from axdup.match.examiner import examined_assets
from axdup.match.pictures.edits import edited_away
from axdup.match.pictures.looks import quality_words, turn_between
from axdup.media.pictures import picture_calls
from axdup.media.pictures.compare_quality import compare_quality
from axdup.media.turns import undoing
from axdup.model.assets import UNREADABLE, Assets, holds, tags_held
from axdup.model.filetypes import VIDEOS
from axdup.model.keeper import Content
from axdup.model.pictures import (
    KINDS,
    SAME_PIXELS,
    Failure,
    Flaw,
    Match,
    Picture,
    QualityClues,
    Strip,
    Traits,
)
from axdup.model.report import Member
from axdup.model.rule import COLOUR, FRAMING

_LARGEST_EXPORT = 5  # times the pixels of a HEIC
_WEB_FORMATS = ("WEBP", "AVIF", "GIF")
_LOSSES = (Flaw.CRUSHED, Flaw.COMPRESSED, Flaw.BLURRED)
_PROOFS = (Flaw.ENLARGED, Flaw.RESAVED, Flaw.CRUSHED, Flaw.COMPRESSED)
_CLIPS = frozenset(VIDEOS.split())
_LOSSLESS = 101  # on JPEG's scale of quality
_STRIPS = 16  # held in memory
_TURNS = {2: 2, 3: 3, 4: 1, 5: 4, 6: 5, 7: 7, 8: 6}  # that each EXIF orientation asks for


def best_first(found: Iterable[tuple[Content, Traits]]) -> list[Picture]:
    """A first guess, by which pictures are grouped. `PictureKeepers` then settles each group."""

    def rank(picture: Picture) -> tuple[float | str, ...]:
        traits, content = picture.traits, picture.content
        likely = (traits.format != "RAW", -picture.pixels, not traits.exif, not traits.coloured)
        # Only a cut-out itself matches its versions on every background.
        return (not traits.transparent, *likely, -content.size, content.copy.path)

    return sorted((Picture(content, traits) for content, traits in found), key=rank)


def _is_worth_tracing(one: Picture, other: Picture) -> bool:
    """False where their finest detail would decide nothing, which spares decoding both."""
    small, large = sorted((one, other), key=lambda picture: picture.pixels)
    if "RAW" in (small.traits.format, large.traits.format):
        return False
    # What still names its camera was not made from a small picture that does not.
    is_stripped = small.is_smaller_than(large) and large.traits.exif and not small.traits.exif
    return not is_stripped or small.traits.format == "HEIF"


def _has_clip(picture: Picture) -> bool:
    companions = picture.content.copy.companions
    return any(extension.lower() in _CLIPS for extension in companions)


class PictureKeepers(Keepers[Picture, PictureStore, Match]):
    KINDS = KINDS

    def examined(self, items: Sequence[Picture]) -> list[Picture]:
        return [item._replace(assets=self._assets(item.content)) for item in items]

    def _assets(self, content: Content) -> Assets:
        return self._or_unread(content, examined_assets(self._store, *content.file))

    def study(self, better: Picture, worse: Picture) -> None:
        self.decide(*self.examined([better, worse]))

    def members(self, keeper: Picture, versions: list[tuple[Picture, Match]]) -> Iterator[Member]:
        others = [version for version, _ in versions]
        yield member(keeper, SAME_PIXELS, self.reason(keeper, others))
        finest = self.best([keeper, *others], by_rules=False)
        for version, match in versions:
            why_kept = self._chooser.places.of(version.content.copy.path).why_fixed
            # A rule chooses the keeper, but does not give up the best picture for it.
            if version is finest and not why_kept:
                for lack in self._shortfall(keeper, version):
                    why_kept = f"has a higher {lack} than the keeper"
            held = self._held_by(version, keeper)
            if version.traits.coloured and not keeper.traits.coloured:
                held = (*held, COLOUR)
            edits = list(edited_away(self._store, version, keeper, match))
            if self._lost_orientation(version, keeper) or "orientation" in held:
                edits = [edit for edit in edits if edit != FRAMING]  # nobody turned it
            lacks = *self._shortfall(version, keeper), *edits, *self._held_by(keeper, version)
            conditions = version.assets.condition, keeper.assets.condition
            looks = tuple(quality_words(*conditions, self._clues(version, keeper)))
            yield replace(member(version, match, why_kept), holds=held, lacks=lacks, looks=looks)

    def _held_by(self, version: Picture, keeper: Picture) -> tuple[str, ...]:
        """Its assets that the keeper lacks. A Live Photo's clip counts, although it is a file."""
        names = holds(version.assets, keeper.assets)
        if _has_clip(version) and not _has_clip(keeper) and "motion clip" not in names:
            names = *names, "motion clip"
        return (*names, "orientation") if self._lost_orientation(keeper, version) else names

    def _lost_orientation(self, own: Picture, rival: Picture) -> bool:
        """Whether it lies as the rival would without the tag that turns it upright."""
        is_untagged = own.assets.orientation == 1 != rival.assets.orientation
        return is_untagged and self._turn(own, rival) == _TURNS[rival.assets.orientation]

    def _turn(self, one: Picture, other: Picture) -> int:
        digests = one.content.digest, other.content.digest
        return turn_between(
            *(self._store.decoded(d) or self._store.fingerprint(d) for d in digests)
        )

    def merits(self, own: Picture, rival: Picture) -> list[Merit]:
        clues = self._clues(own, rival)
        is_upright = not self._lost_orientation(own, rival)
        return _size_merits(own, rival, clues) + _other_merits(own, rival, clues, is_upright)

    def _shortfall(self, version: Picture, other: Picture) -> tuple[str, ...]:
        """What its picture lacks of the other's."""
        clues = self._clues(version, other)
        if clues.one == Flaw.ENLARGED or clues.one in _LOSSES:
            return ("quality",)
        if version.is_smaller_than(other) and clues.other != Flaw.ENLARGED:
            return ("resolution",)
        return ()

    def _clues(self, one: Picture, other: Picture) -> QualityClues:
        return self._trace(one, other) if _is_worth_tracing(one, other) else QualityClues()

    def _trace(self, one: Picture, other: Picture) -> QualityClues:
        if one.content.digest > other.content.digest:
            return self._trace(other, one).swapped()
        digests = one.content.digest, other.content.digest
        if (found := self._store.clues(*digests)) is None:
            if not (found := self._compared(one, other)):
                return QualityClues()
            self._store.add_clues(*digests, found)
        return found

    def _compared(self, one: Picture, other: Picture) -> QualityClues | None:
        turn, found = self._turn(one, other), []
        # Turning can move a JPEG's blocks off their grid, so each gets to stay as it is.
        for our_turn, their_turn in dict.fromkeys([(turn, 0), (0, undoing(turn))]):
            ours, theirs = (
                self._strip(one.content, our_turn),
                self._strip(other.content, their_turn),
            )
            if not (ours and theirs):
                return None
            found.append(compare_quality(ours, theirs))
        return max(found, key=lambda clues: (clues.one or clues.other) in _PROOFS)

    @cached_property
    def _strip(self) -> Callable[[Content, int], Strip | None]:
        return lru_cache(_STRIPS)(self._read_strip)

    def _read_strip(self, content: Content, turn: int) -> Strip | None:
        found = picture_calls.strip(*content.file, turn)
        if isinstance(found, Failure):
            self._notes.skip_for_now(content, found)
            return None
        return found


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


def _other_merits(
    own: Picture, rival: Picture, clues: QualityClues, is_upright: bool
) -> list[Merit]:
    """Between pictures of one size."""
    traits, flaw = own.traits, clues.one
    container, condition = own.assets.container, own.assets.condition
    # An export adds tags of its own, so only equal pictures are told apart by all that they have.
    held = [name for name in holds(own.assets, rival.assets) if name != UNREADABLE]
    known = replace(own.assets.tags, properties=())
    tags = held if clues.equal else tags_held(known, rival.assets.tags)
    keeps_colour = traits.coloured and not rival.traits.coloured
    is_heif = traits.format == "HEIF"
    is_softer = flaw == Flaw.SOFTER
    if is_heif:  # it passes for a phone's, unless it may have been converted from a JPEG
        is_softer = rival.traits.format == "JPEG" and flaw in (Flaw.SOFTER, Flaw.RECODED)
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
        ("has no border", own.has_border and not own.has_size_of(rival)),
        ("upright", not is_upright),
        ("the least compressed", flaw == Flaw.COMPRESSED),
        ("the sharpest", flaw == Flaw.BLURRED or clues.is_blurred),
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
