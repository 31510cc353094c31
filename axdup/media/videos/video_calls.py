"""The calls to the child that decodes videos, and the time that each is allowed."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import TypeVar

from axdup.media.worker import File, this_thread
from axdup.model.assets import Assets
from axdup.model.extras import advice, is_installed
from axdup.model.pictures import Failure, Preview
from axdup.model.video_rule import VideoFinding
from axdup.model.videos import STRETCH_SECONDS, EncodingClues, Outline, VideoTraits

# The time allowed grows with the work, at rates that a slow disk and a busy machine still reach.
_SECONDS = 120
_BYTES_A_SECOND = 2e6
_PIXELS_A_SECOND = 2e7
_SECONDS_A_FRAME = 0.1  # for comparing it, besides decoding
_LEAD_IN = 20  # seconds of video from a key frame to the frame that is wanted
_SAMPLED_SECONDS = 45  # of each video, at most, with the way from the key frames
_MAX_SECONDS = 24 * 3600

_Result = TypeVar("_Result")


def outline(path: str, digest: str) -> Outline | Failure:
    return call(Outline, "axdup.media.videos.outline:outline", [(path, digest)])


def assets(path: str, digest: str) -> Assets | Failure:
    """Those of the content alone."""
    return call(Assets, "axdup.media.videos.video_assets:assets", [(path, digest)])


def preview(path: str, digest: str, side: int, times: Sequence[float]) -> Preview | Failure:
    return call(Preview, "axdup.media.videos.frames:preview", [(path, digest)], side, times)


def stretches(
    path: str, digest: str, traits: VideoTraits, first: int, count: int
) -> list[bytes] | Failure:
    function = "axdup.media.videos.frames:stretches"
    seconds = time_to_decode(traits, _LEAD_IN + count * STRETCH_SECONDS)
    return call(list, function, [(path, digest)], traits, first, count, seconds=seconds)


def stills(
    path: str, digest: str, traits: VideoTraits, times: Sequence[float], size: tuple[int, int]
) -> list[bytes] | Failure:
    function = "axdup.media.videos.frames:stills"
    seconds = len(times) * time_to_decode(traits, _LEAD_IN)
    return call(list, function, [(path, digest)], traits, times, size, seconds=seconds)


def compare_encodings(
    files: Sequence[File], traits: Sequence[VideoTraits]
) -> EncodingClues | Failure:
    function = "axdup.media.videos.compare_encodings:compare_encodings"
    seconds = sum(time_to_decode(one, _SAMPLED_SECONDS) for one in traits)
    return call(EncodingClues, function, files, *traits, seconds=seconds)


def compare(files: Sequence[File], traits: Sequence[VideoTraits]) -> VideoFinding | Failure:
    """The version comes first, and then its keeper."""
    function = "axdup.media.videos.compare_frames:compare"
    seconds = sum(time_to_decode(t, t.seconds) + _SECONDS_A_FRAME * t.frames for t in traits)
    return call(VideoFinding, function, files, *traits, seconds=seconds)


def time_to_decode(traits: VideoTraits, seconds: float) -> float:
    """What to allow for so many seconds of this video."""
    share = seconds / traits.seconds if seconds < traits.seconds else 1
    return share * traits.frames * traits.width * traits.height / _PIXELS_A_SECOND


def call(
    returns: type[_Result],
    function: str,
    files: Sequence[File],
    *arguments: object,
    seconds: float = 0,
) -> _Result | Failure:
    """`seconds` are allowed on top of the time to read the files."""
    if not is_installed("video"):
        return Failure(f"A video {advice('video')}", lasting=False)
    seconds += _SECONDS
    for path, _ in files:
        with suppress(OSError):  # the child says why
            seconds += os.lstat(path).st_size / _BYTES_A_SECOND
    seconds = round(min(seconds, _MAX_SECONDS))
    return this_thread.videos.call(returns, function, files, *arguments, seconds=seconds)
