"""Decode videos in a child process, so that a crash, a hang or a greedy file costs one file only.

Each function is for a file that must still have this digest.
"""

import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from axdup.media.worker import Decoder
from axdup.model.pictures import Failure, Preview
from axdup.model.videos import STRETCH_SECONDS, Outline, VideoTraits

CHILD = "axdup.media.videos.child"

# The time allowed grows with the work, at rates that a slow disk and a busy machine still reach.
_SECONDS = 120
_BYTES_A_SECOND = 2e6
_PIXELS_A_SECOND = 2e7
_LEAD_IN = 20  # seconds of video from a key frame to the frame that is wanted
_MAX_SECONDS = 24 * 3600


class Request(NamedTuple):
    function: str
    files: list[tuple[bytes, str]]  # each path, with its digest
    arguments: tuple[object, ...]
    seconds: int


def outline(path: str, digest: str) -> Outline | Failure:
    answer = run("axdup.media.videos.outline:outline", [(path, digest)])
    assert isinstance(answer, (Outline, Failure))
    return answer


def stretches(
    path: str, digest: str, traits: VideoTraits, first: int, count: int
) -> list[bytes] | Failure:
    function = "axdup.media.videos.frames:stretches"
    seconds = time_to_decode(traits, _LEAD_IN + count * STRETCH_SECONDS)
    answer = run(function, [(path, digest)], traits, first, count, seconds=seconds)
    assert isinstance(answer, (list, Failure))
    return answer


def stills(
    path: str, digest: str, traits: VideoTraits, times: Sequence[float], size: tuple[int, int]
) -> list[bytes] | Failure:
    function = "axdup.media.videos.frames:stills"
    seconds = len(times) * time_to_decode(traits, _LEAD_IN)
    answer = run(function, [(path, digest)], traits, times, size, seconds=seconds)
    assert isinstance(answer, (list, Failure))
    return answer


def preview(path: str, digest: str, side: int, times: Sequence[float]) -> Preview | Failure:
    answer = run("axdup.media.videos.video_preview:preview", [(path, digest)], side, times)
    assert isinstance(answer, (Preview, Failure))
    return answer


def time_to_decode(traits: VideoTraits, seconds: float) -> float:
    """What to allow for so many seconds of this video."""
    share = seconds / traits.seconds if seconds < traits.seconds else 1
    return share * traits.frames * traits.width * traits.height / _PIXELS_A_SECOND


def run(
    function: str, files: Sequence[tuple[str, str]], *arguments: object, seconds: float = 0
) -> object:
    """Gives `function(*open files, *arguments)`, or a Failure.

    The function is named as "module:name", so that only the child imports it. `files` are paths
    with their digests. `seconds` are allowed on top of the time to read them.
    """
    seconds += _SECONDS
    for path, _ in files:
        with suppress(OSError):  # the child says why
            seconds += os.lstat(path).st_size / _BYTES_A_SECOND
    paths = [(os.fsencode(path), digest) for path, digest in files]
    request = Request(function, paths, arguments, round(min(seconds, _MAX_SECONDS)))
    return _ours.decoder.ask(request, request.seconds)


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.decoder = Decoder(CHILD)


_ours = _PerThread()
