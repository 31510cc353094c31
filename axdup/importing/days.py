"""When the files of an import were taken. Only their headers are read, and only when asked for."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import date
from typing import IO

from axdup.comparing.library_tags import is_correction
from axdup.fs.errors import Refused
from axdup.fs.opened import Opened
from axdup.importing.capture_day import family_day
from axdup.importing.folder_dates import folder_period
from axdup.importing.namesakes import Header
from axdup.media.metadata.capture_time import capture_time, live_photo_links
from axdup.model.assets import Moment
from axdup.model.companions import is_sidecar, may_have_tags
from axdup.model.source_files import SourceFile

_LONGEST_CLIP = 2**24  # bytes of a Live Photo. To go back further in a pack is to unpack it again


class Days:
    def __init__(self) -> None:
        self.in_libraries: Mapping[str, Moment] = {}  # the dates that they give, by path
        self._moments: dict[str, Moment | None] = {}
        self._links: dict[str, tuple[bytes, ...]] = {}

    def look(self, path: str, file: IO[bytes]) -> None:
        """A pack's members are looked at in the one pass over it."""
        if _may_be_dated(path):
            self._look_for_time(path, file)
            self._links[path] = live_photo_links(file) if file.tell() < _LONGEST_CLIP else ()

    def _look_for_time(self, path: str, file: IO[bytes]) -> None:
        self._moments[path] = capture_time(file, os.path.basename(path))

    def header(self, file: SourceFile) -> Header:
        if file.path not in self._links:
            _open_for(self.look, file)
        return Header(self._moments.get(file.path), self._links.get(file.path, ()))

    def of(self, members: Sequence[SourceFile]) -> date | None:
        """The day of a family, which may come with its copies from other folders."""
        for file in members:
            if file.path not in self._moments:
                _open_for(self._look_for_time, file)
        for file in members if self.in_libraries else ():
            stated, recorded = self.in_libraries.get(file.path), self._moments.get(file.path)
            if stated and is_correction(stated, recorded):
                return family_day([(file.name, stated)])
            if stated and stated.is_local and recorded and not recorded.is_local:
                return stated.time.date()  # a video knows only UTC
        periods = [period for period in map(folder_period, members) if period]
        period = max(periods, key=lambda period: bool(period.day), default=None)
        day = family_day(((file.name, self._moments.get(file.path)) for file in members), period)
        return day or (period.start if period and period.day else None)


def _open_for(look: Callable[[str, IO[bytes]], None], file: SourceFile) -> None:
    if not file.packed and _may_be_dated(file.path):
        # If it cannot be read, its copy will fail too, and say why.
        with (
            suppress(Refused, OSError),
            Opened(file.path) as opened,
            open(opened.descriptor, "rb", closefd=False) as stream,
        ):
            look(file.path, stream)


def _may_be_dated(path: str) -> bool:
    name = os.path.basename(path)
    return not is_sidecar(name) or may_have_tags(name) or name.lower().endswith(".thm")
