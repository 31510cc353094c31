"""Compressed input and output, through xopen."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

_FORMATS = {".gz": "gz", ".zst": "zst", ".xz": "xz", ".bz2": "bz2"}


def format_named_by(path: str) -> str | None:
    _, extension = os.path.splitext(path)
    return _FORMATS.get(extension.lower())


def decompressing(file: BinaryIO, path: str) -> BinaryIO:
    """By its name, or else by its first bytes. A plain file is returned as it is."""
    from xopen import xopen

    # With threads, it would start another program, outside our budget.
    return xopen(file, "rb", threads=0, format=format_named_by(path))


@contextmanager
def compressing(file: BinaryIO, path: str) -> Iterator[BinaryIO]:
    """If the name says so. The file stays open."""
    if not (named := format_named_by(path)):
        yield file
        return
    from xopen import xopen

    file.flush()
    with (
        open(file.fileno(), "wb", closefd=False) as same,
        xopen(same, "wb", threads=0, format=named) as compressed,
    ):
        yield compressed


def damage(error: Exception) -> str:
    """In words, for what a decompressor raised."""
    if isinstance(error, EOFError):
        return "it is compressed, and cut short"
    words = "".join(filter(str.isprintable, str(error)))[:80]
    return f"it cannot be decompressed ({words}). If it is plain text, use --raw"
