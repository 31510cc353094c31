"""Compare two scans of the history."""

from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.state_folder import State
from axdup.comparing.coverage import Coverage
from axdup.comparing.diff_records import Diff
from axdup.comparing.diff_scans import Side, compare, hashed_files
from axdup.model.errors import AxdupError
from axdup.scanning import history
from axdup.scanning.history import Session
from axdup.scanning.summaries import summary_of


def diff(state: State, old: str | None, new: str | None, *, allow_empty: bool = False) -> Diff:
    """By default `new` is the latest scan, and `old` the one before it of the same folders."""
    with state.locked():
        after = history.find(state, new)
        before = history.find(state, old) if old else _previous(state, after)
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
