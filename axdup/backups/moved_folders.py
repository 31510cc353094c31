"""Follow the folders of a drive that have moved whole, with no object for each of their files."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

import numpy as np
from blake3 import blake3

from axdup.catalogue.drive_store import DriveStore, Run
from axdup.model.drives import Departure, Drive, Fate
from axdup.model.files import Files, Mask
from axdup.model.paths import with_parents

_FILES_AT_ONCE = 2_000  # as Python objects


class MovedFolders:
    """A file whose folder was renamed keeps its stamp, and so its row, where inode numbers last."""

    def __init__(
        self, store: DriveStore, drive: Drive, old_runs: list[Run], found: Files, is_new: Mask
    ) -> None:
        self._store, self._drive, self._old_runs, self._found = store, drive, old_runs, found
        self._top = os.path.join(drive.seen_at, "")
        self._prefixes = [os.fsencode(x.prefix.removeprefix(self._top)) for x in found.folders]
        # For each file, a run of the folder that it was in. -1 if that is not known.
        self._origins = np.full(len(found), -1, np.int32)
        firsts = [run.first_file for run in old_runs]
        self._origins[~is_new] = np.searchsorted(firsts, found.rows["id"][~is_new], "right") - 1
        self.followed: set[bytes] = set()  # the old prefixes that `follow_contents` has explained

    @property
    def unknown(self) -> Mask:
        """The files that it cannot account for."""
        return self._origins < 0

    def follow_contents(self, unseen: Collection[str]) -> None:
        """A folder has also moved if a new one has just the names and bytes that it had."""
        old_folders, found = self._store.runs_by_folder(self._drive), self._found
        origins = np.flatnonzero(np.bincount(self._origins[~self.unknown]))
        with_rows = {self._old_runs[x].prefix for x in origins}
        vanished = sorted(old_folders.keys() - self._prefixes - with_rows)
        if not vanished:
            return
        is_fresh, new_folders = self.unknown & found.have("digest"), defaultdict(list)
        for prefix, (_, span) in zip(self._prefixes, found.by_folder(), strict=True):
            if prefix not in old_folders and is_fresh[span].all():
                digests = found.rows["digest"][span].tolist()
                new_folders[_key(found.names_in(span), digests)].append(span)
        places = {run.prefix: place for place, run in enumerate(self._old_runs)}
        for prefix in vanished if new_folders else ():
            files = [file for run in old_folders[prefix] for file in self._store.files_in(run)]
            paths = [self._top + file.path for file in files]
            seen_through = (*paths, *with_parents(os.path.dirname(paths[0])))
            if any(path in unseen for path in seen_through) or not all(x.counts for x in files):
                continue
            names = (os.fsencode(os.path.basename(path)) for path in paths)
            if spans := new_folders.get(_key(names, (file.digest for file in files))):
                self._origins[spans.pop(0)] = places[prefix]
                self.followed.add(prefix)

    def departures(self, when: float) -> Iterator[Departure]:
        found, old_runs, prefixes = self._found, self._old_runs, self._prefixes
        folders = {prefix: number for number, prefix in enumerate(prefixes)}
        old_folders = np.array([folders.get(run.prefix, -1) for run in old_runs], np.int32)
        numbers = np.flatnonzero(~self.unknown)
        numbers = numbers[old_folders[self._origins[numbers]] != found.rows["folder"][numbers]]
        query = "SELECT file, digest FROM damage"
        right = dict(self._store.db.execute(query)) if len(numbers) else {}
        for start in range(0, len(numbers), _FILES_AT_ONCE):
            part = numbers[start : start + _FILES_AT_ONCE]
            rows = found.rows[["folder", "size", "id", "digest"]][part].tolist()
            places = self._origins[part].tolist()
            for place, name, row in zip(places, found.names_of(part), rows, strict=True):
                folder, size, number, digest = row
                old, new = (
                    os.fsdecode(x + name) for x in (old_runs[place].prefix, prefixes[folder])
                )
                yield Departure(old, right.get(number, digest), size, Fate.MOVED, when, new)


def _key(names: Iterable[bytes], digests: Iterable[bytes]) -> bytes:
    files = sorted(digest + name for name, digest in zip(names, digests, strict=True))
    return blake3(b"/".join(files)).digest()
