"""A path for formats that hold only Unicode: text, with base64 beside it if it is not UTF-8."""

import base64
import os
import sys
from collections.abc import Iterable, Sequence
from itertools import filterfalse

from axdup.display import quote

# Then a name that can be encoded is its own text, and needs no spelling, which takes time.
NAMES_ARE_UTF8 = sys.getfilesystemencoding() == "utf-8"


def spell(path: str) -> tuple[str, str | None]:
    if path.isascii():
        return path, None
    raw = os.fsencode(path)
    try:
        return raw.decode(), None
    except UnicodeDecodeError:
        return raw.decode(errors="replace"), _base64(path)


def spelled_otherwise(paths: Iterable[str]) -> set[str]:
    return {path for path in filterfalse(str.isascii, paths) if spell(path) != (path, None)}


def spell_all(paths: Sequence[str]) -> tuple[tuple[str, ...], tuple[str, ...] | None]:
    """If one of them needs base64, all get it."""
    spelled = [spell(path) for path in paths]
    texts = tuple(text for text, _ in spelled)
    if any(exact for _, exact in spelled):
        return texts, tuple(map(_base64, paths))
    return texts, None


def _base64(path: str) -> str:
    return base64.b64encode(os.fsencode(path)).decode()


def read(text: str, exact: str | None = None) -> str:
    """Raises ValueError for a path that no scan gives, since a report may have been edited."""
    if exact:
        path = os.fsdecode(base64.b64decode(exact))
    else:
        path = text if text.isascii() else os.fsdecode(text.encode())
    if not path.startswith("/") or "\0" in path or "//" in path or os.path.normpath(path) != path:
        raise ValueError(f"{quote(path)} is not a plain, absolute path")
    return path


def need_no_reading(texts: Sequence[str]) -> bool:
    """Whether `read` is sure to return each as it is. This tells much faster."""
    text = "\0".join(["", *texts])
    with_ends = "/\0".join([*texts, ""])
    return (
        (NAMES_ARE_UTF8 or text.isascii())
        and text.count("\0") == text.count("\0/") == len(texts)
        and not any(part in with_ends for part in ("//", "/./", "/../"))
    )


def read_all(texts: Sequence[str], exact: Sequence[str] | None) -> tuple[str, ...]:
    if exact:
        return tuple(read("", encoded) for encoded in exact)
    return tuple(map(read, texts))
