"""Files that share a name but no shot, as when a camera starts to count again."""

import os
from collections.abc import Callable, Collection, Sequence
from datetime import timedelta
from itertools import product
from typing import NamedTuple

from axdup.importing.import_planner import Members, families_of, owner_of
from axdup.model.assets import Moment
from axdup.model.companions import is_sidecar, is_xmp
from axdup.model.filetypes import is_raw, is_video
from axdup.model.paths import name_key
from axdup.model.source_files import SourceFile

_ONE_SHOT = timedelta(hours=15)  # since one of two times may be in UTC
_OF_VIDEOS = ".thm", ".srt", ".xml", ".moi"


class Header(NamedTuple):
    """What a file says of its shot."""

    taken: Moment | None = None
    links: Collection[bytes] = ()  # a Live Photo and its clip share one


def with_namesakes_apart(
    files: Sequence[SourceFile], header_of: Callable[[SourceFile], Header]
) -> list[SourceFile]:
    """Each further shot of a name gets a number, which keeps it out of the first one's family."""
    numbers: dict[SourceFile, int] = {}
    for members in families_of(files):
        is_one_item = all(file.library and file.library.item for file in members)
        if not is_one_item and sum(not is_sidecar(file.name) for file in members) > 1:
            headers = {file: header_of(file) for file in members}
            for number, family in enumerate(_Namesakes(headers).families()[1:], 1):
                numbers |= dict.fromkeys(family, number)
    return [file._replace(namesake=numbers[file]) if file in numbers else file for file in files]


class _Namesakes:
    def __init__(self, headers: dict[SourceFile, Header]) -> None:
        """The files of what is one family by its names, with the photo first."""
        self._headers = headers
        self._shots = [file for file in headers if not is_sidecar(file.name)]
        self._with_sidecars = {shot: [shot] for shot in self._shots}
        for file in headers:
            if is_sidecar(file.name):
                self._with_sidecars[self._owner(file)].append(file)

    def families(self) -> list[Members]:
        """A file with no date stays with its like, since nothing speaks against that."""
        groups: list[Members] = []
        for shot in sorted(self._shots, key=lambda shot: not self._times(shot)):
            if self._times(shot):
                related = [g for g in groups if any(self._is_akin(shot, other) for other in g)]
                related = related or [g for g in groups if _is_edit(shot, g[0])][:1]
            else:
                related = sorted(groups, key=lambda g: is_video(g[0].name) != is_video(shot.name))
                related = related[:1]
            groups = [group for group in groups if group not in related]
            groups.append([*(file for group in related for file in group), shot])
            groups.sort(key=lambda group: self._shots.index(group[0]))
        return [[file for shot in group for file in self._with_sidecars[shot]] for group in groups]

    def _times(self, shot: SourceFile) -> list[Moment]:
        """With any that a sidecar has corrected."""
        return [time for file in self._with_sidecars[shot] if (time := self._headers[file].taken)]

    def _is_akin(self, one: SourceFile, other: SourceFile) -> bool:
        if not set(self._headers[one].links).isdisjoint(self._headers[other].links):
            return True
        return any(_are_close(*pair) for pair in product(self._times(one), self._times(other)))

    def _owner(self, sidecar: SourceFile) -> SourceFile:
        """Where its name fits several, its time tells, or else its type."""
        taken, is_of_video = self._headers[sidecar].taken, sidecar.name.lower().endswith(_OF_VIDEOS)

        def fit(shot: SourceFile) -> tuple[bool, bool, bool]:
            is_close = _are_close(taken, self._headers[shot].taken)
            is_raws = is_xmp(sidecar.name) and is_raw(shot.name)
            return is_raws, is_close, is_of_video and is_video(shot.name)

        return owner_of(sidecar, sorted(self._shots, key=fit, reverse=True))


def _are_close(one: Moment | None, other: Moment | None) -> bool:
    if not (one and other):
        return False
    return abs(one.time.replace(tzinfo=None) - other.time.replace(tzinfo=None)) <= _ONE_SHOT


def _is_edit(file: SourceFile, original: SourceFile) -> bool:
    """Its name says more than the stem does, as "1-edited.jpg", and its date may be the edit's."""
    ours, theirs = (name_key(os.path.splitext(x.name)[0]) for x in (file, original))
    return ours != theirs and is_video(file.name) == is_video(original.name)
