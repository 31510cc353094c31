"""Every all-clear is read in this run. A remembered digest only finds the files to read.

`missing`, `import`, `retire` and `folders` each work out an answer, and name the files that it
rests on. Those are read from the disk. If one is not what it seemed, they answer again.
"""

import os
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from axdup.catalogue.catalogue import Catalogue
from axdup.change.changed_bytes import Reading, Surprise, read_from_disk, record_surprises
from axdup.comparing.scanned_files import File, ScannedFiles
from axdup.fs import progress, statuses
from axdup.fs.errors import Refused
from axdup.model.files import Files, Numbers
from axdup.model.paths import nearest
from axdup.model.report import Skipped
from axdup.model.settings import Settings
from axdup.model.tally import Tally
from axdup.scanning import hashing
from axdup.scanning.read_files import in_order, judged

_Answer = TypeVar("_Answer")

_BATCH_BYTES = 4 * 2**20
_BATCH_FILES = 64


class DiskReads:
    """What one command has read past the cache. It reads no file twice."""

    def __init__(
        self, workdir: str, settings: Settings, sources: Collection[str], *, quick: bool = False
    ) -> None:
        """The sources are the folders that may be wiped. If `quick`, no answer is confirmed."""
        self.tally = Tally()  # of the whole command
        self.unscanned: list[File] = []  # those that were read although the scan did not list them
        self.quick = quick
        self._workdir, self._sources, self._settings = workdir, sources, settings
        self._done: set[str] = set()  # by first link

    def hash_files(self, files: Files, numbers: Numbers) -> Tally:
        """For a scan, so that what it hashes need not be read again."""
        tally, paths, started = Tally(), files.paths(numbers), time.time_ns()
        batches = self._read(paths, files.rows["size"][numbers].tolist())
        with Catalogue(self._workdir) as catalogue:
            try:
                for span, readings in hashing.saving_between(batches, files, "digest", catalogue):
                    digests = b"".join(bytes.fromhex(x.digest or "00" * 32) for x in readings)
                    packed = b"".join(map(_packed_status, readings))
                    hashed = judged(files.rows, numbers[span], digests, packed, started)
                    hashed.failures.update(
                        (n, x.problem) for n, x in enumerate(readings) if x.problem
                    )
                    tally.add(hashing.take_in(files, "digest", hashed, catalogue))
            except KeyboardInterrupt:
                catalogue.save(files)
                raise
        self._done.update(paths)
        return tally

    def take_as_read(self, files: Iterable[File]) -> None:
        """For those that an import has just copied and read back."""
        self._done.update(file.first_link for file in files)

    def doubt(self, files: Iterable[File]) -> None:
        """Something has spoken against these since they were read."""
        self._done.difference_update(file.first_link for file in files)

    def confirm(
        self,
        scanned: ScannedFiles,
        answer_from: Callable[[ScannedFiles], _Answer],
        rests_on: Callable[[ScannedFiles, _Answer], Iterable[str]],
    ) -> tuple[ScannedFiles, _Answer]:
        """An answer whose every path has been read, and the files as they turned out to be."""
        while True:
            answer = answer_from(scanned)
            if self.quick:
                return scanned, answer
            by_path = {file.path: file for file in scanned.files}
            wanted = (by_path.get(path) or _unscanned(path) for path in rests_on(scanned, answer))
            unread = {x.first_link: x for x in wanted if x.size and x.first_link not in self._done}
            surprises = self._surprises_among(sorted(unread.values()))
            if not surprises:
                return scanned, answer
            unlisted = [file for file in surprises if file.path not in by_path]
            both = self._corrected(replace(scanned, files=[*scanned.files, *unlisted]), surprises)
            self.unscanned += [file for file in both.files if file.path not in by_path]
            scanned = replace(both, files=[file for file in both.files if file.path in by_path])

    def _surprises_among(self, files: Sequence[File]) -> dict[File, Reading]:
        if not files:
            return {}
        sizes, surprises = [file.size for file in files], {}
        progress.stage("Reading from the disk", sum(sizes))
        for span, readings in self._read([file.path for file in files], sizes):
            for file, reading in zip(files[span], readings, strict=True):
                if reading.digest != file.content:
                    surprises[file] = reading
        self.tally.add(Tally(bytes_read=sum(sizes), files_hashed=len(files)))
        self._done.update(file.first_link for file in files)
        return surprises

    def _corrected(self, scanned: ScannedFiles, surprises: Mapping[File, Reading]) -> ScannedFiles:
        """A source is taken as it now is. Any other file may have been damaged."""
        readings = {file.first_link: reading for file, reading in surprises.items()}
        good_copies = {
            file.content: file.path
            for file in scanned.files
            if file.first_link in self._done and file.first_link not in readings
        }
        damaged = record_surprises(
            self._workdir,
            [
                Surprise(file.path, reading.digest, good_copies.get(file.content))
                for file, reading in surprises.items()
                if reading.status and file.content != file.first_link  # or nothing was remembered
                if nearest(file.path, scanned.roots) not in self._sources
            ],
            ignore_inodes=self._settings.ignore_inodes,
        )
        self.tally.corrupt += sorted(damaged)
        damaged_links = {file.first_link for file in surprises if file.path in damaged}
        files, skipped = [], list(scanned.skipped)
        for file in scanned.files:
            reading = readings.get(file.first_link)
            if not reading:
                files.append(file)
            elif file.first_link in damaged_links:
                files.append(file.as_damaged())
            elif reading.digest and reading.status:
                files.append(file._replace(content=reading.digest, size=reading.status.st_size))
            else:
                skipped.append(Skipped(file.path, reading.problem))
        return replace(scanned, files=files, skipped=tuple(skipped))

    def _read(
        self, paths: Sequence[str], sizes: Sequence[int]
    ) -> Iterator[tuple[slice, list[Reading]]]:
        stop = threading.Event()  # or Ctrl-C would wait for the end of each video

        def advance(amount: int) -> None:
            if stop.is_set():
                raise Refused("Interrupted")
            progress.advance(amount)

        def read(span: slice) -> tuple[slice, list[Reading]]:
            return span, [read_from_disk(path, advance) for path in paths[span]]

        calls = (partial(read, span) for span in _batches(sizes))
        try:
            yield from in_order(calls, self._settings.readers)
        finally:
            stop.set()


def _packed_status(reading: Reading) -> bytes:
    return statuses.packed(reading.status) if reading.status else statuses.failure(None)


def _unscanned(path: str) -> File:
    """Such as a file in a trash folder, or a sidecar that had no copy to look for."""
    size = 1  # if it is gone, the reading will tell
    with suppress(OSError):
        size = os.lstat(path).st_size
    return File(path, size, content=path, first_link=path)


def _batches(sizes: Sequence[int]) -> Iterator[slice]:
    """Small files share a turn in a thread."""
    ends, start = np.cumsum(sizes), 0
    while start < len(sizes):
        fitting = int(np.searchsorted(ends, ends[start] + _BATCH_BYTES))
        stop = min(fitting, start + _BATCH_FILES)
        yield slice(start, stop)
        start = stop
