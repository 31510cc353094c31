"""Find the events among the sources' folders: those that a person named, of one stretch of time."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import pairwise
from typing import TypeAlias

from axdup.importing.typed_names import NamedFolder, named_albums_of, named_folders_of
from axdup.model.companions import is_sidecar
from axdup.model.keeper import is_named_as_copy
from axdup.model.source_files import SourceFile

Shot: TypeAlias = list[SourceFile]  # a photo and its companions, or one file alone

_LONGEST = 100  # days, which is a summer or a long journey
_PAUSE = 7  # days without a photo that part one occasion from the next
_DEEPEST = 32  # named folders within each other that are looked at
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?=(?:[01]\d[0-3]\d)?(?!\d))")


@dataclass(frozen=True)
class Span:
    """When an event took place: a day for each of its shots but the strays, in order."""

    days: Sequence[date]

    @cached_property
    def busiest(self) -> "Span":
        return Span(max(_occasions(self.days), key=len))

    def is_near(self, other: "Span", days: int) -> bool:
        return max(self.days[0] - other.days[-1], other.days[0] - self.days[-1]).days <= days

    def count_within(self, other: "Span") -> int:
        return bisect_right(self.days, other.days[-1]) - bisect_left(self.days, other.days[0])

    @property
    def is_dense(self) -> bool:
        """Whether it has several shots, and some on one day in three, as a feast or a trip has."""
        return len(self.days) > 1 and 3 * len(set(self.days)) > (self.days[-1] - self.days[0]).days

    def has(self, day: date) -> bool:
        return self.days[0] <= day <= self.days[-1]


def span_of(name: str, days: Iterable[date]) -> Span | None:
    """None unless the shots of a folder with this name belong together in time."""
    every, years = sorted(days), set(map(int, _YEAR.findall(name)))
    numbers = [day.toordinal() for day in every]
    windows = [(start, bisect_right(numbers, day + _LONGEST)) for start, day in enumerate(numbers)]
    if not windows:
        return None
    start, end = max(windows, key=lambda x: (x[1] - x[0], every[x[0]].year in years))
    within, strays = every[start:end], every[:start] + every[end:]
    if len(_occasions(strays)) > 1:
        allowed = len(every) // 20
    elif {within[0].year} == years:  # then even a second camera with a wrong clock is a stray
        allowed = len(within)
    else:
        allowed = min(max(1, len(every) // 5), len(within) - 1)
    return Span(within) if len(strays) <= allowed else None


def _occasions(days: Sequence[date]) -> list[Sequence[date]]:
    starts = (n for n in range(len(days)) if not n or (days[n] - days[n - 1]).days > _PAUSE)
    return [days[start:end] for start, end in pairwise([*starts, len(days)])]


@dataclass(frozen=True, eq=False)
class Event:
    folder: NamedFolder
    span: Span
    shots: Mapping[str, date | None]  # by their content
    takes_subfolders: bool

    @property
    def day(self) -> date:
        """The one that gives its year."""
        return self.span.busiest.days[0]


class Events:
    """A folder's dates are read only once one of its files is asked about."""

    def __init__(
        self,
        shots: Iterable[Shot],
        contents: Mapping[str, str],
        day_of: Callable[[Shot], date | None],
    ) -> None:
        self._contents, self._day_of = contents, day_of
        self._ways: dict[str, set[tuple[NamedFolder, ...]]] = defaultdict(set)  # by content
        self._own: dict[NamedFolder, list[Shot]] = defaultdict(list)
        self._subfolders: dict[NamedFolder, set[NamedFolder]] = defaultdict(set)
        self._events: dict[NamedFolder, Event | None] = {}
        self._has_days: dict[NamedFolder, bool] = {}
        for shot in shots:
            albums = ((album,) for album in named_albums_of(shot[0]))
            for way in filter(None, (named_folders_of(shot[0])[:_DEEPEST], *albums)):
                for content in self._contents_of(shot):
                    self._ways[content].add(way)
                if not is_sidecar(shot[0].name):
                    self._own[way[-1]].append(shot)
                    for outer, inner in pairwise(way):
                        self._subfolders[outer].add(inner)

    def of(self, shot: Shot) -> Event | None:
        """Of those in which it has a copy, the one with most shots from those days."""
        events = {event for way in self._ways_to(shot) if (event := self._on(way))}
        if len(events) < 2:
            return next(iter(events), None)
        if day := self._day_of(shot):  # rather not one in which it is a stray
            events = {event for event in events if event.span.has(day)} or events
        those_days = min((event.span for event in events), key=_length)

        def rank(event: Event) -> tuple[object, ...]:
            count = event.span.count_within(those_days)
            is_lone = len(event.shots) == 1  # a photo that was picked out of the other
            name = event.folder.name
            by_name = is_named_as_copy(name), -len(name)
            return -count, is_lone, _length(event.span), by_name, event.folder

        return min(events, key=rank)

    def names_of(self, shot: Shot) -> list[str]:
        """The typed names on the way to it, or to the copy that has most of them."""
        return [folder.name for folder in max(sorted(self._ways_to(shot)), key=len, default=())]

    def lies_among_undated(self, shot: Shot) -> bool:
        """Whether nothing in its named folders has a day."""
        folders = {way[-1] for way in self._ways_to(shot)}
        for folder in folders - self._has_days.keys():
            self._has_days[folder] = any(map(self._day_of, self._own[folder]))
        return not any(self._has_days[folder] for folder in folders)

    def _contents_of(self, shot: Shot) -> list[str]:
        """Two photos may have equal sidecars."""
        files = [file for file in shot if not is_sidecar(file.name)] or shot
        return [self._contents[file.path] for file in files]

    def _ways_to(self, shot: Shot) -> set[tuple[NamedFolder, ...]]:
        return {way for content in self._contents_of(shot) for way in self._ways.get(content, ())}

    def _on(self, way: Sequence[NamedFolder]) -> Event | None:
        for folder in way:
            if (event := self._event(folder)) and (event.takes_subfolders or folder == way[-1]):
                return event
        return None

    def _event(self, folder: NamedFolder) -> Event | None:
        if folder not in self._events:
            self._events[folder] = self._find(folder)
        return self._events[folder]

    def _find(self, folder: NamedFolder) -> Event | None:
        shots = self._days(self._all_in(folder))
        if not (span := span_of(folder.name, filter(None, shots.values()))):
            return None
        if self._is_whole(folder, span):
            return Event(folder, span, shots, takes_subfolders=True)
        shots = self._days(self._own[folder])
        span = span_of(folder.name, filter(None, shots.values()))
        return Event(folder, span, shots, takes_subfolders=False) if span else None

    def _is_whole(self, folder: NamedFolder, span: Span) -> bool:
        """As "Italy" is with "Rome" and "Pisa". "Holidays" only collects events."""
        subfolders = self._subfolders[folder]
        if not _YEAR.search(folder.name):
            only_wraps = len(subfolders) == 1 and not self._own[folder]
            if only_wraps or any(_YEAR.search(inner.name) for inner in subfolders):
                return False
        parts = (event.span for event in map(self._event, subfolders) if event)
        return all(part.is_near(span.busiest, _PAUSE) for part in parts)

    def _all_in(self, folder: NamedFolder) -> list[Shot]:
        inner = (shot for sub in sorted(self._subfolders[folder]) for shot in self._all_in(sub))
        return [*self._own[folder], *inner]

    def _days(self, shots: Iterable[Shot]) -> dict[str, date | None]:
        days: dict[str, date | None] = {}
        for shot in shots:
            content = self._contents[shot[0].path]
            days[content] = days.get(content) or self._day_of(shot)
        return days


def _length(span: Span) -> tuple[int, date]:
    return (span.days[-1] - span.days[0]).days, span.days[0]
