"""The answer of `axdup missing`, in each format."""

from collections.abc import Iterator

from axdup.comparing.find_missing import MissingReport
from axdup.display import quote, size
from axdup.model import json_text
from axdup.model.report import skipped_lines
from axdup.scanning import report_table
from axdup.scanning.report_table import Show, path_cells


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
        yield f"In the archive as an equal or better version ({len(report.versions):,}):\n"
        for found in report.versions:
            yield f"  {quote(found.path)}  ({found.kind}: {quote(found.version)})\n"
        yield f"\nMissing ({len(report.missing):,}):\n" if report.missing else "\n"
    for file in report.missing:
        remark = f"  ({file.reason})" if file.reason else ""
        yield f"{size(file.size):>10}  {quote(file.path)}{remark}\n"
    yield from skipped_lines(report.skipped)
    if report.missing or report.skipped:
        yield "\n"
    yield f"{report.verdict}\n"
