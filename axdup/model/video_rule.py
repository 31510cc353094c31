"""The rule of `clean --videos`: when a video shows and sounds as its keeper, no better."""

from dataclasses import replace
from enum import StrEnum

from axdup.model.assets import Assets, Tags, has_more_bits, same_moment
from axdup.model.rule import OBJECTIONS, Finding, objection_to_damage
from axdup.model.videos import (
    SAME_STREAMS,
    SAME_VIDEO,
    STRETCH_DERIVATION,
    Display,
    EncodingClues,
    Outline,
    VideoTraits,
)

# media/videos/compare_frames.py and the modules that it builds on
VIDEO_FINDING_DERIVATION = f"throughout-4 {STRETCH_DERIVATION}"
DAMAGE_DERIVATION = f"damage-1 {VIDEO_FINDING_DERIVATION}"  # what a finding says of one content
SLACK = 0.25  # seconds, by which encoders and frame rates shift a video or change its length
CUT_ON_PURPOSE = (
    "It is a part of its keeper. It was cut on purpose, so it goes only by your choice in"
    " `axdup review`"
)

_USUAL = {"BT.709", "BT.601", "BT.601 PAL", "BT.601 NTSC", "sRGB"}  # where a video states none
_PACE = 0.03  # seconds
_SMALLEST = 64  # pixels, on the longer side


_CONVERTERS = ("lavf", "lavc", "handbrake", "x264", "x265", "google", "mencoder", "gstreamer")


class VideoFinding(StrEnum):
    """What playing both to their ends says of a version, beside its keeper."""

    EQUAL = SAME_STREAMS
    DERIVED = SAME_VIDEO
    KEEPER_DAMAGED = "keeper-damaged"
    DAMAGED = "damaged"
    SHAPE = "shape"
    TURNED = "turned"
    COLOUR = "colour"
    TONE = "tone"
    SHARPNESS = "sharpness"
    DETAILS = "details"
    SPOT = "spot"
    NOISE = "noise"
    STILL = "still"
    TRANSPARENT = "transparent"
    SOUND = "sound"
    SOUND_MOVED = "sound-moved"
    LEVEL = "level"
    SILENCE = "silence"
    BETTER_SOUND = "better-sound"

    @property
    def objection(self) -> str | None:
        return _OBJECTIONS.get(self)


_OBJECTIONS = {
    VideoFinding.KEEPER_DAMAGED: "Its keeper is damaged: it does not play to its end without error",
    VideoFinding.DAMAGED: "It is damaged (it plays with errors), so it cannot be compared",
    VideoFinding.SHAPE: "It has another shape than its keeper, as after a crop",
    VideoFinding.TURNED: OBJECTIONS[Finding.TURNED],
    VideoFinding.COLOUR: OBJECTIONS[Finding.COLOUR],
    VideoFinding.TONE: OBJECTIONS[Finding.TONE],
    VideoFinding.SHARPNESS: OBJECTIONS[Finding.SHARPNESS],
    VideoFinding.DETAILS: "It shows other frames than its keeper, as a crop or another take does",
    VideoFinding.SPOT: "It differs from its keeper in places, as with a caption, a logo or a blur",
    VideoFinding.NOISE: "It has noise of its own, as another take or added grain has",
    VideoFinding.STILL: "Too little moves in it to tell it from another take",
    VideoFinding.TRANSPARENT: "It or its keeper is partly transparent",
    VideoFinding.SOUND: "Its sound is not its keeper's, as with music or another voice",
    VideoFinding.SOUND_MOVED: "Its sound comes earlier or later than its keeper's",
    VideoFinding.LEVEL: "Its sound is louder or softer than its keeper's, wholly or in part",
    VideoFinding.SILENCE: "It or its keeper is silent where the other has sound",
    VideoFinding.BETTER_SOUND: "Its sound has detail that its keeper's has lost",
}
_BETTER = {
    "resolution": OBJECTIONS[Finding.LARGER],
    "frame rate": "It has a higher frame rate than its keeper",
    "quality": OBJECTIONS[Finding.LESS_COMPRESSED],
}
_SOURCE = OBJECTIONS[Finding.SOURCE]


def has_same_streams(version: Outline, keeper: Outline) -> bool:
    ours, theirs = version.traits, keeper.traits
    return (
        version.streams == keeper.streams
        and is_shown_alike(ours, theirs)
        and ours.frames == theirs.frames
        and all(abs(a - b) <= _PACE for a, b in zip(version.pace, keeper.pace, strict=True))
    )


def is_shown_alike(one: VideoTraits, other: VideoTraits) -> bool:
    """Whether the same packets would look the same in both."""
    ours, theirs = one.display, other.display
    if not (ours.first_field and theirs.first_field):  # the frames say it too
        ours, theirs = replace(ours, first_field=""), replace(theirs, first_field="")
    is_framed_alike = (one.width, one.height, one.flag) == (other.width, other.height, other.flag)
    return is_framed_alike and ours == theirs


