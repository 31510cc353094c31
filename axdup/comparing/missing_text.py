"""The answer of `axdup missing`, in each format."""

from collections.abc import Iterator

from axdup.comparing.find_missing import MissingReport
from axdup.comparing.missing_files import MissingFile
from axdup.display import listing, quote, size
from axdup.model import json_text
from axdup.model.report import skipped_lines
from axdup.scanning import report_table
from axdup.scanning.report_table import Show, path_cells

AS_A_VERSION = "In the archive as an equal or better version"


def render(report: MissingReport, style: str, show: Show) -> Iterator[str]:
    if style == "json":
        return _json(report)
    if style == "csv":
        rows = ((file.size, *path_cells(file.path, show)) for file in report.missing)
        return report_table.table(("size", "path", "path_base64"), rows)
    if style == "fdupes":
        return report_table.path_lists(([file.path] for file in report.missing), show)
    return _text(report)


def _json(report: MissingReport) -> Iterator[str]:
    return json_text.document(
        json_text.REPORT,
        **json_text.pick(report, "roots", "stats", "missing", "versions", "safe", "verdict"),
        skipped=report.skipped,
        run=report.run,
        drives=report.drives or None,
        remembered=report.remembered if report.drives else None,
    )


def _text(report: MissingReport) -> Iterator[str]:
    if report.versions:
        found = (f"{quote(x.path)}  ({x.kind}: {quote(x.version)})" for x in report.versions)
        yield listing(AS_A_VERSION, found).lstrip()
        yield f"\nMissing ({len(report.missing):,}):\n" if report.missing else "\n"
    yield from (f"{size(file.size):>10}  {with_reason(file)}\n" for file in report.missing)
    yield from skipped_lines(report.skipped)
    if report.missing or report.skipped:
        yield "\n"
    yield f"{report.verdict}\n"


def with_reason(file: MissingFile) -> str:
    return f"{quote(file.path)}  ({file.reason})" if file.reason else quote(file.path)
