"""The report as plain text for people."""

from collections.abc import Iterator, Sequence

from axdup.display import counted, quote, size
from axdup.report.model import Group, Report
from axdup.scanning.model import Skipped


def render(report: Report, groups: Sequence[str] | None = None) -> Iterator[str]:
    """`groups` stands in for the report's own, if they were rendered elsewhere."""
    if groups is None:
        groups = [render_group(group) for group in report.groups]
    yield from (f"Duplicates in {quote(root)}\n" for root in report.roots)
    yield summary(report, len(groups)) + "\n"
    yield from (f"\n{group}" for group in groups)
    yield from skipped_lines(report.skipped)


def summary(report: Report, groups: int) -> str:
    stats = report.stats
    text = f"{counted(stats.files, 'file')}, {size(stats.bytes)}: "
    if groups:
        text += f"{counted(groups, 'group')} of duplicates,"
        text += f" {size(stats.reclaimable_bytes)} to reclaim."
    else:
        text += "no duplicates."
    if report.skipped:
        text += f" {len(report.skipped):,} skipped."
    return text


def render_group(group: Group, most: int | None = None) -> str:
    copies = sum(member.link_of is None for member in group.files)
    lines = [
        f"{copies} copies of {size(group.files[0].size)},"
        f" {size(group.reclaimable_bytes)} to reclaim\n"
    ]
    for member in group.files[:most]:
        note = member.reason or (member.link_of and "hard link")
        label = "keep" if member.keep else "copy"
        lines.append(f"  {label}  {quote(member.path)}{f'  ({note})' if note else ''}\n")
    if most and len(group.files) > most:
        lines.append(f"  ... and {len(group.files) - most:,} more\n")
    return "".join(lines)


def corrupt_lines(paths: Sequence[str]) -> Iterator[str]:
    if paths:
        yield "\nPossible corruption: other bytes than before, with the same size and times:\n"
        yield from (f"  {quote(path)}\n" for path in paths)


def skipped_lines(skipped: Sequence[Skipped]) -> Iterator[str]:
    if skipped:
        yield f"\nSkipped ({len(skipped):,}):\n"
        yield from (f"  {quote(item.path)}: {item.reason}\n" for item in skipped)