def objection_to_traits(version: VideoTraits, keeper: VideoTraits) -> str | None:
    """What their packets are enough to say."""
    if objection := objection_to_damage(version.damage, keeper.damage):
        return objection
    # The last frame of a slow version may outlast the keeper's. Each frame is compared anyway.
    if version.seconds > keeper.seconds + SLACK + 1 / max(version.frame_rate, 4):
        return "It is longer than its keeper"
    if version.seconds < keeper.seconds - SLACK:
        return "It is shorter than its keeper, as a clip that was cut on purpose is"
    return _objection_to_display(version, keeper)


def _objection_to_display(version: VideoTraits, keeper: VideoTraits) -> str | None:
    """How a video is to be shown is an edit too, even where no pixel has changed."""
    ours, theirs = version.display, keeper.display
    if ours.transparent or theirs.transparent:
        return _OBJECTIONS[VideoFinding.TRANSPARENT]
    if ours.interlaced and not theirs.interlaced:
        return "It is interlaced, as a camcorder's master is, and its keeper is not"
    if len({ours.first_field, theirs.first_field} - {""}) > 1:
        return "Its fields play in another order than its keeper's"
    is_remux = (version.picture_bytes, version.frames) == (keeper.picture_bytes, keeper.frames)
    if is_remux and version.flag != keeper.flag:
        return _OBJECTIONS[VideoFinding.TURNED]
    if is_remux and (version.width, version.height) != (keeper.width, keeper.height):
        return _OBJECTIONS[VideoFinding.SHAPE]
    is_alike = is_shown_alike(version, keeper) if is_remux else _may_be_converted(ours, theirs)
    return None if is_alike else "It tells a player to show it otherwise than its keeper does"


def _may_be_converted(ours: Display, theirs: Display) -> bool:
    """A converter may drop a usual value, or state one. Whether the look is kept shows later."""
    stated = (
        (ours.matrix, theirs.matrix),
        (ours.primaries, theirs.primaries),
        (ours.transfer, theirs.transfer),
    )
    return (
        all(a == b if a and b else {*a, *b} <= _USUAL for a, b in stated)
        and (len(ours.range) == 1 or ours.range == theirs.range)
        and set(ours.hints) <= set(theirs.hints)
    )


def objection_to_merit(
    version: VideoTraits, keeper: VideoTraits, clues: EncodingClues, ours: Assets, theirs: Assets
) -> str | None:
    """Why a re-encoded version may be the better of the two."""
    if max(version.inner_size) < _SMALLEST:
        return "It is too small to be compared"
    if clues.enlarged and version.is_smaller_than(keeper):
        return _SOURCE
    if keeper.is_smaller_than(version):
        return _BETTER["resolution"]  # the signs of an enlargement are not sure enough for this
    for lack in shortfall(keeper, version, clues):
        return _BETTER[lack]
    if not version.is_smaller_than(keeper) and not clues.filled_in:
        if clues.deinterlaced and version.has_each_field_of(keeper):
            return "It shows all the fields of its keeper, and may be what that was made from"
        # Tags cannot show that the richer one is the copy, since anyone may add them to the other.
        if keeper.is_more_compressed_than(version) and not (clues.close and clues.resaved):
            return _BETTER["quality"]
        if clues.resaved and version.is_more_compressed_than(keeper):
            return _SOURCE
        if ours.embedded.camera and not theirs.embedded.camera and clues.close:
            return _SOURCE
        is_later = _seems_made_from(version, keeper, clues) or seems_converted(ours, theirs)
        if has_richer_sound(ours, theirs) and not is_later:
            return "Its sound is less compressed than its keeper's"
    return None


def _seems_made_from(version: VideoTraits, keeper: VideoTraits, clues: EncodingClues) -> bool:
    if version.bits > keeper.bits:
        return clues.resaved
    return version.is_more_compressed_than(keeper) or version.is_slower_than(keeper)


def shortfall(one: VideoTraits, other: VideoTraits, clues: EncodingClues) -> tuple[str, ...]:
    """What the first one's picture lacks of the other's."""
    if clues.deinterlaced:
        if one.display.interlaced:
            return ()
        return (*shortfall(one, other, clues._replace(deinterlaced=False)), "fields")
    lacks = []
    if one.is_smaller_than(other):
        if not clues.enlarged:
            lacks.append("resolution")
    elif other.is_smaller_than(one):
        if clues.enlarged:
            lacks.append("quality")
    elif one.is_more_compressed_than(other) and not (clues.close or clues.resaved):
        lacks.append("quality")
    if one.is_slower_than(other) and not clues.padded:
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
