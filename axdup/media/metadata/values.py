"""Values as programs write them, made into ours. One that makes no sense is not set."""

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta, timezone

from axdup.media.metadata.written_dates import find_date
from axdup.model.assets import Camera, Moment, Place

DARKTABLE_LABELS = {"0": "Red", "1": "Yellow", "2": "Green", "3": "Blue", "4": "Purple"}

# Where clocks start to count, as seen from any zone, and what some phones write for any day.
_CLOCK_NEVER_SET = date(1903, 12, 31), date(1904, 1, 1), date(1969, 12, 31), date(1970, 1, 1)
_ANDROID_FAULT = datetime(2002, 12, 8, 12)
_FIRST_PHOTO = 1826
_MOMENT = re.compile(  # as the standards spell it
    r"(\d{4})(?:[-:/]?(\d\d)(?:[-:/]?(\d\d)"
    r"(?:[T ](\d\d):?(\d\d)(?::?(\d\d)(?:[.,](\d+))?)?(?: ?(Z|[-+]\d\d:?\d\d))?)?)?)?"
)
_CLOCK = re.compile(
    r"[-T_:/., ]*(?:at )?(\d\d?)[-:._]? ?(\d\d)(?:[-:._]? ?(\d\d)(?:[.,](\d+))?)?"
    r" ?(?:([AP])\.?M\.?)? ?(.*)"
)
_ZONE = re.compile(r"(?:UTC?|GMT)?(?:([-+])(\d\d?)(?::?([0-5]\d))?)?|Z")
_WEEKDAY = re.compile(r"\A(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", re.IGNORECASE)
_YEAR_LAST = re.compile(r"\A(\w{3} \d\d?) (\d\d?:[\d:]+(?: [A-Z]+)?) (\d{4})")  # as in C
_LONGEST_MOMENT = 80  # characters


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
    if isinstance(value, float):  # which is slow to write out
        return value if math.isfinite(value) else None
    above, _, below = str(value).partition("/")
    try:
        found = float(above) / float(below or 1)
    except (ValueError, ZeroDivisionError):
        return None
    return found if math.isfinite(found) else None


def moment(written: str) -> Moment | None:
    """A scan may be dated by its year or month alone, which counts as the start of that."""
    with suppress(ValueError):  # such as the zeros of a camera whose clock was never set
        if match := _MOMENT.fullmatch(written):
            year, month, day, *clock, offset = match.groups("")
            return _at(date(int(year), int(month or 1), int(day or 1)), clock, offset)
    return _in_any_spelling(written)


def tagged_day(written: str) -> Moment | None:
    """For a tag that must give the whole day, and whose UTC is not what a camera's clock said."""
    if len(written) < len("20200131") or not (found := moment(written)):
        return None
    return Moment(found.time, is_local=not written.endswith(("Z", "UT", "UTC", "GMT")))


def _in_any_spelling(written: str) -> Moment | None:
    """Where the clock makes no sense, the day alone."""
    written = _WEEKDAY.sub("", " ".join(written[:_LONGEST_MOMENT].split()))
    found = find_date(_YEAR_LAST.sub(r"\1 \3 \2", written))
    if not found or found.before or not (found.period.day or found.after in ("", "T")):
        return None
    if match := _CLOCK.match(found.after):
        hour, minute, second, fraction, half, offset = match.groups("")
        if half:
            hour = str(int(hour) % 12 + (12 if half == "P" else 0))
        with suppress(ValueError):
            return _at(found.period.start, [hour, minute, second, fraction], offset)
    return _at(found.period.start, [""] * 4, "")


def _at(day: date, clock: Sequence[str], offset: str) -> Moment:
    hour, minute, second, fraction = clock
    numbers = int(hour or 0), int(minute or 0), int(second or 0), microseconds(fraction)
    return Moment(datetime(day.year, day.month, day.day, *numbers, zone(offset)))


def microseconds(fraction: str) -> int:
    return int(fraction[:6].ljust(6, "0")) if fraction.isdecimal() else 0


def is_all_a_moment(written: str) -> bool:
    return bool(_MOMENT.fullmatch(written))


def is_plausible(moment: Moment) -> bool:
    day = moment.time.date()
    tomorrow = date.today() + timedelta(days=1)
    is_set = day not in _CLOCK_NEVER_SET and moment.time.replace(tzinfo=None) != _ANDROID_FAULT
    return is_set and day.year >= _FIRST_PHOTO and day <= tomorrow


def zone(written: str) -> timezone | None:
    if not written or not (match := _ZONE.fullmatch(written)):
        return None
    sign, hours, minutes = match.groups("0")
    offset = timedelta(hours=int(hours), minutes=int(minutes))
    return timezone(-offset if sign == "-" else offset) if int(hours) < 24 else None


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
