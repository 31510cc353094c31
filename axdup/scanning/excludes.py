"""Excludes as the user spells them, turned into globs for the real paths that a scan walks."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Sequence

from axdup.fs.spelling import folded, true_path
from axdup.model.filters import compile_globs
from axdup.model.paths import is_within

_WILDCARD = re.compile(r"[*?[]")


def resolve_excludes(
    excludes: Iterable[str], roots: Sequence[str], working_folder: str = ""
) -> tuple[str, ...]:
    """Each exclude as it is, and as a real path where that leaves out more.

    `roots` are as the user gave them.
    """
    resolved = list(excludes)
    if not resolved:
        return ()
    real_roots = {os.path.abspath(root): true_path(root) for root in roots}
    for exclude in tuple(resolved):
        for start, rest in (
            *_as_path(os.path.expanduser(exclude), working_folder),
            *_through_roots(exclude, real_roots),
        ):
            real = os.path.join(start, *rest)
            reaches_a_root = any(
                is_within(start, root) or (rest and is_within(root, start))
                for root in real_roots.values()
            )
            if reaches_a_root and not compile_globs([exclude]).match(real):
                resolved.append(os.path.join(glob.escape(start), *rest))
    return tuple(dict.fromkeys(resolved))


def _parts(exclude: str) -> list[str]:
    return [part for part in exclude.split("/") if part not in ("", ".")]


def _as_path(exclude: str, working_folder: str) -> Iterator[tuple[str, list[str]]]:
    """The real path of its start, and the rest. A name such as `[2019]` is read both ways."""
    start = "/" if exclude.startswith("/") else working_folder
    rest = _parts(exclude)
    while rest and os.path.exists(os.path.join(start, rest[0])):
        if _WILDCARD.search(rest[0]):
            yield true_path(start), rest
        start, rest = os.path.join(start, rest[0]), rest[1:]
    if exclude and (not rest or rest != _parts(exclude)):
        yield true_path(start), rest


def _through_roots(exclude: str, real_roots: dict[str, str]) -> Iterator[tuple[str, list[str]]]:
    parts = _parts(exclude)
    top = "/" if exclude.startswith("/") else ""
    for given, real in real_roots.items():
        # Its first parts may match the root's name as it was given.
        for end in range(1, len(parts)):
            if given != real and compile_globs([top + "/".join(parts[:end])]).match(given):
                yield real, parts[end:]
        # It may name something in the root in another letter case.
        if not top:
            for start, rest in _as_path("/".join(parts), real):
                if folded(os.path.join(start, *rest)) == folded(os.path.join(real, *parts)):
                    yield start, rest
