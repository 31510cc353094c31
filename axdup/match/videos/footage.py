"""A video's frames, decoded when they are first asked for."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from axdup.catalogue.video_store import VideoStore
from axdup.match.videos.compare_stills import Stills
from axdup.match.videos.keys import Keys
from axdup.match.videos.motion import Frames
from axdup.media.videos import video_calls
from axdup.model.keeper import Content
from axdup.model.pictures import Failure
from axdup.model.videos import RATE, SIDE, STRETCH_SECONDS

_LENGTH = STRETCH_SECONDS * RATE


class Undecoded(Exception):
    def __init__(self, content: Content, failure: Failure) -> None:
        self.content, self.failure = content, failure


class Footage:
    """Of a video that has an outline. Raises Undecoded."""

    def __init__(self, content: Content, store: VideoStore) -> None:
        outline = store.outline(content.digest)
        assert outline
        self.content, self.outline, self.traits = content, outline, outline.traits
        self._store, self._file = store, (content.copy.path, content.digest)

    @cached_property
    def keys(self) -> Keys:
        return Keys(self.outline)

    def frames(self, start: int, stop: int) -> Frames:
        """The small frames of those of these steps that it has."""
        start, stop = max(0, start), min(stop, self.traits.steps)
        numbers = range(start // _LENGTH, -(-stop // _LENGTH))
        found = self._store.stretches(self.content.digest, numbers.start, len(numbers))
        if missing := [number for number in numbers if number not in found]:
            first, count = missing[0], missing[-1] + 1 - missing[0]
            decoded = self._checked(video_calls.stretches(*self._file, self.traits, first, count))
            self._store.add_stretches(self.content.digest, first, decoded)
            found.update(enumerate(decoded, first))
        frames = _as_frames([found[number] for number in numbers], (SIDE, SIDE))
        return frames[start % _LENGTH :][: max(0, stop - start)].astype(np.float32)

    def stills(self, times: Sequence[float], size: tuple[int, int]) -> Stills:
        times = [max(0.0, float(time)) for time in times]
        return _as_frames(
            self._checked(video_calls.stills(*self._file, self.traits, times, size)), size
        )

    def _checked(self, answer: list[bytes] | Failure) -> list[bytes]:
        if isinstance(answer, Failure):
            raise Undecoded(self.content, answer)
        return answer


def _as_frames(parts: list[bytes], size: tuple[int, int]) -> Stills:
    width, height = size
    return np.frombuffer(b"".join(parts), np.uint8).reshape(-1, height, width)
