"""What a scan looked at. Of anything else it cannot say that it is absent."""

import os
from collections.abc import Iterable
from functools import cache

from axdup.model.filters import Filter
from axdup.model.paths import with_parents
from axdup.model.settings import Settings
from axdup.model.videos import VIDEO_KINDS


class Coverage:
    def __init__(self, settings: Settings, unseen: Iterable[str] = ()) -> None:
        """`unseen` are folders that the scan wanted, but did not get to see."""
        self._similar, self._videos = settings.similar, settings.videos
        self._min_size = settings.min_size
        self._filter = Filter(settings)
        self._unseen = set(unseen)
        self._covers_folder = cache(self._saw_folder)

    def looked_for(self, kind: str) -> bool:
        """For a kind of version."""
        return self._videos if kind in VIDEO_KINDS else self._similar

    def covers(self, path: str, size: int) -> bool:
        folder, name = os.path.split(path)
        return (
            size >= self._min_size
            and self._covers_folder(folder)
            and bool(self._filter.wanted_files(path.removesuffix(name), [name]))
        )

    def _saw_folder(self, folder: str) -> bool:
        return self._filter.reaches_folder(folder) and self._unseen.isdisjoint(with_parents(folder))
