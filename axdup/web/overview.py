"""The totals at the top of the page."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from axdup.display import counted, quote, size
from axdup.model.pictures import KINDS
from axdup.model.videos import VIDEO_KINDS
from axdup.review.review import Review
from axdup.review.totals import Totals
from axdup.web.routing import View

_FOLDERS = 6
_SKIPPED = 500


@dataclass
class _Bytes:
    ready: int = 0  # a clean would take them
    waiting: int = 0  # for a choice

    @property
    def total(self) -> int:
        return self.ready + self.waiting


def overview(review: Review, totals: Totals | None = None, seconds: float = float("inf")) -> View:
    """If counting takes longer than `seconds`, the figures are unfinished, and say so."""
    totals = totals or Totals(review)
    sizes, uncounted = totals.sums(seconds)
    kinds: dict[str, _Bytes] = defaultdict(_Bytes)
    folders: dict[str, _Bytes] = defaultdict(_Bytes)
    for share, count in sizes.items():
        for amount in kinds[share.kind], folders[share.folder]:
            if share.ready:
                amount.ready += count
            else:
                amount.waiting += count
    versions = sum(count for share, count in sizes.items() if share.version)
    report = review.report
    groups = totals.kinds
    present = [kind for kind in ("exact", *KINDS, *VIDEO_KINDS) if groups[kind]]
    waiting = sum(kinds[kind].waiting for kind in present)
    return {
        "roots": [quote(root) for root in report.roots],
        "scanned": f"{counted(report.stats.files, 'file')}, {size(report.stats.bytes)}",
        "groups": len(review.groups),
        "decided": sum(outcome.status != "open" for outcome in review.outcomes),
        "ready": size(sum(kinds[kind].ready for kind in present)),
        "open": size(waiting) if waiting else None,
        "versions": size(versions) if versions else None,
        "uncounted": uncounted,
        "kinds": [
            {**_bar(kind, kinds[kind]), "groups": groups[kind], "filter": {"kind": kind}}
            for kind in present
        ],
        "folders": _folder_bars(folders),
        "skipped": len(report.skipped),
        "skips": [
            f"{quote(item.path)}: {quote(item.reason)}" for item in report.skipped[:_SKIPPED]
        ],
        "clean": _last_clean(review),
    }


def _last_clean(review: Review) -> View | None:
    clean = review.last_clean
    if clean is None:
        return None
    return {"name": clean.name, "time": clean.time, "files": counted(len(clean.intents), "file")}


def _bar(name: str, amount: _Bytes) -> View:
    return {
        "name": quote(name or "/"),
        "ready": amount.ready,
        "open": amount.waiting,
        "size": size(amount.total),
    }


def _folder_bars(folders: Mapping[str, _Bytes]) -> list[View]:
    """The largest folders, at the first depth that has enough of them to tell something."""
    parts = {folder: folder.split("/") for folder in folders}
    depth = 1
    for depth in range(2, max(map(len, parts.values()), default=0) + 1):
        if len({tuple(names[:depth]) for names in parts.values()}) >= _FOLDERS // 2:
            break
    merged: dict[str, _Bytes] = defaultdict(_Bytes)
    for folder, amount in folders.items():
        above = merged["/".join(parts[folder][:depth])]
        above.ready += amount.ready
        above.waiting += amount.waiting
    largest = sorted(merged, key=lambda folder: (-merged[folder].total, folder))
    deeper = {"/".join(names[:depth]) for names in parts.values() if len(names) > depth}
    return [
        {**_bar(folder, merged[folder]), "filter": _filter_for(folder, folder in deeper)}
        for folder in largest[:_FOLDERS]
    ]


def _filter_for(folder: str, has_subfolders: bool) -> dict[str, str]:
    """A bar that counts only a folder's own files must not select those further down."""
    name = quote(folder or "/")
    if not has_subfolders:
        return {"folder": name, "path": ""}
    start = f"{name}/" if name == folder else name.removesuffix("'")
    return {"folder": "", "path": f'"{start}"' if " " in start else start}
