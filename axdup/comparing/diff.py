"""Compare two scans of the history."""

from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.state_folder import State
from axdup.comparing.diff_scans import Coverage, Diff, Side, compare, hashed_files
from axdup.model.arguments import StrPath
from axdup.model.errors import AxdupError
from axdup.scanning import history
from axdup.scanning.history import Session
from axdup.scanning.scan_settings import as_state
from axdup.scanning.summaries import summary_of


def diff(
    old: int | str | None = None,
    new: int | str | None = None,
    *,
    allow_empty: bool = False,
    state: State | StrPath | None = None,
) -> Diff:
    """Tell what changed between two scans, as `axdup diff` does.

    `old` and `new` are numbers or times from the history. By default `new` is the latest scan,
    and `old` the one before it of the same folders. `allow_empty` says that a folder which looks
    unplugged was emptied.
    """
    with as_state(state).locked() as locked:
        after = history.find(locked, None if new is None else str(new))
        before = _previous(locked, after) if old in (None, "") else history.find(locked, str(old))
        with_files = before.full and after.full
        old_side = _side(before, with_files=with_files, allow_empty=allow_empty)
        new_side = _side(after, with_files=with_files, allow_empty=allow_empty)
    return compare(old_side, new_side)


def _previous(state: State, latest: Session) -> Session:
    for session in reversed(history.sessions(state)):
        if session.number < latest.number and session.roots == latest.roots:
            return session
    raise AxdupError(
        "No earlier scan of the same folders. Scan again, or name two from `axdup history`."
    )


def _side(session: Session, *, with_files: bool, allow_empty: bool) -> Side:
    summary, report, inventory = summary_of(session), session.report(), session.inventory()
    unread = {item.path for item in report.skipped}
    unplugged = tuple(item.path for item in summary.unplugged)
    if allow_empty:
        unread.difference_update(unplugged)
        unplugged = ()
    files = None
    if with_files:
        with Catalogue(str(session.workdir)) as catalogue:
            files = hashed_files(catalogue, inventory)
    return Side(
        number=summary.number,
        time=summary.time,
        report=report,
        coverage=Coverage(session.settings, [*unread, *inventory.left_out]),
        files=files,
        unplugged=unplugged,
    )
