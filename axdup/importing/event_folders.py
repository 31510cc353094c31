"""Choose each new photo's folder: that of its event, which the archive may have already."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from functools import cached_property
from itertools import groupby
from typing import TypeVar

from axdup.catalogue.disk_landmarks import places_now
from axdup.fs.tree import walk_tree
from axdup.importing.events import Event, Events, Shot, Span, span_of
from axdup.importing.folder_dates import date_in_folder
from axdup.importing.layout import UNDATED, Layout
from axdup.importing.typed_names import is_typed_folder, plain
from axdup.media.metadata.written_dates import Period
from axdup.model.companions import is_sidecar
from axdup.model.filters import is_system_folder
from axdup.model.journal import ImportIntent
from axdup.model.source_files import SourceFile

_Item = TypeVar("_Item")

_SAME_NAME = 30  # days between two folders of one name that are still one event
_SAMPLE = 200  # files of an archive's folder whose dates are read
_GLANCE = 4  # those that are read to see whether it is from about a day at all
_LONGEST_NAME = 200  # bytes
_DATE = re.compile(r"(?<!\d)(?:19|20)\d\d(?:[-_. ]?\d\d){0,2}(?!\d)")


class ArchiveFolders:
    """The folders in which the archive has photos, each by its path from the top."""

    def __init__(
        self,
        archive: str,
        contents: Mapping[str, str],
        day_of: Callable[[Shot], date | None],
        imported: Callable[[], Iterable[ImportIntent]],
    ) -> None:
        """`contents` has its copies of the sources' files. `imported` tells of earlier imports."""
        self._top, self._day_of, self._imported = os.path.join(archive, ""), day_of, imported
        self.holding: dict[str, list[str]] = defaultdict(list)  # by content
        self._spans: dict[str, Span | None] = {}
        self._events_on: dict[date, list[str]] = {}
        for path, content in contents.items():
            self.holding[content].append(self._folder_of(path))

    @cached_property
    def files(self) -> dict[str, list[str]]:
        """The photos and videos in each folder that has a typed name and may take new ones."""
        places, found = places_now(), {}

        def is_open(folder: str) -> bool:
            place = places.of_folder(folder)
            return not (place.why_transient or place.why_closed or is_system_folder(folder))

        entries = walk_tree(self._top.rstrip("/") or "/", is_open)
        for path, inside in groupby(entries, lambda entry: entry.path.rpartition("/")[0]):
            if _is_named(folder := path[len(self._top) :]):
                files = (x for x in inside if x.is_file(follow_symlinks=False))
                found[folder] = sorted(x.path for x in files if not is_sidecar(x.name))
        return {folder: paths for folder, paths in sorted(found.items()) if paths}

    def span(self, folder: str) -> Span | None:
        if folder not in self._spans:
            self._spans[folder] = span_of(os.path.basename(folder), self._days(folder, _SAMPLE))
        return self._spans[folder]

    def events_on(self, day: date) -> list[str]:
        """The folders of the feasts and trips that were going on then."""
        if day not in self._events_on:
            near = (x for x, seen in self._glances if abs((seen - day).days) <= _SAME_NAME)
            spans = ((folder, self.span(folder)) for folder in dict.fromkeys(near))
            self._events_on[day] = [
                x for x, span in spans if span and span.busiest.is_dense and span.busiest.has(day)
            ]
        return self._events_on[day]

    def is_undated(self, folder: str) -> bool:
        return not any(self._days(folder, _SAMPLE))

    def has_folder(self, way: Sequence[str]) -> bool:
        return os.path.isdir(os.path.join(self._top, *way))

    @cached_property
    def _glances(self) -> list[tuple[str, date]]:
        return [(folder, day) for folder in self.files for day in self._days(folder, _GLANCE)]

    def _days(self, folder: str, most: int) -> Iterator[date]:
        paths = _sample(self.files.get(folder, []), most)
        return filter(None, (self._day_of([SourceFile(path, "", 0, 0)]) for path in paths))

    def once_named(self, name: str) -> list[str]:
        """Where most files now are that an import put into a folder of this name."""
        now: Counter[str] = Counter()
        for intent in _sample(self._imported_by_folder.get(plain(name), []), _SAMPLE):
            for path in self._by_name.get(os.path.basename(intent.path), ()):
                with suppress(OSError):
                    if os.path.getsize(path) == intent.size:
                        now[self._folder_of(path)] += 1
        return [folder for folder, _ in now.most_common()]

    @cached_property
    def _imported_by_folder(self) -> dict[str, list[ImportIntent]]:
        found = defaultdict(list)
        for intent in self._imported() if self.files else ():
            found[plain(os.path.basename(os.path.dirname(intent.path)))].append(intent)
        return found

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for paths in self.files.values():
            for path in paths:
                found[os.path.basename(path)].append(path)
        return found

    def _folder_of(self, path: str) -> str:
        return os.path.dirname(path.removeprefix(self._top))


