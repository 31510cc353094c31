"""Where a library is wrong about a file: it is another photo by now, or its date was a guess."""

import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta

from axdup.comparing.library_tags import is_correction
from axdup.fs.errors import Refused
from axdup.fs.opened import Opened
from axdup.media.metadata.capture_time import capture_time
from axdup.media.metadata.dated_names import moment_in_name
from axdup.media.metadata.values import is_plausible
from axdup.media.metadata.written_dates import find_date
from axdup.model.assets import Moment
from axdup.model.families import Families
from axdup.model.libraries import Item

_ZONES = timedelta(days=1)
_LONG_TRIP = timedelta(days=62)  # a folder is named for its first day or month


def is_another_photo(item: Item) -> bool:
    """As on a card that is used again. Neither alone tells: tags change a size, people a date."""
    dates = [moment for moment in (item.tags.taken, item.first_taken) if moment]
    with suppress(OSError):
        if dates and item.size not in (0, os.path.getsize(item.original)):
            own = _own_date(item.original)
            return bool(own) and all(is_correction(stated, own) for stated in dates)
    return False


def has_earlier_date(item: Item, families: Families) -> bool:
    """Whether its date there is only the file's time, or the day on which the program got it.

    Those come after the shot. A person who dates a scan chooses a day before that in its name.
    """
    if not item.tags.taken or item.first_taken:
        return False
    day = item.tags.taken.time.date()
    hints = _last_days(item, families)
    return any(day - last > _ZONES for last in hints) and not _own_date(item.original)


def _last_days(item: Item, families: Families) -> Iterator[date]:
    """On which the photo can have been taken, by its folder, its name and its companions."""
    path, moments = item.original, [moment_in_name(item.real_name)]
    if (written := find_date(os.path.basename(os.path.dirname(path)))) and written.period.month:
        yield written.period.start + _LONG_TRIP
    with suppress(OSError):
        moments += (_own_date(member) for member in families.of(path) if member != path)
    yield from (moment.time.date() for moment in moments if moment and is_plausible(moment))


def _own_date(path: str) -> Moment | None:
    with (
        suppress(Refused, OSError),
        Opened(path) as opened,
        open(opened.descriptor, "rb", closefd=False) as stream,
    ):
        return capture_time(stream, os.path.basename(path))
    return None
