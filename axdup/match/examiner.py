"""What choosing and judging ask about pictures and videos. Each answer is derived once."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import msgspec

from axdup.catalogue.picture_store import PictureStore
from axdup.catalogue.video_store import VideoStore
from axdup.media.pictures import picture_calls
from axdup.media.read_assets import add_sidecars
from axdup.media.videos import video_calls
from axdup.media.worker import File
from axdup.model.assets import Assets
from axdup.model.pictures import Failure
from axdup.model.video_rule import DAMAGE_DERIVATION, VIDEO_FINDING_DERIVATION, VideoFinding
from axdup.model.videos import (
    ENCODING_DERIVATION,
    VIDEO_ASSETS_DERIVATION,
    EncodingClues,
    Outline,
    VideoTraits,
)

_Answer = TypeVar("_Answer")


def examined_assets(store: PictureStore, path: str, digest: str) -> Assets | Failure:
    """With its sidecars as they are now. The first call for a content decodes all of it.

    So ask only about a picture that has a version. `store.assets` has what the first read showed.
    """
    found: Assets | Failure | None = store.assets(digest)
    if not (isinstance(found, Assets) and found.condition.examined):
        found = picture_calls.assets(path, digest)
        if isinstance(found, Failure):
            return found
        store.add_assets(digest, found)
    return add_sidecars(found, path)


class VideoExaminer:
    def __init__(self, store: VideoStore) -> None:
        self._store = store

    def outline(self, file: File) -> Outline | Failure:
        path, digest = file
        if stored := self._store.outline(digest):
            return stored
        self._store.add_outline(digest, found := video_calls.outline(path, digest))
        return found

    def assets(self, file: File) -> Assets | Failure:
        """With its sidecars as they are now."""
        path, _ = file
        found = self._once(
            Assets, VIDEO_ASSETS_DERIVATION, [file], partial(video_calls.assets, *file)
        )
        return found if isinstance(found, Failure) else add_sidecars(found, path)

    def clues(
        self, one: File, other: File, ours: VideoTraits, theirs: VideoTraits
    ) -> EncodingClues | Failure:
        if one[1] > other[1]:
            return self.clues(other, one, theirs, ours)
        derive = partial(video_calls.compare_encodings, [one, other], [ours, theirs])
        return self._once(EncodingClues, ENCODING_DERIVATION, [one, other], derive)

    def finding(
        self, version: File, keeper: File, ours: VideoTraits, theirs: VideoTraits
    ) -> VideoFinding | Failure:
        derive = partial(video_calls.compare, [version, keeper], [ours, theirs])
        found = self._once(VideoFinding, VIDEO_FINDING_DERIVATION, [version, keeper], derive)
        if found in (VideoFinding.DAMAGED, VideoFinding.KEEPER_DAMAGED):
            _, digest = version if found == VideoFinding.DAMAGED else keeper
            self._store.add_derived(digest, "", DAMAGE_DERIVATION, b"it plays with errors")
        return found

    def damage(self, file: File) -> str:
        """In words, if an earlier finding came upon any."""
        _, digest = file
        return (self._store.derived(digest, "", DAMAGE_DERIVATION) or b"").decode()

    def _once(
        self,
        kind: type[_Answer],
        derivation: str,
        files: Sequence[File],
        derive: Callable[[], _Answer | Failure],
    ) -> _Answer | Failure:
        one, other, *_ = *(digest for _, digest in files), ""
        if stored := self._store.derived(one, other, derivation):
            return msgspec.json.decode(stored, type=kind)
        if not isinstance(found := derive(), Failure):
            self._store.add_derived(one, other, derivation, msgspec.json.encode(found))
        return found
