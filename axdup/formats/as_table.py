"""The report as CSV, and as fdupes prints it."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator, Sequence

from axdup.formats.as_json import path_fields
from axdup.model.report import Report

Show = Callable[[str], str]  # how a path is shown: as it is, or quoted for a terminal


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """No cell can be taken for a formula, since every path starts with a slash."""
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    writer.writerow(header)
    writer.writerows(rows)
    yield buffer.getvalue()


def path_cells(path: str, show: Show) -> tuple[str, str]:
    """The path as text, and its exact bytes if it is not UTF-8."""
    return path_fields(show(path))["path"], path_fields(path).get("path_base64", "")


def render_csv(report: Report, show: Show) -> Iterator[str]:
    return table(
        ("group", "kind", "digest", "size", "keep", "reason", "path", "path_base64"),
        (
            (
                *(
                    number,
                    group.kind,
                    file.digest or group.digest,
                    file.size,
                    str(file.keep).lower(),
                ),
                *(file.reason or "", *path_cells(file.path, show)),
            )
            for number, group in enumerate(report.groups, 1)
            for file in group.files
        ),
    )


def render_fdupes(groups: Iterable[Iterable[str]], show: Show) -> Iterator[str]:
    return ("".join(f"{show(path)}\n" for path in paths) + "\n" for paths in groups)
