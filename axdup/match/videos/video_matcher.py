"""Versions of a video: remuxed, encoded again, or trimmed."""

from collections.abc import Iterable, Sequence
from functools import lru_cache, partial

import numpy as np

from axdup.catalogue.video_store import VideoStore
from axdup.fs import progress
from axdup.match.steps import Matcher, Runner
from axdup.match.versions import Leads, Notes, Verify
from axdup.match.videos.best_video import VideoKeepers, longest_first
from axdup.match.videos.candidates import leads_of_equal_length, leads_of_parts
from axdup.match.videos.verify import Footage, Undecoded, compare
from axdup.media.turns import undoing
from axdup.media.videos import video_calls
from axdup.model.filetypes import is_video
from axdup.model.keeper import Content
from axdup.model.pictures import Failure
from axdup.model.video_rule import is_shown_alike
from axdup.model.videos import (
    PACES,
    PART_OF,
    SAME_STREAMS,
    Outline,
    Video,
    VideoMatch,
    VideoVerdict,
)

_SEARCHES = (leads_of_equal_length, leads_of_parts)  # one for each round

_HELD = 64  # outlines
# Containers round times in their own ways, and disagree on the silence before the sound.
_PICTURE_SHIFT, _SOUND_SHIFT = 0.012, 0.1  # seconds
_END_SHIFT = 0.25  # an MTS file does not say how long its last frame lasts


class VideoMatcher(Matcher[Video, VideoStore]):
    UNIT = " videos"
    FINGERPRINTING = "Outlining"
    BATCH = 4

    def store(self) -> VideoStore:
        return VideoStore(self.workdir)

    def is_wanted(self, path: str) -> bool:
        return is_video(path)

    def lacking(self, store: VideoStore, contents: Sequence[Content]) -> list[Content]:
        untried = store.untried([content.digest for content in contents])
        return [content for content in contents if content.digest in untried]

    def fingerprint(self, store: VideoStore, content: Content) -> Failure | None:
        result = video_calls.outline(*content.file)
        store.add_outline(content.digest, result)
        return result if isinstance(result, Failure) else None

    def ranked(self, store: VideoStore, contents: Iterable[Content]) -> list[Video]:
        known = ((content, store.traits(content.digest)) for content in contents)
        return longest_first(Video(content, traits) for content, traits in known if traits)

    def propose(
        self, store: VideoStore, items: Sequence[Video], turn: int, runner: Runner
    ) -> Leads:
        progress.stage("Searching", unit="")
        return _SEARCHES[turn](store.outlines(video.content.digest for video in items))

    def verifier(self, store: VideoStore, notes: Notes) -> Verify:
        return VideoVerifier(store, notes).verify

    def keepers(self, store: VideoStore, notes: Notes) -> VideoKeepers:
        return VideoKeepers(store, self.chooser, VideoVerifier(store, notes).verify, notes)


class VideoVerifier:
    def __init__(self, store: VideoStore, notes: Notes) -> None:
        self._store, self._notes = store, notes
        self._footage = lru_cache(_HELD)(partial(Footage, store=store))

    def verify(self, whole: Content, version: Content) -> VideoMatch | None:
        ours, theirs = self._footage(whole), self._footage(version)
        if ours.traits.damage:
            return None
        if _play_alike(ours.outline, theirs.outline):
            return VideoMatch(SAME_STREAMS, 1.0)
        if (ours.traits.seconds, whole.digest) > (theirs.traits.seconds, version.digest):
            return self._verdict(ours, theirs)
        match = self._verdict(theirs, ours)
        if match is None or match.kind == PART_OF:
            return None
        return match._replace(start=-match.start or 0, turn=undoing(match.turn))

    def _verdict(self, longer: Footage, shorter: Footage) -> VideoMatch | None:
        digests = longer.content.digest, shorter.content.digest
        if stored := self._store.verdict(*digests):
            return stored.match
        self._notes.verified += 1
        try:
            match = compare(longer, shorter)
        except Undecoded as error:
            match = None
            self._notes.skip(error.content, error.failure)
            if not error.failure.lasting:
                return None
        self._store.add_verdict(*digests, VideoVerdict(match))
        return match


def _play_alike(one: Outline, other: Outline) -> bool:
    """The same packets may be slowed down, turned, stretched, recoloured or trimmed."""
    ours, theirs = one.traits, other.traits
    if one.streams != other.streams or ours.damage or theirs.damage:
        return False
    if not is_shown_alike(ours, theirs):
        return False
    if ours.frames != theirs.frames or abs(ours.seconds - theirs.seconds) > _END_SHIFT:
        return False
    shifts = np.abs(np.subtract(one.pace, other.pace))
    return bool((shifts[:PACES] <= _PICTURE_SHIFT).all() and (shifts <= _SOUND_SHIFT).all())
