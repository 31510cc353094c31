"""Paths, sizes and durations, as users and their programs give them."""

import os
import re
from collections.abc import Iterable
from datetime import timedelta
from fractions import Fraction
from typing import TypeAlias

from axdup.model.errors import AxdupError

StrPath: TypeAlias = str | os.PathLike[str]
_SIZE = re.compile(r"(\d+(?:\.\d+)?|\.\d+)\s*(?:([kmgt])(i?))?b?", re.IGNORECASE)
_SPELLINGS = {
    timedelta(seconds=1): "s sec secs second seconds",
    timedelta(minutes=1): "m min mins minute minutes",
    timedelta(hours=1): "h hr hrs hour hours",
    timedelta(days=1): "d day days",
    timedelta(weeks=1): "w wk wks week weeks",
    timedelta(days=30): "mo month months",
    timedelta(days=365): "y yr yrs year years",
}
_UNITS = {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}
_PART = r"([0-9]{1,12}(?:\.[0-9]{1,12})?|\.[0-9]{1,12})\s*([a-zA-Z]+)"
_WHOLE = re.compile(rf"{_PART}(?:[\s,]*{_PART})*")
_MOST_YEARS = 1000  # so that it can be taken from any date, and leave a date
_EXAMPLES = "Write it like 30m, 1.5h, 90d, 2w, 6mo or 1y."


def as_paths(value: StrPath | Iterable[StrPath]) -> tuple[str, ...]:
    paths = [value] if isinstance(value, str | os.PathLike) else value
    return tuple(os.fsdecode(path) for path in paths)


def as_strings(value: Iterable[str]) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value)


def parse_size(text: str) -> int:
    """`10MB` and `10M` are powers of 1000; `10 MiB` is a power of 1024."""
    match = _SIZE.fullmatch(text.strip())
    if not match:
        raise AxdupError(f"{text!r} is not a size. Write it like 500000, 1.5MB or 10 MiB.")
    number, prefix, binary = match.groups()
    power = "kmgt".index(prefix.lower()) + 1 if prefix else 0
    return int(Fraction(number) * (1024 if binary else 1000) ** power)


def parse_duration(text: str) -> timedelta:
    """`90d`, `90 days`, `1.5h` or `1h30m`. A month is 30 days, and a year is 365."""
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", text.strip()):
        raise AxdupError(f"{text!r} has no unit. {_EXAMPLES}")
    parts = re.findall(_PART, text) if _WHOLE.fullmatch(text.strip()) else []
    if not parts or any(word.lower() not in _UNITS for _, word in parts):
        raise AxdupError(f"{text!r} is not a length of time. {_EXAMPLES}")
    if any(word == "M" for _, word in parts):  # months to systemd, and minutes to others
        raise AxdupError(f"{text!r} may be minutes or months. Write min or mo.")
    seconds = sum(float(number) * _UNITS[word.lower()].total_seconds() for number, word in parts)
    return _within_limits(seconds, text)


def as_duration(value: str | timedelta) -> timedelta:
    """An argument of a public function."""
    if isinstance(value, timedelta):
        return _within_limits(value.total_seconds(), str(value))
    return parse_duration(str(value))


def _within_limits(seconds: float, text: str) -> timedelta:
    if not 0 <= seconds <= _MOST_YEARS * _UNITS["y"].total_seconds():
        raise AxdupError(f"{text!r} is not between 0 and {_MOST_YEARS} years.")
    return timedelta(seconds=seconds)
