"""The date in a file's name."""

import re
from datetime import UTC, datetime

from axdup.model.assets import Moment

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
