"""A frame of a burst, and what is asked about frames. Each answer is derived once."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache

import numpy as np

from axdup.catalogue.picture_store import PictureStore
from axdup.match.bursts.align_frames import Warp, align, pattern_of
from axdup.match.versions import Notes
from axdup.media.pictures import picture_calls
from axdup.media.pictures.descriptors import Floats, grey_of
from axdup.model.assets import Capture
from axdup.model.bursts import DetailMap, FrameOverlap
from axdup.model.pictures import Failure, Fingerprint, Picture

_HELD = 256  # fingerprints in memory


@dataclass
class Frame:
    number: int  # among the pictures, of which the likeliest original is first
    picture: Picture  # with those of its content's assets that bear on bursts
    time: datetime  # by the camera's clock
    versions: list["Frame"] = field(default_factory=list)  # that kept its camera and time
    warp: Warp = field(default_factory=lambda: np.eye(3))  # from the first of its burst

    @property
    def digest(self) -> str:
        return self.picture.content.digest

    @property
    def capture(self) -> Capture:
        return self.picture.assets.capture

    def seconds_after(self, other: "Frame") -> float:
        return (self.time - other.time).total_seconds()


class FrameExaminer:
    def __init__(self, store: PictureStore, notes: Notes) -> None:
        self._store, self._notes = store, notes
        self.grey = lru_cache(_HELD)(lambda digest: grey_of(store.fingerprint(digest)))
        self.pattern = lru_cache(_HELD)(lambda digest: pattern_of(self.grey(digest)))

    def likeness(self, one: str, other: str) -> float:
        """The correlation of two pictures as they lie, which is quick."""
        a: Floats = self.pattern(one).ravel()
        b: Floats = self.pattern(other).ravel()
        return float(a @ b / np.sqrt((a @ a) * (b @ b) + 1e-6))

    def overlap(self, one: Frame, other: Frame) -> FrameOverlap:
        if (found := self._store.overlap(one.digest, other.digest)) is None:
            found = align(self.pattern(one.digest), self.pattern(other.digest))
            self._store.add_overlap(one.digest, other.digest, found)
        return found

    def overlap_of_equals(self, one: Frame, other: Frame) -> FrameOverlap:
        """An embedded thumbnail may lie a little off its picture, which would pass for shake."""
        if self.has_sketch(one) != self.has_sketch(other):
            a, b = self._decoded(one), self._decoded(other)
            if a and b:
                return align(pattern_of(grey_of(a)), pattern_of(grey_of(b)))
        return self.overlap(one, other)

    def has_sketch(self, frame: Frame) -> bool:
        return self._store.sketch(frame.digest) is not None

    def _decoded(self, frame: Frame) -> Fingerprint | None:
        if not self._store.decoded(frame.digest):
            self._store.add(frame.digest, picture_calls.fingerprint(*frame.picture.content.file))
        return self._store.decoded(frame.digest)

    def detail(self, frame: Frame) -> DetailMap | Failure:
        """The first call for a content decodes it."""
        if stored := self._store.detail(frame.digest):
            return stored
        found = picture_calls.detail_map(*frame.picture.content.file)
        if isinstance(found, Failure):
            self._notes.skip(frame.picture.content, found)
        else:
            self._store.add_detail(frame.digest, found)
        return found
