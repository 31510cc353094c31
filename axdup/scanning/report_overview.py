"""A scan in one screen, for a terminal."""

from collections.abc import Callable, Iterator

from axdup.display import counted, size
from axdup.model.history import ScanSummary
from axdup.model.report import Report
from axdup.scanning import report_text

SHOWN = 10  # groups, and files in each


def render(
    scan: ScanSummary, start: Report, bold: Callable[[str], str], *, chosen: bool = False
) -> Iterator[str]:
    """`start` is the scan's report, with only the groups to show."""
    for group in start.groups:
        yield report_text.render_group(group, most=SHOWN) + "\n"
    more_groups = scan.groups - len(start.groups)
    if more_groups:
        yield f"... and {counted(more_groups, 'smaller group')}.\n\n"
    remarks = [
        *report_text.skipped_lines(start.skipped),
        *report_text.corrupt_lines(scan.possibly_corrupt),
    ]
    if remarks:
        yield "".join(remarks).lstrip() + "\n"
    yield bold(scan.headline) + "\n"
    if chosen:
        yield report_text.WITH_CHOICES + "\n"
    yield f"Read {size(scan.run.bytes_read)} in {scan.run.seconds:.1f} s.\n"
    if more_groups or any(len(group.files) > SHOWN for group in start.groups):
        yield "To list everything, add `| less` or `-o FILE`.\n"
    if scan.groups:
        yield "Next: `axdup review` shows them, and `axdup clean` a plan to get the space back.\n"
    elif not scan.stats.files and not scan.unplugged:
        yield "Nothing matched. `--all-files` takes any file type.\n"
