"""Look a scan up in the history. This takes no lock, so it answers while another scan runs."""

from pathlib import Path

from axdup.catalogue import report_file
from axdup.catalogue.scans import ScanStore, StoredScan
from axdup.catalogue.state_folder import State
from axdup.model.errors import AxdupError
from axdup.model.report import Report

_NO_SCAN = "There is no scan yet. Run `axdup scan FOLDER` first."


def scans(state: State) -> list[StoredScan]:
    """Oldest first. This migrates nothing, and needs no room on the disk."""
    with state.explaining():
        if state.has_old_scans():
            from axdup.catalogue.migration import old_scans  # which loads numpy

            return old_scans(state.path)
    if not _has_catalogue(state):
        return []
    with ScanStore.to_read(str(state.workdir)) as store:
        return store.scans()


def report_from(state: State, file: Path | None) -> Report:
    """By default, the latest scan's."""
    if file:
        return report_file.load(file)
    if not _has_catalogue(state):
        raise AxdupError(_NO_SCAN)
    with ScanStore(str(state.workdir)) as store:
        store.db.execute("BEGIN")  # so that no pruning comes between the queries
        return store.report_of(find(store.scans()))


def find(scans: list[StoredScan], name: str | None = None) -> StoredScan:
    """A scan by its number or the start of its time; by default, the latest."""
    if not scans:
        raise AxdupError(_NO_SCAN)
    for scan in reversed(scans):
        if name in (None, str(scan.number)):
            return scan
        if name and "-" in name and scan.time.startswith(name.replace(" ", "T").rstrip("Z")):
            return scan
    raise AxdupError(f"There is no scan {name!r}. `axdup history` lists them.")


def _has_catalogue(state: State) -> bool:
    return state.check() and ScanStore.exists_in(str(state.workdir))
