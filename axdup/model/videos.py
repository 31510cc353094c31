"""What is known about a video, and about two of them.

Times are in seconds from the first frame that plays. Frames are grey, the way up that they are
shown, without any bars, and squeezed to SIDE x SIDE.
"""

from dataclasses import dataclass
from typing import NamedTuple

from axdup.model.keeper import Content

SIDE = 32
RATE = 10  # frames a second in a stretch
STRETCH_SECONDS = 2
KEY_GAP = 0.9  # seconds, within which frames still look alike; an outline has no closer key frames
PACES = 16  # packets of each stream whose times an outline has
BLANK = 2.5  # of 255: a frame whose pixels deviate by less shows nothing
SAME_STREAMS, SAME_VIDEO, PART_OF = VIDEO_KINDS = ("same-streams", "same-video", "part-of")

# As in model/pictures.py: raise a number when that code's answers change.
OUTLINE_DERIVATION = "outline-3"  # media/videos/outline.py
STRETCH_DERIVATION = f"stretch-1 {OUTLINE_DERIVATION}"  # media/videos/frames.py
VIDEO_VERDICT_DERIVATION = f"moving-1 {STRETCH_DERIVATION}"  # match/videos/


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


class Video(NamedTuple):
    content: Content
    traits: VideoTraits


class VideoMatch(NamedTuple):
    """Of a version with the video that it was compared with."""

    kind: str
    score: float  # the median correlation of their frames, from 0 to 1
    start: float = 0  # where in that video the version's first frame plays
    turn: int = 0  # that makes the version stand as that video does; see media/turns.py


class VideoVerdict(NamedTuple):
    match: VideoMatch | None  # None for different videos
