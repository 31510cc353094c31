"""Values as programs write them, made into ours. One that makes no sense is not set."""

import math
import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta, timezone

from axdup.model.assets import Camera, Moment, Place

_CLOCK_NEVER_SET = (date(1904, 1, 1), date(1970, 1, 1))
_FIRST_PHOTO = 1826
_MOMENT = re.compile(
    r"(\d{4})(?:[-:/]?(\d\d)(?:[-:/]?(\d\d)"
    r"(?:[T ](\d\d):?(\d\d)(?::?(\d\d)(?:[.,](\d+))?)?(?: ?(Z|[-+]\d\d:?\d\d))?)?)?)?"
)


def text(value: object) -> str:
    """The standards ask for ASCII or name no encoding, and programs write UTF-8 or Windows'."""
    if isinstance(value, bytes):
        try:
            return text(value.decode())
        except UnicodeDecodeError:
            return text(value.decode("cp1252", "replace"))
    if not isinstance(value, str):
        return ""
    return value.partition("\0")[0].encode(errors="replace").decode().strip()


def number(value: object) -> float | None:
    """XMP writes some as fractions."""
    above, _, below = str(value).partition("/")
    try:
        found = float(above) / float(below or 1)
    except (ValueError, ZeroDivisionError):
        return None
    return found if math.isfinite(found) else None


def moment(written: str) -> Moment | None:
    """A scan may be dated by its year or month alone, which counts as the start of that."""
    if not (match := _MOMENT.match(written)):
        return None
    year, month, day, hour, minute, second, fraction, zone = match.groups("")
    clock = int(hour or 0), int(minute or 0), int(second or 0), int(fraction[:6].ljust(6, "0"))
    try:
        return Moment(datetime(int(year), int(month or 1), int(day or 1), *clock, _zone(zone)))
    except ValueError:  # such as the zeros of a camera whose clock was never set
        return None


def is_all_a_moment(written: str) -> bool:
    return bool(_MOMENT.fullmatch(written))


def is_plausible(moment: Moment) -> bool:
    day = moment.time.date()
    tomorrow = date.today() + timedelta(days=1)
    return day.year >= _FIRST_PHOTO and day <= tomorrow and day not in _CLOCK_NEVER_SET


def _zone(written: str) -> timezone | None:
    if not written:
        return None
    if written == "Z":
        return timezone(timedelta())
    offset = timedelta(hours=int(written[1:3]), minutes=int(written[-2:]))
    return timezone(-offset if written[0] == "-" else offset)


def camera(make: str, model: str) -> Camera | None:
    return Camera(make, model) if make or model else None


def degrees(parts: Iterable[object], side: str) -> float | None:
    """From degrees, and perhaps minutes and seconds."""
    numbers = [number(part) for part in parts][:3]
    if not numbers or numbers[0] is None:
        return None
    total = sum((part or 0.0) / 60.0**level for level, part in enumerate(numbers))
    return -abs(total) if side.upper().startswith(("S", "W")) else total


def place(latitude: float | None, longitude: float | None, altitude: float | None) -> Place | None:
    """Zeros are what Takeout, and a phone that had no signal, write for nowhere."""
    if latitude is None or longitude is None or latitude == longitude == 0:
        return None
    if abs(latitude) > 90 or abs(longitude) > 180:
        return None
    return Place(latitude, longitude, altitude or None)


def rating(value: object) -> int | None:
    stars = round(number(value) or 0)
    return stars if stars in (-1, 1, 2, 3, 4, 5) else None


def keywords(words: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({word.strip() for word in words} - {""}))