def _sample(items: Sequence[_Item], most: int) -> Sequence[_Item]:
    return items[:: 1 + len(items) // most]


class EventFolders:
    def __init__(
        self,
        layout: Layout,
        shots: Sequence[Shot],
        contents: Mapping[str, str],
        day_of: Callable[[Shot], date | None],
        archive: ArchiveFolders,
    ) -> None:
        self._layout, self._contents, self._day_of = layout, contents, day_of
        self._archive, self._events = archive, Events(shots, contents, day_of)
        self._chosen: dict[Event, str] = {}
        self._planned: dict[str, Span] = {}
        self._archived: dict[str, list[Shot]] = defaultdict(list)  # by their source's folder
        self._of_days: dict[str, dict[date | None, str]] = {}  # likewise
        self._of_undated: dict[tuple[str, int | None], str | None] = {}
        new = []
        for shot in shots:
            if contents[shot[0].path] in archive.holding:
                self._archived[shot[0].home].append(shot)
            elif not is_sidecar(shot[0].name):
                new.append(shot)
        # Where two become one folder, or want one name, the larger has its way.
        events = set(filter(None, map(self._events.of, new)))
        for event in sorted(events, key=lambda x: (-len(x.shots), x.day, x.folder)):
            self._folder_of(event)

    def way_to(self, shot: Shot, when: date | Period | None) -> list[str]:
        """The names on the way down from the archive's top."""
        file, event, day = shot[0], self._events.of(shot), self._day_of(shot)
        # What is no photo keeps its own folders, unless it lies right in an event's.
        if is_sidecar(file.name) and not (event and event.folder.within_source == file.folder):
            return self._layout.folders(None, file.folder)
        if event:
            return self._folder_of(event).split("/")
        names = self._events.names_of(shot)
        if (day or names) and (folder := self._named_days(file.home).get(day)):
            return folder.split("/")
        is_undated = names and not day and self._events.lies_among_undated(shot)
        year = when.year if when else None
        if is_undated and (folder := self._namesake(_as_folder(names[-1]), year)):
            return folder.split("/")
        if isinstance(when, Period):  # its folder tells only the month or the year
            name = next(filter(date_in_folder, reversed(names)), names[-1] if names else "")
            inner = file.folder if name or when.month else ""  # "Takeout/..." would say nothing
            return self._layout.folders(when, inner, _as_folder(name))
        if names and not day:
            return [UNDATED, *map(_as_folder, names)]
        way = self._layout.folders(day, file.folder)
        # A folder for that day shows that not all of its photos are the event's.
        if day and not names and not self._archive.has_folder(way):
            folders = self._archive.events_on(day)
            return folders[0].split("/") if len(folders) == 1 else way
        return way

    def _namesake(self, name: str, year: int | None) -> str | None:
        """The one event that has or had this name, for a folder in which nothing has a day."""
        if (name, year) not in self._of_undated:
            folders = [
                folder
                for folder in {*self._named(name), *self._archive.once_named(name)[:1]}
                if (span := self._span(folder)) and year in (None, span.busiest.days[0].year)
            ]
            alike = (x for x in self._alike(name) if _words(os.path.basename(x)) == _words(name))
            # With no year, "Birthday" may as well be "Birthday 2011-10-04".
            is_sure = len(folders) == 1 and (year or {*filter(self._span, alike)} <= {*folders})
            self._of_undated[name, year] = folders[0] if is_sure else None
        return self._of_undated[name, year]

    def _alike(self, name: str) -> list[str]:
        """The folders that have a word of this name."""
        return sorted({folder for word in _words(name) for folder in self._by_word.get(word, ())})

    def _named(self, name: str) -> list[str]:
        return [x for x in self._alike(name) if plain(os.path.basename(x)) == plain(name)]

    def _named_days(self, source: str) -> dict[date | None, str]:
        """The archive's event in which a source folder's other photos of each day, or none, are."""
        if source not in self._of_days:
            votes: Counter[tuple[date | None, str]] = Counter()
            for shot in self._archived[source]:
                for folder in self._archive.holding[self._contents[shot[0].path]]:
                    if _is_named(folder) and folder in self._archive.files:
                        day = self._day_of(shot)
                        if not day or self._archive.span(folder):
                            votes[day, folder] += 1
            self._of_days[source] = dict(vote for vote, _ in reversed(votes.most_common()))
        return self._of_days[source]

    def _folder_of(self, event: Event) -> str:
        if event not in self._chosen:
            folder = self._chosen[event] = next(self._to_join(event), None) or self._new(event)
            if folder not in self._archive.files:
                self._planned.setdefault(folder, event.span)
                for word in _words(os.path.basename(folder)):
                    self._by_word[word].add(folder)
        return self._chosen[event]

    def _to_join(self, event: Event) -> Iterator[str]:
        """The folders that are this event, the surest first."""
        name = _as_folder(event.folder.name)
        words = _words(name)
        yield from self._near(event, self._named(name), _SAME_NAME)
        renamed = self._archive.once_named(name)
        yield from self._near(event, renamed, _SAME_NAME)
        if date_in_folder(name):  # which may have been all that dated it
            yield from filter(self._archive.is_undated, renamed[:1])
        yield from self._holding_much_of(event)
        # As "Wedding" and "2009 Anna's wedding" do.
        others = ((folder, _words(os.path.basename(folder))) for folder in self._alike(name))
        yield from self._near(event, (x for x, its in others if its <= words or words <= its), 1)

    def _near(self, event: Event, folders: Iterable[str], days: int) -> Iterator[str]:
        for folder in folders:
            if (span := self._span(folder)) and span.is_near(event.span, days):
                yield folder

    def _span(self, folder: str) -> Span | None:
        return self._planned.get(folder) or self._archive.span(folder)

    def _holding_much_of(self, event: Event) -> Iterator[str]:
        """One shared photo is not enough: "Honeymoon" may begin with one of the wedding."""
        shared = Counter(x for shot in event.shots for x in self._archive.holding.get(shot, ()))
        for folder, _ in shared.most_common():
            if span := self._archive.span(folder):
                near = sum(span.is_near(Span([day]), 1) for day in event.span.days)
                if 2 * near >= len(event.span.days):
                    yield folder

    def _new(self, event: Event) -> str:
        """If another event has its name, its day is added."""
        name, source = _as_folder(event.folder.name), event.folder.within_source
        folder = "/".join(self._layout.folders(event.day, source, name))
        if any(plain(other) == plain(folder) and self._span(other) for other in self._alike(name)):
            return "/".join(self._layout.folders(event.day, source, f"{name} {event.day}"))
        return folder

    @cached_property
    def _by_word(self) -> dict[str, set[str]]:
        """The archive's folders by the words of their names. Those planned are added."""
        found = defaultdict(set)
        for folder in self._archive.files:
            for word in _words(os.path.basename(folder)):
                found[word].add(folder)
        return found


def _is_named(folder: str) -> bool:
    return is_typed_folder(os.path.basename(folder))


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", _DATE.sub(" ", plain(name)))) or {name}


def _as_folder(name: str) -> str:
    """An album's title may be any text."""
    name = name.replace("/", "-").replace("\0", "").strip()
    while len(os.fsencode(name)) > _LONGEST_NAME:
        name = name[: min(len(name) - 1, _LONGEST_NAME)]
    return name
