"""The day on which a photo or video was taken. A file's mtime is no evidence of it."""

import re
from collections.abc import Mapping
from datetime import UTC, date, datetime, timedelta

from axdup.media.metadata.values import is_plausible
from axdup.model.assets import Moment
from axdup.model.companions import is_sidecar
from axdup.model.filetypes import is_picture

_WESTMOST, _EASTMOST = timedelta(hours=-12), timedelta(hours=14)

_COMPACT = r"(?P<year>199\d|20\d\d)(?P<month>\d\d)(?P<day>\d\d)"
_CLOCK = r"(?P<hour>[01]\d|2[0-3])(?P<minute>[0-5]\d)[0-5]\d(?:\d{3})?(?!\d)"
# Eight digits may be a counter, so they need a time, a known word before or a title after them.
_DATED_NAMES = [
    re.compile(pattern, re.IGNORECASE | re.ASCII)
    for pattern in (
        r"(?<!\d)(?P<year>(?:19|20)\d\d)([-_.])(?P<month>\d\d)\2(?P<day>\d\d)(?!\d)",
        rf"(?<!\d){_COMPACT}[-_ T]?{_CLOCK}",
        rf"(?<![a-z])(?:IMG|VID|WP|PANO|photo|video|screenshot|scan)[-_ ]{_COMPACT}(?!\d)",
        rf"\A{_COMPACT}[-_ ]+(?:[^\d._-]{{3}}|\d{{2,4}}\.)",
    )
]
_MILLISECONDS = re.compile(r"(?:FB_IMG_|mmexport|wx_camera_|microMsg\.)(1\d{9})\d{3}(?!\d)")
_IDENTIFIER = re.compile(
    r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{24,}"  # a UUID or a digest
    r"|\A\d+_\d+_\d+_[no]\.",  # from Facebook or Instagram
    re.IGNORECASE,
)


def family_day(members: Mapping[str, Moment | None]) -> date | None:
    """The one day of a family, or of a lone file, from each name and the time that its file gives.

    Pictures count before videos, then come sidecars, and then dates in the names.
    """
    names = sorted(members, key=lambda name: (is_sidecar(name), not is_picture(name), name))
    written = [members[name] for name in names]
    named = [moment_in_name(name.rpartition("/")[2]) for name in names]
    moments = [moment for moment in written + named if moment and is_plausible(moment)]
    if not moments:
        return None
    if moments[0].is_local:
        return moments[0].time.date()
    # It is in UTC. Another witness may know the local day; if not, our own zone is the best guess.
    instant = moments[0].time
    earliest, latest = (instant + _WESTMOST).date(), (instant + _EASTMOST).date()
    local_days = (moment.time.date() for moment in moments if moment.is_local)
    possible = (day for day in local_days if earliest <= day <= latest)
    return next(possible, instant.astimezone().date())


def moment_in_name(name: str) -> Moment | None:
    """As phones, messengers and screenshots write it. Of a local time it gives only the day."""
    name = _IDENTIFIER.sub("", name)
    if match := _MILLISECONDS.match(name):
        return Moment(datetime.fromtimestamp(int(match[1]), UTC), is_local=False)
    for pattern in _DATED_NAMES:
        if (match := pattern.search(name)) and (moment := _moment_of(match)):
            return moment
    return None


def _moment_of(match: re.Match[str]) -> Moment | None:
    try:
        day = datetime(int(match["year"]), int(match["month"]), int(match["day"]))
    except ValueError:
        return None
    if match.string.startswith("PXL_") and "hour" in match.groupdict():  # a Pixel's are in UTC
        time = day.replace(hour=int(match["hour"]), minute=int(match["minute"]), tzinfo=UTC)
        return Moment(time, is_local=False)
    return Moment(day)
