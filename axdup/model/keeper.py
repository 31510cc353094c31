"""The keeper policy: which copy of a content stays. `best_version` extends it to versions."""

import functools
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple, TypeAlias

from axdup.display import quote
from axdup.model.filters import compile_globs
from axdup.model.paths import with_parents
from axdup.model.places import (
    LISTED,
    LISTED_TWICE,
    MANAGED,
    OFF_THE_CARD,
    ON_A_DRIVE,
    OUTSIDE_BACKUPS,
    REFERENCE,
    Places,
)

_COPY_WORDS = r"(?<![a-z])(copy|copies|kopie|kopia|copia|copie|back-?ups?|bak|duplicates?)(?![a-z])"
_COPY = re.compile(rf"{_COPY_WORDS}|\(\d{{1,3}}\)(\.\w+)?\Z", re.IGNORECASE)
_HINT_OF_COPY = re.compile(r"op[iy]|ba[ck]|dup|\(")  # ten times as fast, and most names fail it
_TELLING = re.compile(rf"{_HINT_OF_COPY.pattern}|/\.")  # a hidden name may be one for trash

WORDS = ("oldest", "newest", "shortest")  # every other rule is a glob

OWN_COMPANIONS = "has companions that the keeper lacks"
MOST_ASSETS = "holds the most"
_COMPANIONS = "has companions"
# Reports store a reason, and programs compare it. So only the words that a person reads differ.
_IN_WORDS = {
    OWN_COMPANIONS: "has a sidecar, RAW file or clip that the keeper lacks",
    MOST_ASSETS: "has the most that the others lack",
    _COMPANIONS: "has a sidecar, RAW file or clip",
}
_OWN_TAGS = "has tags that the keeper lacks"
_OUTSIDE = "outside bundles and trash"
_NOT_A_COPY = "not named as a copy"
_BY_NAME = "first by name"
_SHORTEST = "shortest path"
_MATCHES = "matches "
# A reason for each place in a copy's rank, before and after those of the user's rules.
_SAFETY = (_OUTSIDE, REFERENCE, _OUTSIDE, "a single file", OFF_THE_CARD, OUTSIDE_BACKUPS)
_GUESSES = (
    *(LISTED, MANAGED, ON_A_DRIVE, "not in a hidden folder", "has tags", _COMPANIONS),
    *(_NOT_A_COPY, "oldest", _BY_NAME, _BY_NAME),
)

_CACHED = 2**16  # folders

Rank: TypeAlias = tuple[float | str, ...]  # the lowest is the keeper's


class Copy(NamedTuple):
    path: str
    mtime_ns: int  # of the oldest in its family, so that companions rank alike
    companions: tuple[str, ...] = ()  # their extensions
    attributes: frozenset[str] = frozenset()  # the tags in its family's extended attributes


class Content(NamedTuple):
    digest: str
    size: int
    copy: Copy  # of its exact copies, the one that is kept
    families: frozenset[str]  # the stems under which it has companions

    @property
    def file(self) -> tuple[str, str]:
        """Its path and its digest, as a decoder takes them."""
        return self.copy.path, self.digest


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


@functools.lru_cache(_CACHED)
def _copy_marks(folder: str) -> int:
    """How many of its names say "copy"."""
    return sum(map(is_named_as_copy, folder.split("/")))


def is_named_as_copy(name: str) -> bool:
    return bool(_HINT_OF_COPY.search(name.lower()) and _COPY.search(name))


def telling_names(paths: Sequence[str]) -> Iterator[int]:
    """The numbers of those whose name may give them another standing than their folder's files."""
    names = "/" + "/".join([path.rpartition("/")[2] for path in paths]).lower()
    number, end = -1, 0
    for hint in _TELLING.finditer(names):
        number += names.count("/", end, hint.end())
        end = hint.end()
        yield number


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


def reason_in_words(reason: str) -> str:
    return _IN_WORDS.get(reason, reason)


def is_by_users_rule(reason: str) -> bool:
    """Whether a keeper's reason comes from `--keep`. "oldest" may be a guess, so it cannot tell."""
    return reason in ("newest", _SHORTEST) or reason.startswith(_MATCHES)


