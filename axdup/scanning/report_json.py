"""The report as JSON, with one group on each line."""

from collections.abc import Iterable, Iterator

from axdup.model import json_text
from axdup.model.report import Report


def render(report: Report, groups: Iterable[str] | None = None) -> Iterator[str]:
    """`groups` are encoded already, and stand in for the report's own."""
    return json_text.document(
        json_text.REPORT,
        roots=report.roots,
        references=report.references or None,
        stats=report.stats,
        groups=report.groups if groups is None else json_text.encoded(groups),
        skipped=report.skipped,
        warnings=report.warnings or None,
        entangled=report.entangled,
        possibly_corrupt=json_text.paths(report.possibly_corrupt) or None,
        run=report.run,
    )
