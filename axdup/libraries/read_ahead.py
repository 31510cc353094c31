"""Read the libraries while a scan waits for the disk."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from axdup.catalogue.library_store import LibraryStore
from axdup.libraries.discovery import discover
from axdup.libraries.private_copy import refresh
from axdup.libraries.reader import Unreadable
from axdup.model.errors import AxdupError
from axdup.model.landmarks import Landmark


@contextmanager
def reading_ahead(
    workdir: str, roots: Sequence[str], named: Sequence[str], landmarks: Sequence[Landmark]
) -> Iterator[None]:
    """This only saves time. `Libraries` waits for it, reads what it left, and tells of errors."""

    def read() -> None:
        with suppress(AxdupError):
            found = discover(roots, named, landmarks, known=())
            if readable := [(reader, library.path) for library, reader in found if reader]:
                with LibraryStore(workdir) as store:
                    for reader, catalogue in readable:
                        with suppress(Unreadable):
                            refresh(store, reader, catalogue)

    # Ctrl-C does not wait for it: a reading that is cut short stores nothing.
    thread = threading.Thread(target=read, daemon=True)
    thread.start()
    yield
    thread.join()
