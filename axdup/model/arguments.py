"""Arguments of the public functions, and their defaults."""

import os
from collections.abc import Iterable
from typing import TypeAlias

StrPath: TypeAlias = str | os.PathLike[str]


def as_paths(value: StrPath | Iterable[StrPath]) -> tuple[str, ...]:
    paths = [value] if isinstance(value, str | os.PathLike) else value
    return tuple(os.fsdecode(path) for path in paths)


def as_strings(value: Iterable[str]) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value)
