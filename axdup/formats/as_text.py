"""The report as plain text for people."""

from collections.abc import Iterator, Sequence

from axdup.model.display import counted, quote, size
from axdup.model.report import Group, Report, Skipped


def render(report: Report, summary: str, groups: Sequence[str]) -> Iterator[str]:
    yield from (f"Duplicates in {quote(root)}\n" for root in report.roots)
    yield summary + "\n"
    yield from (f"\n{group}" for group in groups)
    yield from skipped_lines(report.skipped)


def summary(report: Report, groups: int, similar: Sequence[int]) -> str:
    """`similar` has the reclaimable bytes of each group that is not exact."""
    stats = report.stats
    text = f"{counted(stats.files, 'file')}, {size(stats.bytes)}: "
    if groups:
        text += f"{counted(groups, 'group')} of duplicates,"
        text += f" {size(stats.reclaimable_bytes)} to reclaim."
    else:
        text += "no duplicates."
    if similar:
        text += (
            f" {counted(len(similar), 'group')} of similar photos, {size(sum(similar))} to review."
        )
    if report.skipped:
        text += f" {len(report.skipped):,} skipped."
    return text


def render_group(group: Group, most: int | None = None) -> str:
    if group.kind == "exact":
        copies = sum(member.link_of is None for member in group.files)
        title = f"{copies} copies of {size(group.files[0].size)}"
        lines = [f"{title}, {size(group.reclaimable_bytes)} to reclaim\n"]
    else:
        title = f"{len(group.files)} pictures, {group.kind}"
        lines = [f"{title}, {size(group.reclaimable_bytes)} to review\n"]
    for member in group.files[:most]:
        label = "keep" if member.keep else "like" if member.kind else "copy"
        note = member.reason or member.note or (member.link_of and "hard link")
        if member.kind:
            note = f"{member.width}x{member.height}, {note or f'{member.kind} {member.score:.2f}'}"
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
