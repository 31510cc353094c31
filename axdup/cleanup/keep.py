"""Which copy stays."""

import functools
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from axdup.display import quote
from axdup.errors import AxdupError
from axdup.paths import nearest, with_parents
from axdup.scanning.filters import compile_globs, is_system_folder

_BUNDLE = re.compile(
    r"(\.(photoslibrary|photolibrary|aplibrary|migratedphotolibrary|lrdata|lrlibrary|cocatalog"
    r"|imovielibrary|fcpbundle|app)|/\.(git|hg|svn))/",
    re.IGNORECASE,
)
_COPY_WORDS = r"(?<![a-z])(copy|copies|kopie|kopia|copia|copie|back-?ups?|bak|duplicates?)(?![a-z])"
_COPY = re.compile(rf"{_COPY_WORDS}|\(\d{{1,3}}\)(\.\w+)?\Z", re.IGNORECASE)

BUNDLED = "in a managed bundle"
REFERENCE = "in a reference folder"


class Copy(NamedTuple):
    path: str
    mtime_ns: int  # of the oldest in its family, so that companions rank alike
    companions: tuple[str, ...] = ()  # their extensions


def resolve_rules(rules: Sequence[str]) -> tuple[str, ...]:
    resolved = []
    for rule in rules:
        word = re.sub(r"[-_ ]path\Z", "", rule.lower())
        if word in ("oldest", "newest", "shortest"):
            resolved.append(word)
        elif os.path.isdir(folder := os.path.expanduser(rule)):
            resolved.append(re.sub(r"([*?[])", r"[\1]", os.path.realpath(folder)))
        elif re.search(r"[*?[/]", rule):
            resolved.append(folder)
        else:
            raise AxdupError(
                f"No keep rule {quote(rule)}."
                " Use oldest, newest, shortest, a folder, or a glob such as '*/originals/*'."
            )
    return tuple(resolved)


@dataclass(frozen=True)
class Protection:
    roots: tuple[str, ...] = ()
    references: tuple[str, ...] = ()  # those of the roots that are never changed

    def is_reference(self, path: str) -> bool:
        return bool(self.references) and nearest(path, self.roots) in self.references

    def of(self, path: str) -> str | None:
        """Why the file must never be changed, if so."""
        if self.is_reference(path):
            return REFERENCE
        return BUNDLED if _folder_traits(os.path.dirname(path))[0] else None


@functools.lru_cache(2**16)
def _folder_traits(folder: str) -> tuple[bool, bool, int]:
    """Whether it is in a bundle, or in a trash folder; and how many of its names say "copy"."""
    return (
        bool(_BUNDLE.search(f"{folder}/")),
        any(map(is_system_folder, with_parents(folder))),
        sum(bool(_COPY.search(name)) for name in folder.split("/")),
    )


def copy_marks(path: str) -> int:
    folder, _, name = path.rpartition("/")
    return _folder_traits(folder or "/")[2] + bool(_COPY.search(name))


class Chooser:
    def __init__(self, protection: Protection, rules: Sequence[str] = ()) -> None:
        self.protection = protection
        # In order of weight. The lowest value wins.
        self._criteria: list[tuple[str, Callable[[Copy], Any]]] = [
            (REFERENCE, lambda copy: not protection.is_reference(copy.path)),
            # A program may delete what is in its bundle or its trash, without asking.
            (
                "outside bundles and trash",
                lambda c: _folder_traits(c.path.rpartition("/")[0] or "/")[1::-1],
            ),
            *map(_criterion, rules),
            ("has companions", lambda copy: -len(copy.companions)),
            ("not named as a copy", lambda copy: copy_marks(copy.path)),
            _criterion("oldest"),
            # By folder first, so that of two equal folders one stays whole.
            ("first by name", lambda copy: copy.path.rpartition("/")),
        ]

    def rank(self, copy: Copy) -> list[Any]:
        return [value(copy) for _, value in self._criteria]

    def reason(self, winner: list[Any], runner_up: list[Any]) -> str:
        pairs = zip(self._criteria, winner, runner_up, strict=True)
        return next((why for (why, _), a, b in pairs if a != b), "first by name")


def _criterion(rule: str) -> tuple[str, Callable[[Copy], Any]]:
    if rule == "oldest":
        return rule, lambda copy: copy.mtime_ns
    if rule == "newest":
        return rule, lambda copy: -copy.mtime_ns
    if rule == "shortest":
        return "shortest path", lambda copy: len(copy.path)
    matches = compile_globs([rule]).match
    return f"matches {quote(rule)}", lambda copy: not any(map(matches, with_parents(copy.path)))
