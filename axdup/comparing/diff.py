"""Compare two scans of the history."""

from axdup.catalogue import history
from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.scans import ScanStore, StoredScan
from axdup.catalogue.state_folder import as_state
from axdup.comparing.diff_scans import Coverage, Diff, Side, compare, hashed_files
from axdup.model.arguments import StrPath
from axdup.model.errors import AxdupError


def diff(
    old: int | str | None = None,
    new: int | str | None = None,
    *,
    allow_empty: bool = False,
    state: StrPath | None = None,
) -> Diff:
    """Tell what changed between two scans, as `axdup diff` does.

    `old` and `new` are numbers or times from the history. By default `new` is the latest scan,
    and `old` the one before it of the same folders. `allow_empty` says that a folder which looks
    unplugged was emptied.
    """
    with as_state(state).locked() as locked, ScanStore(str(locked.workdir)) as store:
        scans = store.scans()
        after = history.find(scans, None if new is None else str(new))
        before = _previous(scans, after) if old in (None, "") else history.find(scans, str(old))
        with_files = not before.settings.quick and not after.settings.quick
        old_side = _side(store, before, with_files=with_files, allow_empty=allow_empty)
        new_side = _side(store, after, with_files=with_files, allow_empty=allow_empty)
    return compare(old_side, new_side)


def _previous(scans: list[StoredScan], latest: StoredScan) -> StoredScan:
    for scan in reversed(scans):
        if scan.number < latest.number and scan.settings.roots == latest.settings.roots:
            return scan
    raise AxdupError(
        "No earlier scan of the same folders. Scan again, or name two from `axdup history`."
    )


def _side(store: ScanStore, scan: StoredScan, *, with_files: bool, allow_empty: bool) -> Side:
    report, seen = store.report_of(scan), store.coverage(scan.report)
    unread = {item.path for item in report.skipped}
    unplugged = tuple(item.path for item in scan.unplugged)
    if allow_empty:
        unread.difference_update(unplugged)
        unplugged = ()
    files = None
    if with_files:
        with Catalogue(store.workdir) as catalogue:
            files = hashed_files(catalogue.listed(scan.listing), seen.links, set(seen.unread))
    return Side(
        number=scan.number,
        time=scan.summary().time,
        report=report,
        coverage=Coverage(scan.settings, [*unread, *seen.left_out]),
        files=files,
        unplugged=unplugged,
    )
