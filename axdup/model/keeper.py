"""Which copy stays."""

import functools
import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

from axdup.model.display import quote
from axdup.model.filters import compile_globs, is_system_file, is_system_folder
from axdup.model.paths import nearest, with_parents

_BUNDLE = re.compile(
    r"(\.(photoslibrary|photolibrary|aplibrary|migratedphotolibrary|lrdata|lrlibrary|cocatalog"
    r"|imovielibrary|fcpbundle|app)|/\.(git|hg|svn))/",
    re.IGNORECASE,
)
_COPY_WORDS = r"(?<![a-z])(copy|copies|kopie|kopia|copia|copie|back-?ups?|bak|duplicates?)(?![a-z])"
_COPY = re.compile(rf"{_COPY_WORDS}|\(\d{{1,3}}\)(\.\w+)?\Z", re.IGNORECASE)

WORDS = ("oldest", "newest", "shortest")  # every other rule is a glob

BUNDLED = "in a managed bundle"
REFERENCE = "in a reference folder"
_OUTSIDE = "outside bundles and trash"


class Copy(NamedTuple):
    path: str
    mtime_ns: int  # of the oldest in its family, so that companions rank alike
    companions: tuple[str, ...] = ()  # their extensions


def unmatched_warnings(
    rules: Sequence[str], folders: Callable[[], Iterable[tuple[str, Iterable[str]]]]
) -> list[str]:
    """A sentence for each glob that matches nothing. `folders` gives them with their names."""
    warnings = []
    for rule in (rule for rule in rules if rule not in WORDS):
        matches = compile_globs([rule]).match
        parents = (parent for folder, _ in folders() for parent in with_parents(folder))
        files = (os.path.join(folder, name) for folder, names in folders() for name in names)
        if not any(map(matches, chain(parents, files))):
            warnings.append(f"The rule --keep {quote(rule)} matched nothing that was scanned.")
    return warnings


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
        return BUNDLED if _traits_above(path).in_bundle else None


class _Traits(NamedTuple):
    in_bundle: bool
    in_trash: bool  # or in a snapshot
    copy_marks: int  # how many of its names say "copy"


def _traits_above(path: str) -> _Traits:
    return _folder_traits(path.rpartition("/")[0] or "/")


@functools.lru_cache(2**16)
def _folder_traits(folder: str) -> _Traits:
    return _Traits(
        bool(_BUNDLE.search(f"{folder}/")),
        any(map(is_system_folder, with_parents(folder))),
        sum(bool(_COPY.search(name)) for name in folder.split("/")),
    )


def copy_marks(path: str) -> int:
    return _traits_above(path).copy_marks + bool(_COPY.search(path.rpartition("/")[2]))


def is_live(path: str) -> bool:
    """Whether the file is outside snapshots and trash, which are emptied without asking."""
    return not (_traits_above(path).in_trash or is_system_file(path.rpartition("/")[2]))


class Chooser:
    def __init__(self, protection: Protection, rules: Sequence[str] = ()) -> None:
        self.protection, self.rules = protection, rules
        # In order of weight. The lowest value wins.
        self._criteria: list[tuple[str, Callable[[Copy], Any]]] = [
            (_OUTSIDE, lambda copy: _traits_above(copy.path).in_trash),
            (REFERENCE, lambda copy: not protection.is_reference(copy.path)),
            # A program may delete what is in its bundle, without asking.
            (_OUTSIDE, lambda copy: _traits_above(copy.path).in_bundle),
            *map(_criterion, rules),
        ]
        self._firm = len(self._criteria)
        self._criteria += [
            ("has companions", lambda copy: -len(copy.companions)),
            ("not named as a copy", lambda copy: copy_marks(copy.path)),
            _criterion("oldest"),
            # By folder first, so that of two equal folders one stays whole.
            ("first by name", lambda copy: copy.path.rpartition("/")),
        ]

    def rank(self, copy: Copy) -> list[Any]:
        return [value(copy) for _, value in self._criteria]

    def firm_rank(self, copy: Copy) -> list[Any]:
        """By safety and the user's rules alone, without the guesses that break their ties."""
        return [value(copy) for _, value in self._criteria[: self._firm]]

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
