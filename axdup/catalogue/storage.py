"""How a file is stored, which decides what its removal frees."""

import os
import stat

from axdup.fs.blocks import reflinking_disk, shared_runs
from axdup.model.space import Storage


class StorageReader:
    def __init__(self) -> None:
        self._disks: dict[int, str | None] = {}

    def read(self, path: str) -> Storage | None:
        """None for a symlink."""
        status = os.lstat(path)
        if stat.S_ISLNK(status.st_mode):
            return None
        # Some network file systems repeat inode numbers; real links agree in size and time too.
        identity = f"{status.st_dev} {status.st_ino or path} {status.st_size} {status.st_mtime_ns}"
        storage = Storage(status.st_size, identity, status.st_nlink)
        if status.st_dev not in self._disks:
            self._disks[status.st_dev] = reflinking_disk(path)
        disk = self._disks[status.st_dev]
        if disk and (runs := shared_runs(path, status.st_size)):
            shared = tuple((run.start, run.end, run.shift) for run in runs)
            return storage._replace(shared=shared, disk=disk)
        return storage
