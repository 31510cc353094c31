"""What is known about a video, and about two of them.

Times are in seconds from the first frame that plays. Frames are grey, the way up that they are
shown, without any bars, and squeezed to SIDE x SIDE.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

from axdup.model import report
from axdup.model.assets import Assets
from axdup.model.keeper import Content

SIDE = 32
RATE = 10  # frames a second in a stretch
STRETCH_SECONDS = 2
KEY_GAP = 0.9  # seconds, within which frames still look alike; an outline has no closer key frames
PACES = 16  # packets of each stream whose times an outline has
BLANK = 2.5  # of 255: a frame whose pixels deviate by less shows nothing
SAME_STREAMS, SAME_VIDEO, PART_OF = VIDEO_KINDS = report.VIDEO_KINDS

# As in model/pictures.py: raise a number when that code's answers change.
OUTLINE_DERIVATION = "outline-3"  # media/videos/outline.py
STRETCH_DERIVATION = f"stretch-1 {OUTLINE_DERIVATION}"  # media/videos/frames.py
VIDEO_VERDICT_DERIVATION = f"moving-1 {STRETCH_DERIVATION}"  # match/videos/
VIDEO_ASSETS_DERIVATION = "video-assets-7"  # media/videos/video_assets.py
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


class Bars(NamedTuple):
    """The share of the picture that each of two opposite bars takes."""

    sides: float = 0
    top: float = 0


@dataclass(frozen=True, slots=True)
class Display:
    """How its pixels are to be shown, as far as its container and its key frames say.

    A tuple has all that they state: nothing, one value, or several where they disagree.
    """

    range: tuple[str, ...] = ("limited",)
    matrix: tuple[str, ...] = ()
    primaries: tuple[str, ...] = ()
    transfer: tuple[str, ...] = ()
    hints: tuple[str, ...] = ()  # such as a colour profile, or the light that HDR was made for
    interlaced: bool = False
    first_field: str = ""  # "top" or "bottom", where the container says
    transparent: bool = False


@dataclass(frozen=True, slots=True)
class VideoTraits:
    width: int  # as shown, after any rotation flag and with square pixels
    height: int
    seconds: float  # that are really there
    frames: int
    codec: str  # FFmpeg's name for it
    picture_bytes: int  # in the packets of the picture, without their container's framing
    bit_depth: int
    sound_bytes: int  # 0 without a sound track
    flag: int  # the turn that its rotation flag asks for
    bars: Bars
    damage: str = ""  # in words, as far as packets and key frames show it
    display: Display = Display()

    @property
    def steps(self) -> int:
        """How many frames its stretches have."""
        return max(1, round(self.seconds * RATE))

    @property
    def inner_size(self) -> tuple[int, int]:
        """Without bars."""
        return (
            round(self.width * (1 - 2 * self.bars.sides)),
            round(self.height * (1 - 2 * self.bars.top)),
        )

    @property
    def inner_pixels(self) -> int:
        return math.prod(self.inner_size)

    @property
    def frame_rate(self) -> float:
        return self.frames / max(self.seconds, 0.01)

    @property
    def field_rate(self) -> float:
        """Of an interlaced video. Some camcorders write each field as a packet of its own."""
        return self.frame_rate if self.frame_rate > _FASTEST_INTERLACED else 2 * self.frame_rate

    @property
    def bits(self) -> float:
        """Those of its picture, as H.264 would need them."""
        usual = _WITHOUT_MOTION if self.codec in _FRAME_BY_FRAME else _OLDER
        return 8 * self.picture_bytes * _WORTH.get(self.codec, usual)

    def is_smaller_than(self, other: Self) -> bool:
        # A dark edge may pass for a bar in only one of two versions.
        if sorted((self.width, self.height)) == sorted((other.width, other.height)):
            is_boxed = self.inner_pixels < 0.7 * other.inner_pixels
            return is_boxed and (self.width, self.height) == (other.width, other.height)
        return self.inner_pixels < _AS_LARGE * other.inner_pixels

    def is_slower_than(self, other: Self) -> bool:
        return self.frame_rate < _AS_FAST * other.frame_rate

    def is_more_compressed_than(self, other: Self) -> bool:
        return self.bits < _AS_RICH * other.bits

    def has_each_field_of(self, interlaced: Self) -> bool:
        """Whether it has a frame for each."""
        return self.frame_rate >= 0.75 * interlaced.field_rate


@dataclass(frozen=True, slots=True)
class Outline:
    """What its packets and key frames show, which costs a small part of decoding it."""

    traits: VideoTraits
    streams: str  # a digest of the packets of picture and sound
    pace: tuple[float, ...]  # when some evenly spaced packets of each stream play
    activity: bytes  # RATE values a second, which grow with the size of the packets
    key_times: tuple[float, ...]  # the first is that of the first frame that is not blank
    key_frames: bytes
    key_colours: bytes  # for each, SIDE / 2 x SIDE / 2 x RGB


class EncodingClues(NamedTuple):
    """What a few frames of two versions say about which of them is nearer the original."""

    enlarged: bool = False  # the one with more pixels was made from the other
    padded: bool = False  # the one with more frames only repeats some
    close: bool = False  # they differ so little that neither has lost anything to be seen
    resaved: bool = False  # at one size, the one with more bits was made from the other
    deinterlaced: bool = False  # only one is interlaced, and the other seems to be made from it
    filled_in: bool = False  # and its lines show that for sure


class Video(NamedTuple):
    content: Content
    traits: VideoTraits
    assets: Assets = Assets()  # with those of its sidecars, once it is examined for a group


class VideoMatch(NamedTuple):
    """Of a version with the video that it was compared with."""

    kind: str
    score: float  # the median correlation of their frames, from 0 to 1
    start: float = 0  # where in that video the version's first frame plays
    turn: int = 0  # that makes the version stand as that video does; see media/turns.py


class VideoVerdict(NamedTuple):
    match: VideoMatch | None  # None for different videos
