"""See whether opening one path opens another file, which needs no right to write.

Whatever serves a file of this machine through a second mount must open it to do so, and the
kernel tells of that through inotify.
"""

import os
import struct
from contextlib import suppress

from axdup.fs.libc import libc

_IN_OPEN = 0x20
_EVENT = struct.Struct("iIII")  # the watch, what happened, and two fields that files lack
_TRIES = 2  # another program may open the file at the same moment, but hardly twice


class Watcher:
    def __init__(self) -> None:
        self._descriptor: int | None = None  # made on first use, since closing it takes 10 ms

    def close(self) -> None:
        if self._descriptor is not None and self._descriptor >= 0:
            os.close(self._descriptor)

    def opens(self, path: str, watched: str) -> bool | None:
        """Whether opening `path` opens `watched`, or None if that cannot be seen."""
        if self._descriptor is None:
            self._descriptor = int(libc().inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC))
        watch = libc().inotify_add_watch(self._descriptor, os.fsencode(watched), _IN_OPEN)
        if watch < 0:
            return None
        try:
            return all(watch in _watches_woken_by(path, self._descriptor) for _ in range(_TRIES))
        except OSError:
            return None
        finally:
            libc().inotify_rm_watch(self._descriptor, watch)


def _watches_woken_by(path: str, descriptor: int) -> set[int]:
    _take_events(descriptor)
    os.close(os.open(path, os.O_RDONLY | os.O_NONBLOCK))
    return {watch for watch, mask, *_ in _take_events(descriptor) if mask & _IN_OPEN}


def _take_events(descriptor: int) -> list[tuple[int, ...]]:
    with suppress(BlockingIOError):
        return list(_EVENT.iter_unpack(os.read(descriptor, 2**16)))
    return []