class Chooser:
    """Among copies: safety first, then the user's rules, then guesses to break their ties."""

    def __init__(self, places: Places, rules: Sequence[str] = ()) -> None:
        self.places, self.rules = places, rules
        self._rules = [_rule(text) for text in rules]
        self._reasons = (*_SAFETY, *(rule.reason for rule in self._rules), *_GUESSES)

    def __reduce__(self) -> tuple[object, ...]:
        return Chooser, (self.places, self.rules)  # its rules are closures

    def rank(self, copy: Copy) -> Rank:
        folder, _, name = copy.path.rpartition("/")
        place = self.places.of(copy.path)
        return (
            place.why_transient is not None,
            not place.is_reference,
            place.is_disposable,
            place.pooled is not None,
            place.card is not None,
            place.backup is not None,
            *[rule.score(copy) for rule in self._rules],
            # These stay in any case. As guesses, they never put a poor version before a better one.
            not place.is_in_library,
            not place.library,
            not place.drive,
            folder.count("/."),  # most often a program's, where nobody would look for a photo
            -len(copy.attributes),
            -len(copy.companions),
            _copy_marks(folder) + is_named_as_copy(name),
            copy.mtime_ns,
            folder,  # before the name, so that of two equal folders one stays whole
            name,
        )

    def standing(self, copy: Copy) -> Rank:
        """Its rank, but for what breaks the last ties: its time, its folder and its name."""
        return self.rank(copy)[:-3]

    def reason_by_standing(self, keeper: Rank, runner_up: Rank, is_older: bool) -> str:
        """As `reason`, for copies in one kind of place."""
        return _deciding(self._reasons, (*keeper, 0, "", ""), (*runner_up, is_older, "", ""))

    def firm_rank(self, copy: Copy) -> Rank:
        """By safety and the user's rules alone."""
        return self.rank(copy)[: -len(_GUESSES)]

    def firm_merits(self, copy: Copy) -> list[tuple[str, float | str]]:
        """Each place of `firm_rank`, after the reason that it gives."""
        return list(zip(self._reasons, self.rank(copy), strict=True))[: -len(_GUESSES)]

    def guessed_merits(self, copy: Copy) -> list[tuple[str, float | str]]:
        return list(zip(self._reasons, self.rank(copy), strict=True))[-len(_GUESSES) :]

    def reason(self, ranks: Sequence[Rank]) -> str:
        """Why the first of these sorted ranks is the keeper's.

        It is a drive only if another file would be the keeper but for that, since `clean --only`
        can take that preference back.
        """
        at = self._reasons.index(ON_A_DRIVE)
        if is_off_drives := ranks[0][at]:
            return _deciding(self._reasons, *ranks[:2])
        plain = sorted((*rank[:at], is_off_drives, *rank[at + 1 :]) for rank in ranks)
        return _deciding(self._reasons, *plain[:2]) if plain[0] == ranks[0] else ON_A_DRIVE

    def why_it_stays(self, names: Iterable[Copy], kept: Sequence[Copy]) -> str | None:
        """Why a file with these names cannot go although others are kept, if so."""
        for name in names:
            place = self.places.of(name.path)
            if place.listed and any(
                place.shares_library_with(self.places.of(other.path)) for other in kept
            ):
                return LISTED_TWICE
            if place.why_fixed:
                return place.why_fixed
            borders = [place.border_to(self.places.of(other.path)) for other in kept]
            if all(borders):
                return borders[0]
            keepers = [other for other, border in zip(kept, borders, strict=True) if not border]
            if name.companions and not any(_has_companions_of(name, other) for other in keepers):
                return OWN_COMPANIONS
            if name.attributes and not any(name.attributes <= x.attributes for x in keepers):
                return _OWN_TAGS
        return None


def _has_companions_of(copy: Copy, keeper: Copy) -> bool:
    return Counter(copy.companions) <= Counter(keeper.companions)


def _deciding(reasons: Sequence[str], keeper: Rank, runner_up: Rank) -> str:
    for reason, ours, theirs in zip(reasons, keeper, runner_up, strict=True):
        if ours != theirs:
            return reason
    return _BY_NAME
