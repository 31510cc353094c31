"""Read large libraries in a second process, while a scan reads its files."""

import gc
import sys
from collections.abc import Sequence
from contextlib import suppress
from subprocess import DEVNULL, Popen
from typing import Self

from axdup.catalogue.library_store import LibraryStore
from axdup.libraries.discovery import discover
from axdup.libraries.private_copy import bytes_unread, refresh
from axdup.libraries.reader import Unreadable
from axdup.model.landmarks import Landmark

_WORTH_A_PROCESS = 2**24  # bytes. A smaller catalogue is read before a process would have started


class ReadAhead:
    """This only saves time. `Libraries` waits for it, reads what it left, and tells of errors."""

    def __init__(self, workdir: str, roots: Sequence[str], named: Sequence[str]) -> None:
        self._workdir, self._roots, self._named = workdir, roots, named
        self._begun: set[str] = set()
        self._processes: list[Popen[bytes]] = []

    def begin(self, landmarks: Sequence[Landmark] = ()) -> None:
        """Most libraries are found before the walk. Call it again with what that met."""
        found = discover(self._roots, self._named, landmarks, known=())
        new = {x.path: reader for x, reader in found if reader and x.path not in self._begun}
        if not new:
            return
        self._begun.update(new)
        with LibraryStore.to_read(self._workdir) as store:
            large = [x for x in new if bytes_unread(store, new[x], x) > _WORTH_A_PROCESS]
        if large:
            command = [sys.executable, "-P", "-m", __name__, self._workdir, *large]
            self._processes.append(Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        for process in self._processes:
            if error:
                process.kill()  # a reading that is cut short stores nothing
            process.wait()


def _read(workdir: str, *catalogues: str) -> None:
    gc.set_threshold(100_000)  # we make many objects, and few cycles
    with LibraryStore(workdir) as store:
        for library, reader in discover((), catalogues, (), known=()):
            if reader and library.path in catalogues:
                with suppress(Unreadable):
                    refresh(store, reader, library.path, with_tags=False)


if __name__ == "__main__":
    _read(*sys.argv[1:])
