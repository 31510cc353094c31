"""The keeper policy among videos: the one for copies, with the merits of picture and sound."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

from axdup.match.pictures.best_picture import Decision
from axdup.model.assets import (
    BETTER_SOUND,
    Assets,
    Tags,
    has_more_bits,
    holds,
    same_moment,
    tags_held,
)
from axdup.model.keeper import Chooser
from axdup.model.videos import STRETCH_DERIVATION, Video, VideoTraits

VIDEO_ASSETS_DERIVATION = "video-assets-5"  # media/videos/video_assets.py
KINSHIP_DERIVATION = f"kinship-3 {STRETCH_DERIVATION}"  # media/videos/compare_encodings.py

_AS_LARGE = 0.9  # of the pixels; bars are not found to the pixel
_AS_FAST = 0.9  # of the frame rate
_FASTEST_INTERLACED = 35  # frames a second
_AS_RICH = 0.75  # of the bits
# What a bit is worth, beside one of H.264. These are rules of thumb.
_WORTH = {"hevc": 1.5, "vp9": 1.4, "av1": 1.8, "vvc": 2.0, "h264": 1.0, "vp8": 0.9, "vc1": 0.8}
_OLDER = 0.5
_FRAME_BY_FRAME = ("mjpeg", "dvvideo", "prores", "dnxhd", "ffv1", "huffyuv", "rawvideo")
_WITHOUT_MOTION = 0.1
_CONVERTERS = ("lavf", "lavc", "handbrake", "x264", "x265", "google", "mencoder", "gstreamer")

UNREAD = Assets(unreadable_tags=True)  # those of a video that could not be examined

_Merit: TypeAlias = tuple[str, float | str]  # the reason that it gives; the lowest value wins


class Kinship(NamedTuple):
    """What a few frames of two versions say about which of them is nearer the original."""

    enlarged: bool = False  # the one with more pixels was made from the other
    padded: bool = False  # the one with more frames only repeats some
    close: bool = False  # they differ so little that neither has lost anything to be seen
    resaved: bool = False  # at one size, the one with more bits was made from the other
    deinterlaced: bool = False  # only one is interlaced, and the other seems to be made from it
    filled_in: bool = False  # and its lines show that for sure


class Contender(NamedTuple):
    video: Video
    assets: Assets  # with those of its sidecars


def longest_first(videos: Iterable[Video]) -> list[Video]:
    """The order in which videos are grouped. `VideoChooser` then settles each group."""

    def rank(video: Video) -> tuple[float | str, ...]:
        content, traits = video
        return bool(traits.damage), -traits.seconds, -content.size, content.copy.path

    return sorted(videos, key=rank)


def is_smaller(one: VideoTraits, other: VideoTraits) -> bool:
    # A dark edge may pass for a bar in only one of two versions.
    if sorted((one.width, one.height)) == sorted((other.width, other.height)):
        is_boxed = _pixels(one) < 0.7 * _pixels(other)
        return is_boxed and (one.width, one.height) == (other.width, other.height)
    return _pixels(one) < _AS_LARGE * _pixels(other)


def is_slower(one: VideoTraits, other: VideoTraits) -> bool:
    return frame_rate(one) < _AS_FAST * frame_rate(other)


def is_more_compressed(one: VideoTraits, other: VideoTraits) -> bool:
    return bits(one) < _AS_RICH * bits(other)


def frame_rate(traits: VideoTraits) -> float:
    return traits.frames / max(traits.seconds, 0.01)


def field_rate(traits: VideoTraits) -> float:
    """Of an interlaced video. Some camcorders write each field as a packet of its own."""
    rate = frame_rate(traits)
    return rate if rate > _FASTEST_INTERLACED else 2 * rate


def has_each_field(progressive: VideoTraits, interlaced: VideoTraits) -> bool:
    """Whether it has a frame for each."""
    return frame_rate(progressive) >= 0.75 * field_rate(interlaced)


def _pixels(traits: VideoTraits) -> int:
    width, height = traits.inner_size
    return width * height


def bits(traits: VideoTraits) -> float:
    """Those of its picture, as H.264 would need them."""
    usual = _WITHOUT_MOTION if traits.codec in _FRAME_BY_FRAME else _OLDER
    return 8 * traits.picture_bytes * _WORTH.get(traits.codec, usual)


def shortfall(one: VideoTraits, other: VideoTraits, kinship: Kinship) -> tuple[str, ...]:
    """What the first one's picture lacks of the other's."""
    if kinship.deinterlaced:
        if one.display.interlaced:
            return ()
        return (*shortfall(one, other, kinship._replace(deinterlaced=False)), "fields")
    lacks = []
    if is_smaller(one, other):
        if not kinship.enlarged:
            lacks.append("resolution")
    elif is_smaller(other, one):
        if kinship.enlarged:
            lacks.append("quality")
    elif is_more_compressed(one, other) and not (kinship.close or kinship.resaved):
        lacks.append("quality")
    if is_slower(one, other) and not kinship.padded:
        lacks.append("frame rate")
    return tuple(lacks)


def has_richer_sound(own: Assets, rival: Assets) -> bool:
    """Whether its sound has clearly more bits, which a converter may have added in vain."""
    ours, theirs = own.container.tracks.sound, rival.container.tracks.sound
    return bool(ours and theirs and has_more_bits(ours, theirs))


def seems_converted(own: Assets, rival: Assets) -> bool:
    """Whether its own tags say that it is further from the camera than its rival."""
    return _distance_from_camera(own, rival) > _distance_from_camera(rival, own)


def _distance_from_camera(own: Assets, rival: Assets) -> tuple[bool, ...]:
    ours, theirs = own.embedded, rival.embedded
    is_converted = any(name in own.software.lower() for name in _CONVERTERS)
    is_converted &= rival.can_name_software  # or else the rival may be converted too
    return not ours.camera, not ours.taken, _is_later(ours, theirs), not ours.place, is_converted


def _is_later(ours: Tags, theirs: Tags) -> bool:
    """An export is often dated by when it was made."""
    if not (ours.taken and theirs.taken) or same_moment(ours.taken, theirs.taken):
        return False
    return ours.taken.time.replace(tzinfo=None) > theirs.taken.time.replace(tzinfo=None)


class VideoChooser:
    """Among complete videos whose packets are whole. They are weighed in pairs, as photos are."""

    def __init__(self, chooser: Chooser, kinship: Callable[[Video, Video], Kinship]) -> None:
        self._chooser, self._kinship = chooser, kinship

    def best(self, contenders: Sequence[Contender]) -> Contender:
        best, *others = contenders
        for other in others:
            if not self.decide(best, other).is_first:
                best = other
        return best

    def decide(self, one: Contender, other: Contender) -> Decision:
        pairs = zip(self._merits(one, other), self._merits(other, one), strict=True)
        for place, (our, their) in enumerate(pairs):
            if our != their:
                reason, _ = our
                return Decision(our < their, reason, place)
        raise AssertionError("Two contents have one path")

    def reason(self, keeper: Contender, others: Iterable[Contender]) -> str:
        """What sets it apart from its closest rival."""
        decisions = (self.decide(keeper, other) for other in others)
        closest = max(decisions, key=lambda decision: (decision.is_first, decision.place))
        return closest.reason if closest.is_first else "the best of these"

    def shortfall(self, version: Video, other: Video) -> tuple[str, ...]:
        return shortfall(version.traits, other.traits, self._kinship(version, other))

    def _merits(self, own: Contender, rival: Contender) -> list[_Merit]:
        """In order of weight."""
        (content, ours), theirs = own.video, rival.video.traits
        kinship = self._kinship(own.video, rival.video)
        lacks, container = shortfall(ours, theirs, kinship), own.assets.container
        has_camera = bool(own.assets.embedded.camera)
        # An export for an older player has more bits than the phone's own file, and shows no more.
        is_original = has_camera and ours.codec == "hevc" != theirs.codec
        held = set(holds(own.assets, rival.assets))
        return [
            ("not damaged", bool(own.assets.condition.damage)),
            *self._chooser.firm_merits(content.copy),
            ("has sound", not _has_sound(own)),
            ("the interlaced master", not _is_interlaced_master(own, rival, kinship)),
            ("the other is an enlargement", kinship.enlarged and is_smaller(theirs, ours)),
            ("the highest resolution", "resolution" in lacks),
            ("the highest frame rate", "frame rate" in lacks),
            ("has HDR", not container.tracks.hdr),
            ("has transparency", not ours.display.transparent),
            ("the camera's own format", not is_original),
            ("has no bars", _has_added_bars(ours, theirs)),
            ("the least compressed", "quality" in lacks),
            ("the other repeats frames", kinship.padded and is_slower(theirs, ours)),
            ("has the camera's tags", not has_camera),
            ("has the most tags", -len(tags_held(own.assets.tags, rival.assets.tags))),
            ("holds the most", -len(held - {BETTER_SOUND})),
            ("the other was encoded again from it", kinship.resaved and bits(ours) > bits(theirs)),
            ("the other was converted from it", seems_converted(own.assets, rival.assets)),
            ("the least compressed", -bits(ours)),
            # Only now, since a converter may raise the figures of a sound that it makes worse.
            ("has the better sound", BETTER_SOUND not in held),
            ("has the better sound", not has_richer_sound(own.assets, rival.assets)),
            *self._chooser.guessed_merits(content.copy),
        ]


def _is_interlaced_master(own: Contender, rival: Contender, kinship: Kinship) -> bool:
    """An export for a disc is interlaced too, but then the camera's tags are in the other."""
    ours, theirs = own.assets.embedded, rival.assets.embedded
    if not own.video.traits.display.interlaced or rival.video.traits.display.interlaced:
        return False
    if theirs.camera and not ours.camera:
        return False
    return kinship.deinterlaced or bool(ours.taken and not theirs.taken)


def _has_sound(contender: Contender) -> bool:
    video, assets = contender
    if assets == UNREAD:
        return video.traits.sound_bytes > 0
    return assets.container.tracks.sound is not None


def _has_added_bars(own: VideoTraits, rival: VideoTraits) -> bool:
    def filled(traits: VideoTraits) -> float:
        return _pixels(traits) / (traits.width * traits.height)

    has_one_size = (own.width, own.height) == (rival.width, rival.height)
    return not has_one_size and filled(own) < 0.97 * filled(rival)
