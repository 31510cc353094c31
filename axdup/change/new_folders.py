"""The folders that copies are written to, and those of them that are made for it."""

import errno
import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from axdup.change.file_writes import remove_empty
from axdup.fs.errors import Refused
from axdup.fs.opened import status_at
from axdup.fs.volumes import Volumes
from axdup.model.journal import ImportIntent, Intent
from axdup.model.paths import is_within, with_parents


class Place(NamedTuple):
    """A folder, as it was before the import."""

    volume: str
    new_folder: str | None  # the topmost that it lacked
    existing: str  # itself, or its nearest parent that was there
    device: int


class Places:
    def __init__(self, volumes: Volumes) -> None:
        self._volumes = volumes
        self._places: dict[str, Place] = {}

    def of(self, path: str) -> Place:
        folder = os.path.dirname(path)
        if folder not in self._places:
            new_folder, existing = None, folder
            while not (status := status_at(existing)):
                new_folder, existing = existing, os.path.dirname(existing)
            volume = self._volumes.holding(path)
            self._places[folder] = Place(volume, new_folder, existing, status.st_dev)
        return self._places[folder]

    def require_plugged_in(self, folder: str) -> None:
        """Or the import would go on in the empty mount point."""
        place = self._places[folder]
        status = status_at(place.existing)
        if not status or status.st_dev != place.device:
            raise Refused("The archive's folder is no longer where it was")


def changed_by(intent: ImportIntent) -> Iterator[str]:
    """Its own folder, and the parent of each new one."""
    yield os.path.dirname(intent.path)
    yield from map(os.path.dirname, _made_for(intent))


def tidy(intents: Iterable[Intent]) -> bool:
    """Remove the folders that were made for these, if empty. False if the disk failed at that."""
    imports = (intent for intent in intents if isinstance(intent, ImportIntent))
    errors = remove_empty({path for intent in imports for path in _made_for(intent)})
    return errors.isdisjoint((errno.EIO, errno.EROFS))


def _made_for(intent: ImportIntent) -> list[str]:
    if not (top := intent.new_folder):
        return []
    return [path for path in with_parents(os.path.dirname(intent.path)) if is_within(path, top)]
