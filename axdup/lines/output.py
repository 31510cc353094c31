"""Where the lines go. A file appears whole or stays as it was."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BufferedReader
from typing import BinaryIO

from axdup.display import quote
from axdup.fs.atomic import replacing
from axdup.fs.errors import reason
from axdup.lines.compression import compressing, damage, decompressing, format_named_by, format_of
from axdup.model.errors import AxdupError


@dataclass(frozen=True)
class Destination:
    """Checked when it is made, so that a bad one is refused before any work."""

    path: str | None  # None for standard output
    append: bool = False
    force: bool = False

    def __post_init__(self) -> None:
        if self.append and self.force:
            raise AxdupError("Use --append or --force, not both.")
        if self.path is None:
            return
        if os.path.isdir(self.path) or not os.path.basename(self.path):
            raise self._error("it is not a file name")
        if os.path.isfile(self.path) and not (self.append or self.force):
            raise self._exists()
        if os.path.exists(self.path) and not os.access(self.path, os.W_OK):
            raise self._error("Permission denied")
        folder = os.path.dirname(os.path.realpath(self.path))
        if not self.is_stream() and not os.access(folder, os.W_OK):
            raise self._error("no such writable folder")

    def is_stream(self) -> bool:
        return not self.path or (os.path.exists(self.path) and not os.path.isfile(self.path))

    def rewrites(self, status: os.stat_result) -> bool:
        """Whether the result goes into that very file."""
        if not self.path or not os.path.isfile(self.path):
            return False
        return os.path.samestat(os.stat(self.path), status)

    def is_compressed(self) -> bool:
        """Of a file that exists, by its bytes."""
        try:
            with open(self.path or "", "rb") as file:
                return format_of(file) is not None
        except OSError as error:
            raise self._error(reason(error)) from None

    def _error(self, why: str) -> AxdupError:
        return AxdupError(f"Cannot write {quote(self.path or 'standard output')}: {why}.")

    def _exists(self) -> AxdupError:
        return self._error("it exists. Add --force to replace it, or --append to add to it")

    @contextmanager
    def open(self, end: bytes) -> Iterator[BinaryIO]:
        """It compresses if the name says so. `end` is what ends a line."""
        named = format_named_by(self.path or "")
        try:
            if self.path is None:
                sys.stdout.flush()
                with open(sys.stdout.fileno(), "wb", closefd=False) as stream:
                    yield stream
            elif self.is_stream():
                with open(self.path, "wb") as stream, compressing(stream, named) as lines:
                    yield lines
            elif self.append and os.path.exists(self.path):
                yield from self._appending(self.path, end)
            else:
                with (
                    replacing(self.path, overwrite=self.force) as file,
                    compressing(file, named) as lines,
                ):
                    yield lines
        except BrokenPipeError:
            raise
        except FileExistsError:
            raise self._exists() from None
        except OSError as error:
            raise self._error(reason(error)) from None

    def _appending(self, path: str, end: bytes) -> Iterator[BinaryIO]:
        """Appends to a copy: nothing could take back half an append after a SIGKILL."""
        with replacing(path) as file, open(path, "rb") as old:
            before = os.fstat(old.fileno())
            wanted = format_of(old) or format_named_by(path)
            shutil.copyfileobj(old, file, 2**20)
            last = self._last_byte(old, path, wanted) if before.st_size else b""
            with compressing(file, wanted) as lines:  # each format lets one stream follow another
                if last not in (b"", end):
                    lines.write(end)
                yield lines
            now = os.stat(path)
            if (now.st_ino, now.st_size, now.st_mtime_ns) != (
                (before.st_ino, before.st_size, before.st_mtime_ns)
            ):
                raise self._error("another program changed it meanwhile")

    def _last_byte(self, file: BufferedReader, path: str, packing: str | None) -> bytes:
        if not packing:
            file.seek(-1, os.SEEK_END)
            return file.read(1)
        file.seek(0)
        last = b""
        try:
            lines = decompressing(file, path)
            while data := lines.read(2**20):
                last = data[-1:]
        except Exception as error:  # noqa: BLE001 - each decompressor has its own
            raise self._error(damage(error)) from None
        return last
