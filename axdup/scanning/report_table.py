"""The report as CSV, and as fdupes prints it."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator, Sequence

from axdup.model.path_text import spell
from axdup.model.report import VIDEO_KINDS, Report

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
    text, _ = spell(show(path))
    _, exact = spell(path)
    return text, exact or ""


def path_lists(groups: Iterable[Iterable[str]], show: Show) -> Iterator[str]:
    """As fdupes prints its groups. Its readers take a group's files for interchangeable."""
    for paths in groups:
        yield "".join(f"{show(path)}\n" for path in paths) + "\n"


def render_csv(report: Report, show: Show) -> Iterator[str]:
    header = ("group", "kind", "digest", "size", "keep", "reason", "path", "path_base64")
    has_videos = any(group.kind in VIDEO_KINDS for group in report.groups)
    times = ("seconds", "start") if has_videos else ()
    return table((*header, *times), _rows(report, show, has_videos))


def _rows(report: Report, show: Show, with_times: bool) -> Iterator[Sequence[object]]:
    for number, group in enumerate(report.groups, 1):
        for file in group.files:
            digest = file.digest or group.digest
            keep = "true" if file.keep else "false"
            path, exact = path_cells(file.path, show)
            row = number, group.kind, digest, file.size, keep, file.reason or "", path, exact
            yield (*row, file.seconds, file.start) if with_times else row


def render_fdupes(report: Report, show: Show) -> Iterator[str]:
    return path_lists(_exact_paths(report), show)


def fdupes_warnings(report: Report) -> Iterator[str]:
    groups = _exact_paths(report)
    if len(groups) < len(report.groups):
        yield "this format lists exact duplicates only."
    if any("\n" in path for paths in groups for path in paths):
        yield "a name has a newline, which this format cannot show. Use JSON."


def _exact_paths(report: Report) -> list[list[str]]:
    exact = (group for group in report.groups if group.kind == "exact")
    return [[file.path for file in group.files] for group in exact]
