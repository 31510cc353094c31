"""Read each new picture once, for both its digest and its fingerprint."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from typing import NamedTuple

import numpy as np

from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.picture_store import PictureStore
from axdup.fs import progress
from axdup.fs.system import usable_cores
from axdup.media.pictures.picture_calls import NOT_LOADED, glance_at_all, load_all
from axdup.media.worker import Decoders
from axdup.model.files import UNREAD, Files, Mask, Numbers, Rows
from axdup.model.filetypes import is_picture
from axdup.model.pictures import Seen
from axdup.model.tally import Tally
from axdup.scanning import hashing
from axdup.scanning.read_files import Hashed, in_order, judged

_BATCH = 16  # pictures
_BATCH_BYTES = 8 * 2**20  # which a decoder holds at once, unless one picture is larger


def new_pictures(files: Files, wanted: Mask) -> Numbers:
    unread = wanted & (files.state("digest") == UNREAD) & (files.rows["size"] > 0)
    return hashing.to_read(files, "digest", unread & files.named(is_picture))


def read_pictures(files: Files, numbers: Numbers, readers: int, catalogue: Catalogue) -> Tally:
    """Fills in their rows. One that cannot be read is left to the next reader, which says why."""
    tally = Tally()
    threads = min(readers, usable_cores() + 1)  # the spare one works while another waits to read
    with PictureStore(catalogue.workdir) as store, closing(Decoders()) as decoders:
        reader = _Reader(files.rows, decoders, store.tried())
        parts = _batches(numbers, files.rows["size"], threads)
        calls = (partial(reader.read, part, files.raw_paths(part)) for part in parts)
        batches = in_order(calls, threads)
        for hashed, glances in hashing.saving_between(batches, files, "digest", catalogue):
            store.add_all(glances)
            cost = hashing.take_in(files, "digest", _without_failures(hashed), catalogue)
            progress.advance(cost.bytes_read)
            tally.add(cost)
    return tally


def _batches(numbers: Numbers, sizes: Numbers, threads: int) -> Iterator[Numbers]:
    """Smaller towards the end, so that the threads finish together."""
    while len(numbers):
        most = min(_BATCH, 1 + len(numbers) // (4 * threads))
        count = max(1, np.count_nonzero(sizes[numbers[:most]].cumsum() <= _BATCH_BYTES))
        yield numbers[:count]
        numbers = numbers[count:]


class _Batch(NamedTuple):
    hashed: Hashed
    glances: dict[str, Seen]  # by digest


class _Reader:
    def __init__(self, stamps: Rows, decoders: Decoders, tried: set[str]) -> None:
        self._stamps, self._decoders, self._tried = stamps, decoders, tried
        self._lock = threading.Lock()

    def read(self, batch: Numbers, paths: list[bytes]) -> _Batch:
        started = time.time_ns()
        with self._decoders.one() as decoder:
            found = load_all(paths, decoder)
            new = [
                (os.fsdecode(path), loaded.digest.hex())
                for path, loaded in zip(paths, found, strict=True)
                if loaded != NOT_LOADED and self._is_first(loaded.digest.hex())
            ]
            glances = glance_at_all(new, decoder) if new else {}
        digests = b"".join(loaded.digest for loaded in found)
        statuses = b"".join(loaded.status for loaded in found)
        return _Batch(judged(self._stamps, batch, digests, statuses, started), glances)

    def _is_first(self, digest: str) -> bool:
        with self._lock:
            is_first = digest not in self._tried
            self._tried.add(digest)
        return is_first


def _without_failures(hashed: Hashed) -> Hashed:
    good = np.delete(np.arange(len(hashed.numbers)), list(hashed.failures))
    digests = np.frombuffer(hashed.hashes, "V32")[good]
    return Hashed(hashed.numbers[good], digests.tobytes(), {}, hashed.settled[good])
