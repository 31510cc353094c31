"""How two videos compare in picture and sound, by their figures, their tags and a few frames."""

from typing import NamedTuple

from axdup.model.assets import Assets, Tags, has_more_bits, same_moment
from axdup.model.videos import STRETCH_DERIVATION, VideoTraits

VIDEO_ASSETS_DERIVATION = "video-assets-6"  # media/videos/video_assets.py
ENCODING_DERIVATION = f"kinship-3 {STRETCH_DERIVATION}"  # media/videos/compare_encodings.py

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


class EncodingClues(NamedTuple):
    """What a few frames of two versions say about which of them is nearer the original."""

    enlarged: bool = False  # the one with more pixels was made from the other
    padded: bool = False  # the one with more frames only repeats some
    close: bool = False  # they differ so little that neither has lost anything to be seen
    resaved: bool = False  # at one size, the one with more bits was made from the other
    deinterlaced: bool = False  # only one is interlaced, and the other seems to be made from it
    filled_in: bool = False  # and its lines show that for sure


def is_smaller(one: VideoTraits, other: VideoTraits) -> bool:
    # A dark edge may pass for a bar in only one of two versions.
    if sorted((one.width, one.height)) == sorted((other.width, other.height)):
        is_boxed = inner_pixels(one) < 0.7 * inner_pixels(other)
        return is_boxed and (one.width, one.height) == (other.width, other.height)
    return inner_pixels(one) < _AS_LARGE * inner_pixels(other)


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


def inner_pixels(traits: VideoTraits) -> int:
    width, height = traits.inner_size
    return width * height


def bits(traits: VideoTraits) -> float:
    """Those of its picture, as H.264 would need them."""
    usual = _WITHOUT_MOTION if traits.codec in _FRAME_BY_FRAME else _OLDER
    return 8 * traits.picture_bytes * _WORTH.get(traits.codec, usual)


def shortfall(one: VideoTraits, other: VideoTraits, clues: EncodingClues) -> tuple[str, ...]:
    """What the first one's picture lacks of the other's."""
    if clues.deinterlaced:
        if one.display.interlaced:
            return ()
        return (*shortfall(one, other, clues._replace(deinterlaced=False)), "fields")
    lacks = []
    if is_smaller(one, other):
        if not clues.enlarged:
            lacks.append("resolution")
    elif is_smaller(other, one):
        if clues.enlarged:
            lacks.append("quality")
    elif is_more_compressed(one, other) and not (clues.close or clues.resaved):
        lacks.append("quality")
    if is_slower(one, other) and not clues.padded:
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
