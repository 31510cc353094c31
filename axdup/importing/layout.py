"""The template that says in which folder of an archive a photo belongs."""

import string
from datetime import date

from axdup.display import quote
from axdup.media.metadata.written_dates import Period
from axdup.model.errors import AxdupError
from axdup.model.filters import is_system_folder
from axdup.model.paths import with_parents

DEFAULT_LAYOUT = "{year}/{event}"
UNDATED = "undated"

_DATE_FIELDS = {"year", "month", "day", "event"}
_FIELDS = {*_DATE_FIELDS, "folder"}


class Layout:
    def __init__(self, template: str) -> None:
        """Refuses a template that could lead out of the archive, or out of a scan's sight."""
        self._template = template
        self.needs_days = not _DATE_FIELDS.isdisjoint(self._fields())
        self.has_events = "event" in self._fields()
        sample = self._filled(Period(2001, 2, 3), "folder", "event")
        if sample.startswith(("/", "~")) or ".." in sample.split("/") or "\0" in sample:
            raise self._refusal("it must stay inside the archive")
        if any(map(is_system_folder, with_parents(f"/{sample}"))):
            raise self._refusal("scans leave out a folder of that name")

    def folders(self, day: date | Period | None, folder: str, event: str = "") -> list[str]:
        """The names on the way down from the archive's top. `folder` is relative to its source."""
        if self.needs_days and not day:
            path = f"{UNDATED}/{folder}"
        else:
            path = self._filled(
                Period(day.year, day.month, day.day) if day else Period(1), folder, event
            )
        # With an empty folder, ".{folder}." would be "..".
        return [name for name in path.split("/") if name not in ("", ".", "..")]

    def _filled(self, when: Period, folder: str, event: str) -> str:
        """Of a month or a year alone, as far as that goes."""
        numbers = f"{when.year:04}", *(f"{number:02}" for number in when[1:] if number)
        known = dict(zip(("year", "month", "day"), numbers, strict=False), folder=folder)
        if event or when.month:
            known["event"] = event or "-".join(numbers)
        levels = []
        for level in self._template.split("/"):
            try:
                levels.append(level.format_map(known))
            except KeyError:
                return "/".join([*levels, UNDATED, folder])
        return "/".join(levels)

    def _fields(self) -> set[str]:
        try:
            parts = list(string.Formatter().parse(self._template))
        except ValueError:
            raise self._refusal("its braces do not match") from None
        for _, name, form, conversion in parts:
            if name is not None and (name not in _FIELDS or form or conversion):
                raise self._refusal(
                    "its fields can be {year}, {month}, {day}, {event} and {folder}"
                )
        if not self._template:
            raise self._refusal("it is empty. Use . for the top of the archive")
        return {name for _, name, _, _ in parts if name}

    def _refusal(self, why: str) -> AxdupError:
        return AxdupError(f"--layout cannot be {quote(self._template) or repr('')}: {why}.")
