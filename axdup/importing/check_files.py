"""Read the new pictures and videos of an import, on all cores, and check each."""

import os
import tempfile
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from itertools import groupby
from typing import NamedTuple

from axdup.fs import progress
from axdup.fs.errors import Refused
from axdup.fs.opened import Opened
from axdup.fs.system import usable_cores
from axdup.importing.originals import Originality, originality_of
from axdup.importing.read_sources import prefetch
from axdup.media import damage
from axdup.media.containers.jpeg_segments import END
from axdup.media.damage import Damage, Forwards
from axdup.media.soundness import HEAD
from axdup.model.extras import is_installed
from axdup.model.filetypes import is_video
from axdup.model.source_files import SourceFile
from axdup.packs.open_packs import OpenPacks, reading_order
from axdup.scanning.read_files import in_order

_BATCH = 16  # files
_MOST_THREADS = 8  # each holds a picture


class Checked(NamedTuple):
    damage: Damage = Damage()
    head: int | None = None  # as `head_key` gives it. None if the file could not be read
    originality: Originality = Originality()  # of one whose name is contested


def head_key(start: bytes) -> int:
    return hash(start[:HEAD])


def chunks_of(file: SourceFile, packs: OpenPacks) -> Iterator[bytes]:
    """A file's pages stay in the cache, for the copy."""
    if file.packed:
        yield from packs.chunks(file.packed)
    else:
        with Opened(file.path) as opened:
            yield from opened.chunks()


def check_files(
    files: Sequence[SourceFile], contested: Collection[str], scratch: str
) -> dict[str, Checked]:
    """By path. A member that FFmpeg must see is unpacked in `scratch` for that long."""
    if not files:
        return {}
    progress.stage("Checking for damage", sum(file.size for file in files))
    return _Checker(contested, scratch, progress.advance).check(files, usable_cores() + 1)


@contextmanager
def checking(files: Sequence[SourceFile]) -> Iterator[Callable[[], dict[str, Checked]]]:
    """Checks pictures on disk while the caller goes on. Yields what waits for the answer."""
    checker = _Checker((), "", lambda _: None)
    with ThreadPoolExecutor(1) as thread:
        try:
            yield thread.submit(checker.check, files, max(1, usable_cores() - 1)).result
        finally:
            checker.stop.set()


def head_of_uncut_jpeg(file: SourceFile) -> int | None:
    """None unless it is a JPEG on disk that starts and ends as it should."""
    if not file.packed and file.size > len(END):
        with suppress(Refused, OSError), Opened(file.path) as opened:
            head = opened.read(0, HEAD)
            if head.startswith(damage.JPEG) and opened.read(file.size - len(END)) == END:
                return head_key(head)
    return None


def _batches(files: Sequence[SourceFile]) -> Iterator[list[SourceFile]]:
    """A pack is one batch, so that it is read in one pass."""
    ordered = sorted(files, key=lambda file: reading_order(file.packed))
    for pack, run in groupby(ordered, lambda file: file.packed and file.packed.pack):
        together = list(run)
        step = len(together) if pack else _BATCH
        yield from (together[start : start + step] for start in range(0, len(together), step))


class _Checker:
    def __init__(
        self, contested: Collection[str], scratch: str, advance: Callable[[int], None]
    ) -> None:
        self.stop = threading.Event()  # or Ctrl-C would wait for the end of a pack
        self._contested, self._scratch, self._advance = contested, scratch, advance

    def check(self, files: Sequence[SourceFile], threads: int) -> dict[str, Checked]:
        found: dict[str, Checked] = {}
        calls = (partial(self._check_batch, batch) for batch in _batches(files))
        try:
            for part in in_order(calls, min(threads, _MOST_THREADS)):
                found |= part
                if self.stop.is_set():
                    break
        finally:
            self.stop.set()
        return found

    def _check_batch(self, files: Sequence[SourceFile]) -> dict[str, Checked]:
        found = {}
        for file in files:
            prefetch(file)
        # The second follows the first, since a step back in a compressed tar starts it anew.
        with OpenPacks() as packs, OpenPacks() as again:
            for file in files:
                if self.stop.is_set():
                    break
                try:
                    found[file.path] = self._check(file, packs, again)
                except (Refused, OSError):  # its copy will fail too, and say why
                    found[file.path] = Checked()
        return found

    def _check(self, file: SourceFile, packs: OpenPacks, again: OpenPacks) -> Checked:
        is_contested, chunks = file.path in self._contested, self._chunks(file, packs)
        if not is_video(file.name) and file.size <= damage.LARGEST_PICTURE:
            data = b"".join(chunks)
            checked = Checked(damage.of_picture(data, file.name), head_key(data))
            if is_contested and not checked.damage.fault:
                return checked._replace(originality=originality_of(data))
            return checked
        stream = Forwards(chunks)
        head = stream.read(HEAD)
        stream.seek(0)
        found = damage.of_stream(stream, file.size, file.name)
        is_in_doubt = not found.fault and (found.may_have_hole or is_contested)
        if is_in_doubt and is_video(file.name) and is_installed("video"):
            found = found._replace(fault=self._decode(file, again))
        size = file.size if is_contested and not found.fault else 0
        return Checked(found, head_key(head), Originality(fewer_bytes=-size))

    def _chunks(self, file: SourceFile, packs: OpenPacks) -> Iterator[bytes]:
        for chunk in chunks_of(file, packs):
            if self.stop.is_set():
                raise Refused("Interrupted")
            self._advance(len(chunk))
            yield chunk

    def _decode(self, file: SourceFile, packs: OpenPacks) -> str:
        if not file.packed:
            with Opened(file.path) as opened:
                return damage.of_decoded_video(file.path, file.digest or opened.cached_digest())
        with tempfile.TemporaryDirectory(dir=self._scratch) as folder:
            path = os.path.join(folder, f"video{os.path.splitext(file.name)[1]}")
            packs.unpack(file.packed, path)
            return damage.of_decoded_video(path, file.digest or "")
