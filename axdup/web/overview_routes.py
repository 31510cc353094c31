"""The routes that sum up the work: its totals, its piles, and its pairs of folders."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from bottle import request

from axdup.display import counted, quote, size
from axdup.model.filetypes import is_picture
from axdup.model.pictures import KINDS
from axdup.model.videos import VIDEO_KINDS
from axdup.review.folder_pairs import Standing, largest_pairs
from axdup.review.piles import piles
from axdup.review.review import Review, key_of
from axdup.review.totals import Totals
from axdup.web.routing import Routes, Served, View, whole_number

_FOLDERS = 6
_SKIPPED = 500
_MOST_PAIRS = 300
_THUMBNAILS = 3
_PATIENCE = 0.2  # seconds. If the bytes take longer to count, the page asks again

routes = Routes()


@dataclass
class _Bytes:
    ready: int = 0  # a clean would take them
    waiting: int = 0  # for a choice

    @property
    def total(self) -> int:
        return self.ready + self.waiting


@routes.get("/overview")
def overview(served: Served) -> View:
    """With `wait`, in milliseconds, it answers by then, and may have more to count."""
    seconds = whole_number("wait") / 1000 if "wait" in request.query else float("inf")
    return overview_of(served.review, served.totals, seconds)


def overview_of(review: Review, totals: Totals, seconds: float = float("inf")) -> View:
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
    present = [kind for kind in ("exact", *KINDS, *VIDEO_KINDS) if kind in totals.kinds]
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
        "kinds": [{**_bar(kind, kinds[kind]), "filter": {"kind": kind}} for kind in present],
        "folders": _folder_bars(folders),
        "skipped": len(report.skipped),
        "skips": [
            f"{quote(item.path)}: {quote(item.reason)}" for item in report.skipped[:_SKIPPED]
        ],
        "clean": {"name": review.last_clean.name} if review.last_clean else None,
    }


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


@routes.get("/piles")
def list_piles(served: Served) -> View:
    is_counting = bool(served.totals.count(_PATIENCE))
    views = [
        {**pile._asdict(), "size": size(pile.size), "safe": pile.is_safe}
        for pile in piles(served.review, served.totals)
    ]
    return {"piles": views, "counting": is_counting}


@routes.get("/pairs")
def list_pairs(served: Served) -> View:
    """The largest `count` of them. `more` tells how many more can be asked for."""
    count, is_counting = whole_number("count"), bool(served.totals.count(_PATIENCE))
    found = largest_pairs(served.review, None if is_counting else served.totals)[:_MOST_PAIRS]
    views = [_pair_view(served.review, standing) for standing in found[:count]]
    return {"pairs": views, "more": len(found) - len(views), "counting": is_counting}


def _pair_view(review: Review, standing: Standing) -> View:
    pair = standing.pair
    groups = (review.groups[number] for number in pair.numbers)
    pictures = (f"{key_of(group)}/0" for group in groups if is_picture(group.files[0].path))
    return {
        "key": pair.key,
        "folders": [quote(folder) for folder in pair.folders],
        "names": [quote(name) for name in _shortened(pair.folders)],
        "groups": len(pair.numbers),
        "open": standing.open,
        "size": size(standing.size),
        "pictures": list(islice(pictures, _THUMBNAILS)),
    }


def _shortened(folders: Sequence[str]) -> Sequence[str]:
    """Without the folders above that both share, so that what differs has room."""
    shared = os.path.commonpath([os.path.dirname(folder) for folder in folders])
    return folders if shared == "/" else [os.path.relpath(folder, shared) for folder in folders]
