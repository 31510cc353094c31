"""Scan for duplicates, and read the report in the form that is wanted."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from axdup.catalogue.decision_store import DecisionStore
from axdup.catalogue.scans import ScanStore, StoredScan
from axdup.catalogue.state_folder import State
from axdup.model.arguments import StrPath, as_paths, as_strings
from axdup.model.report import Report
from axdup.model.settings import DEFAULT_READERS, ScanOptions
from axdup.scanning import report_json, report_text
from axdup.scanning.run import run_scan
from axdup.scanning.scan_settings import make_settings


class FinishedScan:
    """A report can be large, so its groups are parsed only as far as they are asked for."""

    def __init__(self, scan: StoredScan, store: ScanStore, state: State) -> None:
        self.summary = scan.summary()
        self._scan, self._store, self._state = scan, store, state

    def report(self, groups: int | None = None) -> Report:
        """`groups` is how many of them to read, if not all."""
        return self._store.report_of(self._scan, groups)

    def chosen(self) -> Report | None:
        """The report with the choices saved in a review, if any of them bears on it."""
        if not DecisionStore.exists_in(str(self._state.path)):
            return None
        # Only a scan that has choices to show pays for loading the code of a clean.
        from axdup.cleaning.chosen_report import as_chosen
        from axdup.cleaning.prepare_plan import decisions_for

        report = self.report()
        decisions = decisions_for(report, self._state.path)
        groups = tuple(as_chosen(group, decisions) for group in report.groups)
        return replace(report, groups=groups) if groups != report.groups else None

    def json(self) -> Iterator[str]:
        groups = self._store.printed(self._scan.report, "json")
        return report_json.render(self.report(groups=0), groups)

    def text(self, chosen: Report | None = None) -> Iterator[str]:
        headline, report = self._scan.headline, self._scan.report
        if chosen:
            groups = map(report_text.render_group, chosen.groups)
            yield from report_text.render(chosen, f"{headline}\n{report_text.WITH_CHOICES}", groups)
        else:
            printed = self._store.printed(report, "text")
            yield from report_text.render(self._store.report(report, groups=0), headline, printed)
        yield from report_text.corrupt_lines(self._scan.possibly_corrupt)


@contextmanager
def scanned(
    state: State,
    paths: Sequence[str],
    options: ScanOptions,
    *,
    allow_empty: bool = False,
) -> Iterator[FinishedScan]:
    """The state stays locked until the block ends, so that nothing prunes the report meanwhile."""
    settings = make_settings(paths, options)
    with state.locked():
        stored = run_scan(state, settings, allow_empty=allow_empty)
        with ScanStore(str(state.workdir)) as store:
            yield FinishedScan(stored, store, state)


def scan(
    paths: StrPath | Iterable[StrPath],
    *,
    extensions: Iterable[str] = (),
    all_files: bool = False,
    exclude: Iterable[str] = (),
    min_size: int = 0,
    full: bool = False,
    similar: bool = False,
    thorough: bool = False,
    videos: bool = False,
    rehash: bool = False,
    ignore_inodes: bool = False,
    references: StrPath | Iterable[StrPath] = (),
    libraries: StrPath | Iterable[StrPath] = (),
    keep: Iterable[str] = (),
    readers: int = DEFAULT_READERS,
    scheduler: str | None = None,
    path_map: Iterable[str] = (),
    allow_empty: bool = False,
    state: StrPath | None = None,
) -> Report:
    """Find the duplicates under one folder or several, as `axdup scan` does.

    The scan is added to the history. It waits while another command uses the state folder.
    Files that cannot be read are in the report's `skipped`; AxdupError means no scan was made.
    A folder that looks unplugged is there too, unless `allow_empty` says that it was emptied.
    """
    options = ScanOptions(
        extensions=as_strings(extensions),
        all_files=all_files,
        exclude=as_paths(exclude),
        min_size=min_size,
        full=full,
        similar=similar,
        thorough=thorough,
        videos=videos,
        rehash=rehash,
        ignore_inodes=ignore_inodes,
        readers=readers,
        references=as_paths(references),
        libraries=as_paths(libraries),
        keep=as_paths(keep),
        scheduler=scheduler,
        path_map=as_strings(path_map),
    )
    with scanned(State(state), as_paths(paths), options, allow_empty=allow_empty) as finished:
        return finished.report()
