"""The day on which a photo or video was taken. A file's mtime is no evidence of it."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime, timedelta

from axdup.media.metadata.dated_names import moment_in_name
from axdup.media.metadata.values import is_plausible
from axdup.media.metadata.written_dates import Period
from axdup.model.assets import Moment
from axdup.model.companions import is_sidecar, is_xmp, may_have_tags
from axdup.model.filetypes import is_picture

_WESTMOST, _EASTMOST = timedelta(hours=-12), timedelta(hours=14)
_ZONE_STEP = timedelta(minutes=15)
_DRIFT = timedelta(minutes=2)  # between two records of one moment, such as a clip's start and end
_FACTORY_TIMES = datetime(1980, 1, 1), datetime(2000, 1, 1)


def family_day(
    members: Iterable[tuple[str, Moment | None]], folder: Period | None = None
) -> date | None:
    """The one day of a family, or of a lone file, from each name and the time that its file gives.

    A sidecar's correction comes first, then pictures, videos, other sidecars and dates in the
    names. The date of their folder only serves to doubt a camera's clock.
    """
    members = sorted(members, key=lambda member: _precedence(member[0]))
    in_names = (moment_in_name(name.rpartition("/")[2]) for name, _ in members)
    named = [moment for moment in in_names if moment and is_plausible(moment)]
    year = max([folder.year if folder else 0, *(moment.time.year for moment in named)])
    recorded, stated, corrections = list[Moment](), [], []
    for name, moment in members:
        if moment and may_have_tags(name):
            # Programs write UTC in a sidecar when they do not know the zone.
            stated.append(Moment(moment.time, moment.time.utcoffset() != timedelta()))
            # Takeout gives an edit or a clip a JSON with that file's own time.
            compared = recorded[:1] if is_xmp(name) else recorded
            if not any(repeats(stated[-1], own) for own in compared):
                corrections.append(stated[-1])
        elif moment:
            recorded.append(moment)
    if recorded and corrections:
        return _local_day(corrections[0], corrections, recorded[0])
    if recorded and _is_reset(recorded[0], year):
        recorded, stated = [own for own in recorded if not _is_reset(own, year)], []
    moments = recorded + stated + named
    return _local_day(moments[0], moments) if moments else None


def _precedence(name: str) -> tuple[bool, bool, bool, bool, int, str]:
    """An original has a shorter stem than its edit."""
    stem = name.rpartition(".")[0]
    return (
        may_have_tags(name),
        is_sidecar(name),
        not is_picture(name),
        not is_xmp(name),
        len(stem),
        name,
    )


def repeats(stated: Moment, recorded: Moment) -> bool:
    """Whether a sidecar gives the camera's moment, perhaps in another zone or less exactly."""
    ours, theirs = stated.time.replace(tzinfo=None), recorded.time.replace(tzinfo=None)
    starts = datetime(theirs.year, 1, 1), datetime(theirs.year, theirs.month, 1)
    if abs(theirs - ours) <= _DRIFT or (stated.is_local and ours in starts):
        return True
    if stated.time.tzinfo and recorded.time.tzinfo:
        return abs(stated.time - recorded.time) <= _DRIFT
    if (offset := stated.time.utcoffset()) is not None:
        zone = theirs - (ours - offset)  # in which the camera would have been
        is_whole = (zone + _DRIFT) % _ZONE_STEP <= 2 * _DRIFT
        return is_whole and _WESTMOST - _DRIFT <= zone <= _EASTMOST + _DRIFT
    offset = recorded.time.utcoffset()
    return offset is not None and abs(theirs - offset - ours) <= _DRIFT


def _is_reset(recorded: Moment, year: int) -> bool:
    """A clock that lost its battery starts on some New Year's Day, when people take photos too.

    So it takes the very second, or a name that gives a later `year`.
    """
    time = recorded.time.replace(tzinfo=None)
    is_at_start = (time.month, time.day) == (1, 1) and time.hour in (0, 12)
    return time in _FACTORY_TIMES or (is_at_start and time.year < year)


def _local_day(moment: Moment, witnesses: Sequence[Moment], camera: Moment | None = None) -> date:
    """Of a time in UTC, a witness or the camera's zone may tell it. Else we guess our own zone."""
    if moment.is_local:
        return moment.time.date()
    earliest, latest = (moment.time + _WESTMOST).date(), (moment.time + _EASTMOST).date()
    local_days = (witness.time.date() for witness in witnesses if witness.is_local)
    possible = (day for day in local_days if earliest <= day <= latest)
    zone = camera.time.tzinfo if camera and camera.is_local else None
    return next(possible, moment.time.astimezone(zone).date())
