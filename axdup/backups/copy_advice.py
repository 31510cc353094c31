"""The commands that would give enough copies to what has too few.

Copies flow from an archive to its backups and never back, so no advice undoes a deletion.
"""

import os
from collections.abc import Iterator

import numpy as np

from axdup.backups.backup_advice import ANOTHER_DISK, backup_command
from axdup.backups.count_copies import Count, Place
from axdup.catalogue.memory_store import MemoryStore
from axdup.display import command_line, counted, quote
from axdup.model.drives import Drive
from axdup.model.files import Mask
from axdup.model.paths import is_within

_MIRRORED = 4 / 5  # of a drive's files, for it to be taken for a backup that was made by hand


class CopyAdvice:
    def __init__(self, count: Count, wanted: int, memory: MemoryStore) -> None:
        self.commands: list[tuple[str, ...]] = []
        self.advice: list[str] = []
        self._count, self._census, self._wanted, self._memory = count, count.census, wanted, memory
        self._asked = count.census.contents_of(count.files)
        # These follow the commands, as if each had been run.
        self._copies = count.copies.copy()
        self._on_disk = {drive.disk: count.on_disk(drive.disk) for drive in count.drives}
        self._on_drive = {drive.id: count.on_drives([drive]) for drive in count.drives}
        self._archive_of = {x.backup.identity: x.archive.identity for x in memory.pairs()}
        self._needed: set[Place] = set()

        self._repair(self._asked & (count.copies > 0))
        for place in count.places.values():
            if not place.drive:
                self._import(place)
        for drive in self._sources():
            self._back_up(drive)
        self._advise()

    def _short(self) -> Mask:
        short: Mask = self._asked & (self._copies < self._wanted)
        return short

    def _sources(self) -> Iterator[Drive]:
        """The drives that are no backups: first those that have one, and then the oldest."""
        archives = set(self._archive_of.values())
        for drive in sorted(self._count.drives, key=lambda x: (x.identity not in archives, x.id)):
            if drive.identity not in self._archive_of:
                yield drive

    def _gain(self, drive: Drive, contents: Mask) -> None:
        self._copies += contents & ~self._on_disk[drive.disk]
        self._on_disk[drive.disk] |= contents
        self._needed.add(self._count.places[drive.id])

    def _repair(self, mendable: Mask) -> None:
        """A backup leaves a damaged file as it is."""
        census = self._census
        for drive in self._count.drives:
            contents = mendable & census.contents_of(census.damaged & (census.drive == drive.id))
            if contents.any():
                self.commands.append(("axdup", "verify", drive.name, "--repair", "--apply"))
                self._gain(drive, contents)
                self._on_drive[drive.id] |= contents
                sources = self._count.files[contents[census.content[self._count.files]]]
                self._needed.update(self._count.places[x] for x in np.unique(census.drive[sources]))

    def _import(self, folder: Place) -> None:
        """What is on no drive belongs in an archive. An import leaves out what was deleted."""
        contents = self._short() & self._census.contents_of(self._census.drive == folder.id)
        for drive in self._sources():
            contents &= ~self._on_drive[drive.id]
        archives = [x for x in self._sources() if not self._overlap(self._place(x), folder)]
        if not contents.any() or not archives:
            return
        archive, place = archives[0], self._place(archives[0])
        options = ["--into", place.path, "--all-files"]
        if place.online and not archive.files:  # it was recognised, so it is no bare mount point
            options.append("--allow-empty")
        self.commands.append(("axdup", "import", folder.path, *options, "--apply"))
        self.commands.append(("axdup", "drives", "update", archive.name))
        self._gain(archive, contents)
        self._on_drive[archive.id] |= contents

    def _back_up(self, archive: Drive) -> None:
        def is_its_own(drive: Drive) -> bool:
            return self._archive_of.get(drive.identity) == archive.identity

        contents, drives = self._on_drive[archive.id], self._count.drives
        for drive in sorted(drives, key=lambda x: (not is_its_own(x), not self._place(x).online)):
            if not (contents & self._short() & ~self._on_disk[drive.disk]).any():
                continue
            if target := drive.name if is_its_own(drive) else self._new_backup(archive, drive):
                self.commands.append(backup_command(archive.name, target))
                self._gain(drive, contents)
                self._needed.add(self._place(archive))
                self._archive_of[drive.identity if target == drive.name else target] = (
                    archive.identity
                )

    def _new_backup(self, archive: Drive, drive: Drive) -> str | None:
        """The drive itself if it is empty or a mirror already, and otherwise a new folder on it."""
        census, place = self._census, self._place(drive)
        has_a_role = drive.identity in (*self._archive_of, *self._archive_of.values())
        in_archive = census.drive == archive.id
        if (
            has_a_role
            or self._overlap(place, self._place(archive))
            or census.having(self._memory.deletions(drive), among=in_archive).any()
        ):
            return None
        folders = np.array([hash(run.prefix) for run in census.runs], np.int64)
        whereabouts = folders[census.run] ^ census.content
        mirrored = np.isin(whereabouts[census.drive == drive.id], whereabouts[in_archive])
        if np.count_nonzero(mirrored) >= _MIRRORED * drive.files:
            return drive.name
        return os.path.join(place.path, f"Backup of {archive.name}")

    def _place(self, drive: Drive) -> Place:
        return self._count.places[drive.id]

    @staticmethod
    def _overlap(one: Place, other: Place) -> bool:
        is_nested = is_within(one.path, other.path) or is_within(other.path, one.path)
        return one.online and other.online and is_nested

    def _advise(self) -> None:
        if away := sorted(quote(x.name or "") for x in self._needed if not x.online):
            self.advice.append(
                f"Plug in {' and '.join(away)} first, and ask again, since the paths may change."
            )
        census, short = self._census, self._short()
        has_source = census.contents_of(census.sound) | (self._copies > 0)
        if lost := int(np.count_nonzero(short & ~has_source)):
            self.advice.append(
                f"No drive has a good copy of {counted(lost, 'file')} that turned out to be"
                " damaged, unreadable, changed or gone. For details, run `axdup verify`."
            )
        short &= has_source
        for drive in self._sources():
            if left := int(np.count_nonzero(short & self._on_drive[drive.id])):
                command = command_line(backup_command(drive.name, ANOTHER_DISK))
                self.advice.append(
                    f"There is no drive on another disk to back up {counted(left, 'file')} of"
                    f" {quote(drive.name)} to. Choose a folder, and run `{command}`."
                )
                short &= ~self._on_drive[drive.id]
        if strays := int(np.count_nonzero(short)):
            self.advice.append(
                f"No archive has {counted(strays, 'file')}. Only what is in one gets backed up,"
                " so import those that you want to keep."
            )
