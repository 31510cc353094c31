"""What choosing and judging ask about videos. Each answer is derived once, in the child process."""

from collections.abc import Sequence
from typing import Protocol, TypeAlias, TypeVar

import msgspec

from axdup.media.read_assets import VIDEO_ASSETS, add_sidecars
from axdup.media.videos import worker
from axdup.model.assets import Assets
from axdup.model.pictures import Failure
from axdup.model.video_quality import KINSHIP_DERIVATION, VIDEO_ASSETS_DERIVATION, Kinship
from axdup.model.video_rule import DAMAGE_DERIVATION, VIDEO_FINDING_DERIVATION, VideoFinding
from axdup.model.videos import Outline, VideoTraits

_KINSHIP = "axdup.media.videos.compare_encodings:kinship"
_COMPARE = "axdup.media.videos.compare_frames:compare"
_SECONDS_A_FRAME = 0.1  # to allow for comparing it, besides decoding
_KINSHIP_SECONDS = 45  # of each video, at most, with the way from the key frames

_Fact = TypeVar("_Fact")
File: TypeAlias = tuple[str, str]  # a path, and the digest that it must still have


class VideoMemory(Protocol):
    """What was derived before, by digest. `catalogue.videos.VideoStore` is one."""

    def outline(self, digest: str) -> Outline | None: ...

    def add_outline(self, digest: str, result: Outline | Failure) -> None: ...

    def derived(self, one: str, other: str, derivation: str) -> bytes | None: ...

    def add_derived(self, one: str, other: str, derivation: str, value: bytes) -> None: ...


class VideoFacts:
    def __init__(self, memory: VideoMemory) -> None:
        self._memory = memory

    def outline(self, file: File) -> Outline | Failure:
        path, digest = file
        if stored := self._memory.outline(digest):
            return stored
        self._memory.add_outline(digest, found := worker.outline(path, digest))
        return found

    def assets(self, file: File) -> Assets | Failure:
        """With its sidecars as they are now."""
        path, _ = file
        found = self._derived(Assets, VIDEO_ASSETS_DERIVATION, VIDEO_ASSETS, [file])
        return found if isinstance(found, Failure) else add_sidecars(found, path)

    def kinship(
        self, one: File, other: File, ours: VideoTraits, theirs: VideoTraits
    ) -> Kinship | Failure:
        if one[1] > other[1]:
            return self.kinship(other, one, theirs, ours)
        seconds = sum(worker.time_to_decode(t, _KINSHIP_SECONDS) for t in (ours, theirs))
        return self._derived(
            Kinship, KINSHIP_DERIVATION, _KINSHIP, [one, other], ours, theirs, seconds=seconds
        )

    def finding(
        self, version: File, keeper: File, ours: VideoTraits, theirs: VideoTraits
    ) -> VideoFinding | Failure:
        seconds = sum(
            worker.time_to_decode(traits, traits.seconds) + _SECONDS_A_FRAME * traits.frames
            for traits in (ours, theirs)
        )
        files = [version, keeper]
        found = self._derived(
            VideoFinding, VIDEO_FINDING_DERIVATION, _COMPARE, files, ours, theirs, seconds=seconds
        )
        if found in (VideoFinding.DAMAGED, VideoFinding.KEEPER_DAMAGED):
            _, digest = version if found == VideoFinding.DAMAGED else keeper
            self._memory.add_derived(digest, "", DAMAGE_DERIVATION, b"it plays with errors")
        return found

    def damage(self, file: File) -> str:
        """In words, if an earlier finding came upon any."""
        _, digest = file
        return (self._memory.derived(digest, "", DAMAGE_DERIVATION) or b"").decode()

    def _derived(
        self,
        kind: type[_Fact],
        derivation: str,
        function: str,
        files: Sequence[File],
        *arguments: object,
        seconds: float = 0,
    ) -> _Fact | Failure:
        one, other, *_ = *(digest for _, digest in files), ""
        if stored := self._memory.derived(one, other, derivation):
            return msgspec.json.decode(stored, type=kind)
        found = worker.run(function, files, *arguments, seconds=seconds)
        if not isinstance(found, Failure):
            assert isinstance(found, kind)
            self._memory.add_derived(one, other, derivation, msgspec.json.encode(found))
        return found
