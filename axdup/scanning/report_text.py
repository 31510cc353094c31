"""The report as plain text for people."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence

from axdup.display import clock, counted, joined, quote, size
from axdup.model.history import ScanSummary
from axdup.model.keeper import reason_in_words
from axdup.model.report import (
    BURST,
    INSIDE,
    PICTURE_KINDS,
    RELATED_KINDS,
    VIDEO_KINDS,
    Group,
    Member,
    Report,
    skipped_lines,
    version_noun,
)

# A group mostly frees the size of its keeper, which it has just shown.
_size = functools.lru_cache(maxsize=1)(size)

SHOWN = 10  # in an overview: groups, and files in each
WITH_CHOICES = (
    "The groups show your choices from `axdup review`. The total is without them;"
    " `axdup clean` gives it with them."
)


def render(report: Report, summary: str, groups: Iterable[str]) -> Iterator[str]:
    yield from (f"Duplicates in {quote(root)}\n" for root in report.roots)
    yield summary + "\n"
    yield from (f"\n{some}" for some in joined("\n", groups))
    yield from skipped_lines(report.skipped)


def render_overview(
    scan: ScanSummary, start: Report, bold: Callable[[str], str], *, chosen: bool = False
) -> Iterator[str]:
    """A scan in one screen, for a terminal. `start` is its report, with only the first groups."""
    for group in start.groups:
        yield render_group(group, most=SHOWN) + "\n"
    more_groups = scan.groups - len(start.groups)
    if more_groups:
        yield f"... and {counted(more_groups, 'smaller group')}.\n\n"
    remarks = [
        *skipped_lines(start.skipped),
        *corrupt_lines(scan.possibly_corrupt),
    ]
    if remarks:
        yield "".join(remarks).lstrip() + "\n"
    yield bold(scan.headline) + "\n"
    if chosen:
        yield WITH_CHOICES + "\n"
    yield f"Read {size(scan.run.bytes_read)} in {scan.run.seconds:.1f} s.\n"
    if more_groups or any(len(group.files) > SHOWN for group in start.groups):
        yield "To list everything, add `| less` or `-o FILE`.\n"


def summary(report: Report, groups: int, versions: Sequence[Group]) -> str:
    """`groups` is the number of exact ones, and `versions` are the others."""
    stats = report.stats
    text = f"{counted(stats.files, 'file')}, {size(stats.bytes)}: "
    if groups:
        text += f"{counted(groups, 'group')} of duplicates,"
        text += f" {size(stats.reclaimable_bytes)} to reclaim."
    else:
        text += "no duplicates."
    photos = [group.reclaimable_bytes for group in versions if group.kind in PICTURE_KINDS]
    videos = [group.reclaimable_bytes for group in versions if group.kind in VIDEO_KINDS]
    for noun, sizes in ("photos", photos), ("videos", videos):
        if sizes:
            text += f" {counted(len(sizes), 'group')} of similar {noun},"
            text += f" {size(sum(sizes))} to review."
    if bursts := sum(group.kind == BURST for group in versions):
        text += f" {counted(bursts, 'burst')}."
    if inside := sum(group.kind == INSIDE for group in versions):
        text += f" {counted(inside, 'photo')} inside other pictures."
    if report.skipped:
        text += f" {len(report.skipped):,} skipped."
    return text


def render_group(group: Group, most: int | None = None) -> str:
    """`most` is how many of its files to list."""
    lines = [_title(group)]
    for member in group.files[:most]:
        lines.append(_member_line(member))
    if most and len(group.files) > most:
        lines.append(f"  ... and {len(group.files) - most:,} more\n")
    return "".join(lines)


def _title(group: Group) -> str:
    if group.kind == INSIDE:
        return f"A photo inside {counted(len(group.files) - 1, 'other picture')}\n"
    if group.whole:
        return f"A set of {len(group.files)} shots that is wanted whole: {quote(group.whole)}\n"
    if group.kind == BURST:
        return f"A burst of {len(group.files)} shots\n"
    reclaimable = _size(group.reclaimable_bytes)
    if group.kind != "exact":
        noun = version_noun(group.kind)
        return f"{len(group.files)} {noun}s, {group.kind}, {reclaimable} to review\n"
    copies = len([member for member in group.files if member.link_of is None])
    return f"{copies} copies of {_size(group.files[0].size)}, {reclaimable} to reclaim\n"


def _member_line(member: Member) -> str:
    label = "copy"
    note = reason_in_words(member.reason) if member.reason else member.note
    if member.link_of and not note:
        note = "hard link"
    if member.kind:
        label = "like"
        if member.kind in RELATED_KINDS:
            note = note or ("another shot" if member.kind == BURST else "shows the photo")
        note = note or f"{member.kind} {member.score:.2f}"
        if member.start is not None:
            note += f", starts at {clock(member.start)}"
        if member.seconds is not None:
            note = f"{clock(member.seconds)}, {note}"
        note = f"{member.width}x{member.height}, {note}"
        if member.damaged:
            note += f"; damaged: {member.damaged}"
        if member.holds:
            note += f"; has its own {', '.join(member.holds)}"
    if member.library:
        note = f"{note}; listed by {quote(member.library)}"
    if member.keep:
        label = "keep"
    if note:
        return f"  {label}  {quote(member.path)}  ({note})\n"
    return f"  {label}  {quote(member.path)}\n"


def to_the_second(time: str) -> str:
    """From ISO 8601, without the fraction and the zone."""
    return time[: len("2000-01-01T00:00:00")]


def corrupt_lines(paths: Sequence[str]) -> Iterator[str]:
    if paths:
        yield "\nPossible corruption: other bytes than before, with the same size and times:\n"
        yield from (f"  {quote(path)}\n" for path in paths)
