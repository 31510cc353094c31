"""A path for formats that hold only Unicode: text, with base64 beside it if it is not UTF-8."""

import base64
import os
from collections.abc import Sequence

from axdup.display import quote


def spell(path: str) -> tuple[str, str | None]:
    if path.isascii():
        return path, None
    raw = os.fsencode(path)
    try:
        return raw.decode(), None
    except UnicodeDecodeError:
        return raw.decode(errors="replace"), _base64(path)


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


def read_all(texts: Sequence[str], exact: Sequence[str] | None) -> tuple[str, ...]:
    if exact:
        return tuple(read("", encoded) for encoded in exact)
    return tuple(map(read, texts))
