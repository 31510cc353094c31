"""The history, as text and as JSON."""

from collections.abc import Iterator, Sequence
from functools import partial

from axdup.display import quote, size
from axdup.model import json_text
from axdup.model.history import CleanSummary, History, ScanSummary
from axdup.scanning.report_text import to_the_second

_SCAN_ROW = "{:>4}  {:19}  {:5}  {:>9}  {:>7}  {:>10}  {}\n"
_NAME_WIDTH = 9  # at the least
_CLEAN_ROW = "{:{width}}  {:19}  {:10}  {:>9}  {:>10}  {}\n"


def render_text(history: History) -> Iterator[str]:
    if history.scans:
        yield from _scan_table(history.scans)
    else:
        yield "No scans yet. Run `axdup scan FOLDER`.\n"
    if history.cleans:
        yield "\n"
        yield from _clean_table(history.cleans)


def _scan_table(scans: Sequence[ScanSummary]) -> Iterator[str]:
    yield _SCAN_ROW.format("Scan", "Time (UTC)", "Mode", "Files", "Groups", "To reclaim", "Folders")
    for scan in scans:
        yield _SCAN_ROW.format(
            scan.number,
            to_the_second(scan.time),
            scan.mode,
            f"{scan.stats.files:,}",
            f"{scan.groups:,}",
            size(scan.stats.reclaimable_bytes),
            "  ".join(map(quote, scan.roots)),
        )


def _clean_table(cleans: Sequence[CleanSummary]) -> Iterator[str]:
    width = max(_NAME_WIDTH, *(len(clean.name) for clean in cleans))
    row = partial(_CLEAN_ROW.format, width=width)
    yield row("Clean", "Time (UTC)", "Action", "Files", "Size", "Status")
    for clean in cleans:
        yield row(
            clean.name,
            to_the_second(clean.time),
            clean.action,
            f"{clean.files:,}",
            size(clean.bytes),
            clean.status,
        )


def render_json(history: History) -> Iterator[str]:
    return json_text.document("axdup-history", **vars(history))
