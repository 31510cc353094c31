"""Bring an import's files into the archive, in batches that share their waits for the disk.

Files are read in their sources' order, so a family may span batches. Its members wait under their
temporary names until the last has been verified.
"""

import errno
import functools
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack

from axdup.change import file_writes
from axdup.change.batching import batches
from axdup.change.compare_with_keeper import require_real_folder
from axdup.change.journal import Journal
from axdup.change.privacy import ImportPrivacy
from axdup.fs.atomic import sync_folder
from axdup.fs.errors import Refused, explain
from axdup.fs.volumes import Volumes
from axdup.importing import new_folders
from axdup.importing.import_operation import Import
from axdup.importing.import_plan import Family
from axdup.importing.read_sources import Sources, prefetch, reading_order
from axdup.model.journal import Intent, Verified
from axdup.model.report import Skipped

_FULL = (errno.ENOSPC, errno.EDQUOT)
_READ_AHEAD = 4  # files


class Arrivals:
    def __init__(
        self, log: Journal, families: Sequence[Family], advance: Callable[[int], None]
    ) -> None:
        self.done: list[Import] = []
        self.skipped: list[Skipped] = []
        self.in_doubt = False  # whether a copy that failed may have left a file all the same
        self._log = log
        self._families = [
            [Import(arrival, number, advance) for arrival in family]
            for number, family in enumerate(families)
        ]
        self._begun: dict[int, list[Import]] = {}  # in the journal but not done, by family
        self._failed: set[int] = set()
        self._disk_full: str | None = None  # in the system's words
        self._places = new_folders.Places(Volumes())
        self._privacy = ImportPrivacy()

    def run(self) -> None:
        imports = [item for family in self._families for item in family]
        # Before any folder is made, so that each import knows which of its folders are new.
        self._for_each(imports, lambda item: self._places.of(item.arrival.to))
        self._for_each(imports, lambda item: self._privacy.add(item.arrival))
        imports.sort(key=lambda item: reading_order(item.arrival.source.packed))
        try:
            with Sources() as sources:
                for batch in batches(imports, lambda item: (1, item.size)):
                    self._record(batch)
                    self._write(batch, sources)
                    self._verify(batch)
                    self._name(batch)
                    self._roll_back([number for number in self._begun if number in self._failed])
                    for item in batch:
                        item.finish_progress()
        finally:
            self._roll_back(list(self._begun))
            if not new_folders.tidy(self._log.taken_back):
                self.in_doubt = True

    def _record(self, batch: list[Import]) -> None:
        @functools.cache
        def check_folder(folder: str) -> None:
            require_real_folder(folder)
            self._places.require_plugged_in(folder)

        def check(item: Import) -> None:
            self._require_room()
            check_folder(os.path.dirname(item.arrival.to))
            place = self._places.of(item.arrival.to)
            item.check(place.volume, place.new_folder)

        checked = self._for_each(batch, check)
        if checked:
            self._log.add([item.intent for item in checked], [])
        for item in checked:
            self._begun.setdefault(item.family, []).append(item)

    def _write(self, batch: list[Import], sources: Sources) -> None:
        upcoming = iter(batch[_READ_AHEAD:])

        @functools.cache
        def make_folder(folder: str) -> None:
            self._places.require_plugged_in(folder)
            file_writes.make_folders(folder, self._privacy.folder_mode, synced=False)

        def write(item: Import) -> None:
            self._require_room()
            if (later := next(upcoming, None)) and not later.arrival.xmp:
                prefetch(later.arrival.source)
            make_folder(os.path.dirname(item.intent.path))
            item.write(sources, open_files, self._privacy.file_mask(item.arrival))

        with ExitStack() as open_files:
            self._for_each(batch, write)
            self._for_each(batch, Import.sync)

    def _verify(self, batch: list[Import]) -> None:
        verified = self._for_each(batch, Import.verify)
        if verified:
            self._log.add_digests(
                [Verified(item.intent.temporary, item.digest) for item in verified]
            )

    def _name(self, batch: list[Import]) -> None:
        """The photo is named first, so that a kill leaves no sidecar without it."""
        families = (self._families[number] for number in dict.fromkeys(x.family for x in batch))
        whole = [family for family in families if all(item.is_verified for item in family)]
        named = self._for_each([item for family in whole for item in family], Import.name)
        sync_once = functools.cache(sync_folder)

        def sync_folders(item: Import) -> None:
            for folder in new_folders.changed_by(item.intent):
                sync_once(folder)

        for item in self._for_each(named, sync_folders):
            self._begun.pop(item.family, None)
            self.done.append(item)

    def _for_each(self, imports: list[Import], step: Callable[[Import], object]) -> list[Import]:
        """Returns those whose families have come through every step so far."""
        for item in imports:
            if item.family not in self._failed:
                try:
                    step(item)
                except (Refused, OSError) as error:
                    self._fail(item.family, error)
        return [item for item in imports if item.family not in self._failed]

    def _require_room(self) -> None:
        """Or each further file would fill the disk again."""
        if self._disk_full:
            raise Refused(self._disk_full)

    def _fail(self, family: int, error: Refused | OSError) -> None:
        self._failed.add(family)
        why = explain(error)
        if isinstance(error, OSError) and error.errno in _FULL:
            self._disk_full = why
        paths = dict.fromkeys(item.arrival.source.path for item in self._families[family])
        if len(paths) > 1:
            why += " (it, or a companion)"
        self.skipped += [Skipped(path, why) for path in paths]

    def _roll_back(self, families: Iterable[int]) -> None:
        not_done: list[Intent] = []
        for family in families:
            for item in reversed(self._begun.pop(family)):
                try:
                    self._places.require_plugged_in(os.path.dirname(item.intent.path))
                    item.roll_back()
                except (Refused, OSError):
                    self.in_doubt = True
                else:
                    not_done.append(item.intent)
        self._log.take_back(not_done)
