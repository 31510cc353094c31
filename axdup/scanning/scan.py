"""Scan for duplicates, and read the report in the form that is wanted."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from axdup.catalogue import report_file
from axdup.catalogue.decision_store import DecisionStore
from axdup.catalogue.state_folder import State
from axdup.fs.progress import Listener
from axdup.model.report import Report
from axdup.model.settings import ScanOptions
from axdup.scanning import report_json, report_text
from axdup.scanning.history import Session
from axdup.scanning.run import run_scan
from axdup.scanning.scan_settings import make_settings
from axdup.scanning.summaries import summary_of


class FinishedScan:
    """A report can be large, so it is parsed only as far as it is asked for."""

    def __init__(self, session: Session, state: State) -> None:
        self.summary = summary_of(session)
        self._session, self._state = session, state
        self._json_file = session.file("duplicates", "duplicates.json")
        self._text_file = session.file("duplicates", "duplicates.txt")

    def report(self) -> Report:
        return self._session.report()

    def start_of_report(self, groups: int) -> Report:
        report = report_file.load_start(self._json_file, groups)
        return replace(report, skipped=(*self.summary.unplugged, *report.skipped))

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
        if self.summary.unplugged:  # only the history shows that, so the stored report lacks it
            report = self.report()
            text = "".join(report_json.render(report))
        else:
            text = self._json_file.read_text()
        return report_json.with_run(text, self.summary.run, self.summary.possibly_corrupt)

    def text(self, chosen: Report | None = None) -> Iterator[str]:
        if chosen:
            summary = f"{self.summary.headline}\n{report_text.WITH_CHOICES}"
            groups = [report_text.render_group(group) for group in chosen.groups]
            yield from report_text.render(chosen, summary, groups)
        else:
            yield self._text_file.read_text("utf-8")
        yield from report_text.corrupt_lines(self.summary.possibly_corrupt)


@contextmanager
def scan(
    state: State,
    paths: Sequence[str],
    options: ScanOptions,
    *,
    allow_empty: bool = False,
    listener: Listener | None = None,
) -> Iterator[FinishedScan]:
    """The state stays locked until the block ends, so that nothing prunes the report meanwhile."""
    settings = make_settings(paths, options)
    with state.locked():
        yield FinishedScan(run_scan(state, settings, listener, allow_empty=allow_empty), state)
