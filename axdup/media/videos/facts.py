"""What choosing and judging ask about videos. Each answer is derived once, in the child process."""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeAlias, TypeVar

import msgspec

from axdup.media.assets import add_sidecars
from axdup.media.videos import worker
from axdup.media.videos.assets import assets
from axdup.media.videos.kinship import kinship
from axdup.model.assets import Assets
from axdup.model.best_video import KINSHIP_DERIVATION, VIDEO_ASSETS_DERIVATION, Kinship
from axdup.model.pictures import Failure
from axdup.model.videos import Outline, VideoTraits

_Fact = TypeVar("_Fact")
File: TypeAlias = tuple[str, str]  # a path, and the digest that it must still have


class VideoMemory(Protocol):
    """What was derived before, by digest. `catalogue.videos.VideoStore` is one."""

    def outline(self, digest: str) -> Outline | None: ...

    def add_outline(self, digest: str, outline: Outline | Failure, /) -> None: ...

    def derived(self, one: str, other: str, derivation: str, /) -> bytes | None: ...

    def add_derived(self, one: str, other: str, derivation: str, data: bytes, /) -> None: ...


class VideoFacts:
    def __init__(self, memory: VideoMemory) -> None:
        self._memory = memory

    def assets(self, file: File) -> Assets | Failure:
        """With its sidecars as they are now."""
        path, _ = file
        found = self._derived(
            [file], VIDEO_ASSETS_DERIVATION, Assets, lambda: worker.run(assets, [file])
        )
        return found if isinstance(found, Failure) else add_sidecars(found, path)

    def kinship(
        self, one: File, other: File, ours: VideoTraits, theirs: VideoTraits
    ) -> Kinship | Failure:
        if one[1] > other[1]:
            return self.kinship(other, one, theirs, ours)
        files = [one, other]
        return self._derived(
            files, KINSHIP_DERIVATION, Kinship, lambda: worker.run(kinship, files, ours, theirs)
        )

    def _derived(
        self,
        files: Sequence[File],
        derivation: str,
        kind: type[_Fact],
        derive: Callable[[], _Fact | Failure],
    ) -> _Fact | Failure:
        one, other, *_ = *(digest for _, digest in files), ""
        if stored := self._memory.derived(one, other, derivation):
            return msgspec.json.decode(stored, type=kind)
        found = derive()
        if not isinstance(found, Failure):
            self._memory.add_derived(one, other, derivation, msgspec.json.encode(found))
        return found
