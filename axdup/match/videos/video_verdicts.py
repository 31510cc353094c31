"""Verdicts on pairs of videos, each reached only once."""

from functools import lru_cache, partial

import numpy as np

from axdup.catalogue.video_store import VideoStore
from axdup.match.steps import Notes
from axdup.match.videos.footage import Footage, Undecoded
from axdup.match.videos.verify import compare
from axdup.media.turns import undoing
from axdup.model.keeper import Content
from axdup.model.video_rule import is_shown_alike
from axdup.model.videos import PACES, PART_OF, SAME_STREAMS, Outline, VideoMatch, VideoVerdict

_HELD = 64  # outlines
# Containers round times in their own ways, and disagree on the silence before the sound.
_PICTURE_SHIFT, _SOUND_SHIFT = 0.012, 0.1  # seconds
_END_SHIFT = 0.25  # an MTS file does not say how long its last frame lasts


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
