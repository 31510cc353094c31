"""What a backup has put in place, in a few dozen bytes for each file."""

import os
import struct
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping

from axdup.model.drives import Written

_ENTRY = struct.Struct("<32sqqH")  # a `Written`, and the length of the name that follows


class WrittenFiles(Mapping[str, Written]):
    """By absolute path. It is quick if the files of one folder are asked for together."""

    def __init__(self) -> None:
        self._folders: dict[str, list[bytes]] = defaultdict(list)  # compressed entries
        self._last_folder, self._last_entries = "", bytearray()  # not yet among those
        self._count = 0
        self._open: tuple[str, dict[str, Written]] | None = None

    def add(self, path: str, file: Written) -> None:
        folder, name = os.path.split(path)
        raw = os.fsencode(name)
        if folder != self._last_folder:
            self._compress_last()
            self._last_folder = folder
        self._last_entries += _ENTRY.pack(*file, len(raw)) + raw
        self._count += 1
        self._open = None

    def _compress_last(self) -> None:
        if self._last_entries:
            self._folders[self._last_folder].append(zlib.compress(self._last_entries, 1))
            self._last_entries.clear()

    def _files_in(self, folder: str) -> dict[str, Written]:
        if not self._open or self._open[0] != folder:
            self._compress_last()
            entries = b"".join(map(zlib.decompress, self._folders.get(folder, ())))
            files, end = {}, 0
            while end < len(entries):
                digest, size, mtime_ns, length = _ENTRY.unpack_from(entries, end)
                end += _ENTRY.size + length
                files[os.fsdecode(entries[end - length : end])] = Written(digest, size, mtime_ns)
            self._open = folder, files
        return self._open[1]

    def __getitem__(self, path: str) -> Written:
        folder, name = os.path.split(path)
        return self._files_in(folder)[name]

    def __iter__(self) -> Iterator[str]:
        self._compress_last()
        return (os.path.join(x, name) for x in self._folders for name in self._files_in(x))

    def __len__(self) -> int:
        return self._count
