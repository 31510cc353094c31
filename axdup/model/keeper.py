"""The keeper policy: which copy of a content stays. `best_version` extends it to versions."""

import functools
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple, TypeAlias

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
_HINT_OF_COPY = re.compile(r"op[iy]|ba[ck]|dup|\(")  # ten times as fast, and most names fail it

WORDS = ("oldest", "newest", "shortest")  # every other rule is a glob

BUNDLED = "in a managed bundle"
REFERENCE = "in a reference folder"
OWN_COMPANIONS = "has companions that the keeper lacks"
_OUTSIDE = "outside bundles and trash"
_NOT_A_COPY = "not named as a copy"
_BY_NAME = "first by name"
_SHORTEST = "shortest path"
_MATCHES = "matches "
# A reason for each place in a copy's rank, before and after those of the user's rules.
_SAFETY = (_OUTSIDE, REFERENCE, _OUTSIDE)
_GUESSES = ("has companions", _NOT_A_COPY, "oldest", _BY_NAME, _BY_NAME)

_CACHED = 2**16  # folders

Rank: TypeAlias = tuple[float | str, ...]  # the lowest is the keeper's


class Copy(NamedTuple):
    path: str
    mtime_ns: int  # of the oldest in its family, so that companions rank alike
    companions: tuple[str, ...] = ()  # their extensions


class Content(NamedTuple):
    digest: str
    size: int
    copy: Copy  # of its exact copies, the one that is kept
    families: frozenset[str]  # the stems under which it has companions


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
        folder, _, _ = path.rpartition("/")
        return BUNDLED if _place_of(folder).in_bundle else None


class _Place(NamedTuple):
    in_bundle: bool
    in_trash: bool  # or in a snapshot
    copy_marks: int  # how many of its names say "copy"


@functools.lru_cache(_CACHED)
def _place_of(folder: str) -> _Place:
    """The folder is a path up to its last slash, so the top one is empty."""
    return _Place(
        in_bundle=bool(_BUNDLE.search(f"{folder}/")),
        in_trash=any(map(is_system_folder, with_parents(folder or "/"))),
        copy_marks=sum(map(_says_copy, folder.split("/"))),
    )


def _says_copy(name: str) -> bool:
    return bool(_HINT_OF_COPY.search(name.lower()) and _COPY.search(name))


def is_live(path: str) -> bool:
    """Whether the file is outside snapshots and trash, which are emptied without asking."""
    folder, _, name = path.rpartition("/")
    return not (_place_of(folder).in_trash or is_system_file(name))


class _Rule(NamedTuple):
    reason: str
    score: Callable[[Copy], int]  # the lowest wins


def _rule(text: str) -> _Rule:
    if text == "oldest":
        return _Rule(text, lambda copy: copy.mtime_ns)
    if text == "newest":
        return _Rule(text, lambda copy: -copy.mtime_ns)
    if text == "shortest":
        return _Rule(_SHORTEST, lambda copy: len(copy.path))
    matches = compile_globs([text]).match

    @functools.lru_cache(_CACHED)
    def matches_above(folder: str) -> bool:
        return any(map(matches, with_parents(folder or "/")))

    def score(copy: Copy) -> int:
        folder, _, _ = copy.path.rpartition("/")
        return 0 if matches_above(folder) or matches(copy.path) else 1

    return _Rule(f"{_MATCHES}{quote(text)}", score)


def is_by_users_rule(reason: str) -> bool:
    """Whether a keeper's reason comes from `--keep`. "oldest" may be a guess, so it cannot tell."""
    return reason in ("newest", _SHORTEST) or reason.startswith(_MATCHES)


class Chooser:
    """Among copies: safety first, then the user's rules, then guesses to break their ties."""

    def __init__(self, protection: Protection, rules: Sequence[str] = ()) -> None:
        self.protection, self.rules = protection, rules
        self._rules = [_rule(text) for text in rules]
        self._reasons = (*_SAFETY, *(rule.reason for rule in self._rules), *_GUESSES)
        self._roots = frozenset(protection.roots)
        self._is_reference = functools.lru_cache(_CACHED)(protection.is_reference)

    def rank(self, copy: Copy) -> Rank:
        folder, _, name = copy.path.rpartition("/")
        place = _place_of(folder)
        # A file has its folder's answer, unless it is a root itself.
        is_reference = self._is_reference(copy.path if copy.path in self._roots else folder or "/")
        # A program may delete what is in its bundle, without asking.
        rank: Rank = (place.in_trash, not is_reference, place.in_bundle)
        for rule in self._rules:
            rank += (rule.score(copy),)
        marks = place.copy_marks + _says_copy(name)
        # By folder before name, so that of two equal folders one stays whole.
        return (*rank, -len(copy.companions), marks, copy.mtime_ns, folder, name)

    def firm_rank(self, copy: Copy) -> Rank:
        """By safety and the user's rules alone."""
        return self.rank(copy)[: -len(_GUESSES)]

    def firm_merits(self, copy: Copy) -> list[tuple[str, float | str]]:
        """Each place of `firm_rank`, after the reason that it gives."""
        return list(zip(self._reasons, self.rank(copy), strict=True))[: -len(_GUESSES)]

    def guessed_merits(self, copy: Copy) -> list[tuple[str, float | str]]:
        return list(zip(self._reasons, self.rank(copy), strict=True))[-len(_GUESSES) :]

    def reason(self, keeper: Rank, runner_up: Rank) -> str:
        return _deciding(self._reasons, keeper, runner_up)

    def why_it_stays(self, names: Iterable[Copy], kept: Sequence[Copy]) -> str | None:
        """Why a file with these names cannot go although others are kept, if so."""
        for name in names:
            if name.companions and not any(_has_companions_of(name, other) for other in kept):
                return OWN_COMPANIONS
            if why := self.protection.of(name.path):
                return why
        return None


def _has_companions_of(copy: Copy, keeper: Copy) -> bool:
    return Counter(copy.companions) <= Counter(keeper.companions)


def _deciding(reasons: Sequence[str], keeper: Rank, runner_up: Rank) -> str:
    for reason, ours, theirs in zip(reasons, keeper, runner_up, strict=True):
        if ours != theirs:
            return reason
    return _BY_NAME
