"""Dates as people and cameras spell them, in a tag or in a folder's name."""

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

# In English, German, Dutch, the Nordic and Romance languages, Polish and Russian.
_MONTH_NAMES = (
    "jan january januar jänner januari janvier janv enero gennaio janeiro styczeń январь января",
    "feb february februar februari février fevrier febrero febbraio fevereiro luty февраль февраля",
    "mar march märz maerz maart mars marts marzo março marzec март марта",
    "apr april avril abril aprile kwiecień апрель апреля",
    "may mai mei maj mayo maggio maio май мая",
    "jun june juni juin junio giugno junho czerwiec июнь июня",
    "jul july juli juillet julio luglio julho lipiec июль июля",
    "aug august augustus augusti août aout agosto sierpień август августа",
    "sep sept september septembre septiembre settembre setembro wrzesień сентябрь сентября",
    "oct okt october oktober octobre octubre ottobre outubro październik октябрь октября",
    "nov november novembre noviembre novembro listopad ноябрь ноября",
    "dec dez december dezember desember décembre decembre diciembre dicembre dezembro grudzień"
    " декабрь декабря",
)
MONTHS = {name: n for n, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}

_YEAR, _MONTH = r"(?P<year>(?:18|19|20)\d\d)", r"(?P<month>\d\d?)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er)?"
_NAME = rf"(?<![^\W\d_])(?P<name>{'|'.join(MONTHS)})(?![^\W\d_])"
_GAP = r"(?:[-_.,/ ]{0,3}| de | of )"
_SPELLINGS = [  # the fullest first
    rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)(?:(?!\d)|(?=\d{{6}}(?!\d)))",
    # In "2006-12 3 days in Rome", the 3 is no day.
    rf"{_YEAR}(?P<mark>[-_.:/ ]) ?{_MONTH}(?P=mark) ?{_DAY}(?!\d)",
    rf"{_YEAR}[年년] ?{_MONTH}[月월](?: ?{_DAY}[日일])?",
    rf"(?P<one>\d\d?)(?P<mark>[-_.:/ ]) ?(?P<other>\d\d?)(?P=mark) ?{_YEAR}(?!\d)",
    rf"{_DAY}{_GAP}{_NAME}{_GAP}{_YEAR}(?!\d)",
    rf"{_NAME}{_GAP}{_DAY}[-_.,/ ]+{_YEAR}(?!\d)",
    rf"{_YEAR}{_GAP}{_NAME}(?:{_GAP}{_DAY}(?!\d))?",
    rf"{_NAME}{_GAP}{_YEAR}(?!\d)",
    rf"{_YEAR}(?:[-_.:/]| (?=\d\d\b)){_MONTH}(?![^\W_])",
    rf"(?P<month>\d\d)[-_./]{_YEAR}(?!\d)",
    rf"{_YEAR}(?P<month>\d\d)(?=_[_a-z]\Z)",  # an iPhone's folders
]
_A_YEAR = rf"{_YEAR}(?:(?![^\W_])|(?=[年년]))"


class Period(NamedTuple):
    """A day, or as much of it as is known."""

    year: int
    month: int | None = None
    day: int | None = None

    @property
    def start(self) -> date:
        return date(self.year, self.month or 1, self.day or 1)


class WrittenDate(NamedTuple):
    period: Period
    before: str  # the text around it
    after: str


def find_date(text: str) -> WrittenDate | None:
    """The fullest date in the text."""
    return next(_dates_in(text), None) if re.search(_YEAR, text) else None


def _dates_in(text: str) -> Iterator[WrittenDate]:
    for spelling in *_SPELLINGS, _A_YEAR:
        for match in re.finditer(rf"(?<!\d){spelling}", text, re.IGNORECASE):
            if period := _period_of(match.groupdict("")):
                yield WrittenDate(period, text[: match.start()], text[match.end() :])


def _period_of(parts: dict[str, str]) -> Period | None:
    month, day = parts.get("month"), parts.get("day")
    if parts.get("name", "").lower() == "jul" and not day:  # or Christmas, in the Nordic languages
        month = None
    elif "name" in parts:
        month = str(MONTHS.get(parts["name"].lower(), 0))
    elif "one" in parts:
        day, month = parts["one"], parts["other"]
        if int(month) > 12:
            day, month = month, day
        elif int(day) <= 12 and int(day) != int(month) and parts["mark"] != ".":
            day = month = None  # an American would mean another day
    try:
        date(int(parts["year"]), int(month or 1), int(day or 1))
    except ValueError:
        return None
    return Period(int(parts["year"]), int(month) if month else None, int(day) if day else None)
