"""Write a file so that it appears whole or not at all."""

import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO


def temporary_name(beside: str) -> str:
    """Short, since the name that it stands in for may be as long as names can be."""
    return os.path.join(os.path.dirname(beside), f".axdup-{secrets.token_hex(6)}.tmp")


def sync_folder(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """An existing file keeps its mode, and a symlink keeps pointing at it."""
    target = os.path.realpath(path)
    temporary = temporary_name(target)
    try:
        with open(temporary, "xb") as file:
            with suppress(FileNotFoundError):
                os.chmod(temporary, stat.S_IMODE(os.stat(target).st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, target)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary)
