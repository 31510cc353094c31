"""The routes that show folders: their bytes, their pairs, and which of them can be preferred.

Each answers for one level, at the top or `inside` what the person has opened.
"""

import os
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from bottle import HTTPError, request

from axdup.display import counted, quote, size
from axdup.model.files import Numbers
from axdup.model.filetypes import is_picture
from axdup.review.folder_pairs import Standing, largest_pairs
from axdup.review.folder_tree import Level, level_of, tree_of
from axdup.review.review import Review, key_of
from axdup.review.selection import selected
from axdup.web.overview_routes import PATIENCE
from axdup.web.routing import Routes, Served, View, filters, whole_number

_THUMBNAILS = 3
_MOST_OFFERED = 500  # folders on one level

routes = Routes()


class _Offer(NamedTuple):
    folder: str
    keepers: int
    groups: int
    opens: bool


@routes.get("/folder-bars")
def folder_bars(served: Served) -> View:
    """The largest `count`, and one for all others, so that they add up."""
    count, (sizes, uncounted) = whole_number("count"), served.totals.sums(PATIENCE)
    total, ready = Counter[str](), Counter[str]()
    for share, amount in sizes.items():
        total[share.folder or "/"] += amount
        ready[share.folder or "/"] += amount if share.ready else 0

    def bytes_in(folders: Collection[str]) -> int:
        return sum(total[folder] for folder in folders)

    def bar(label: str, folders: Collection[str], wanted: View | None, opens: bool) -> View:
        whole, going = bytes_in(folders), sum(ready[folder] for folder in folders)
        amounts = {"ready": going, "open": whole - going, "size": size(whole)}
        return {"name": label, **amounts, "filter": wanted, "opens": opens}

    level = _level(served.review, total)
    largest = sorted(level.branches, key=lambda branch: (-bytes_in(branch.holding), branch.folder))
    bars = [
        bar(_label(level, one.folder), one.holding, {"under": quote(one.folder)}, one.opens)
        for one in largest[:count]
    ]
    if level.folder in total:
        name = f"Directly in {quote(os.path.basename(level.folder) or '/')}"
        bars.append(bar(name, [level.folder], {"folder": quote(level.folder)}, False))
    if rest := largest[count:]:
        folders = [folder for branch in rest for folder in branch.holding]
        bars.append(bar(counted(len(rest), "other folder"), folders, None, False))
    return {"bars": bars, "counting": bool(uncounted)}


@routes.get("/folder-tree")
def folders_to_prefer(served: Served) -> View:
    """Of the selected groups. The first has the most suggested keepers, and so changes least."""
    review, files = served.review, served.review.files
    is_listed = np.isin(files.group, selected(review, filters()))
    folders = {files.folders[number] for number in np.unique(files.folder[is_listed]).tolist()}
    level, tree = _level(review, folders), tree_of(review)

    def offer(folder: str, rows: Numbers, opens: bool) -> _Offer:
        rows = rows[is_listed[rows]]
        keepers = int(np.count_nonzero(rows == files.first[files.group[rows]]))
        return _Offer(folder, keepers, len(np.unique(files.group[rows])), opens)

    offered = [offer(one.folder, tree.rows_within(one.folder), one.opens) for one in level.branches]
    # Below the top, the folder that was opened is on offer already.
    if level.folder in folders and not request.query.inside:
        own = np.flatnonzero(files.folder == files.folders.index(level.folder))
        offered.append(offer(level.folder, own, False))
    offered.sort(key=lambda one: (-one.keepers, -one.groups, one.folder))
    views = [
        {"path": quote(folder), "name": _label(level, folder), "groups": groups, "opens": opens}
        for folder, _, groups, opens in offered[:_MOST_OFFERED]
    ]
    return {"folders": views, "more": len(offered) - len(views)}


def folder_named(review: Review, shown: str) -> str:
    """Empty if none is named."""
    if (folder := tree_of(review).named(shown) if shown else "") is None:
        raise HTTPError(404, "No duplicate lies in that folder.")
    return folder


def _level(review: Review, folders: Collection[str]) -> Level:
    return level_of(folders, folder_named(review, request.query.inside), review.report.roots)


def _label(level: Level, folder: str) -> str:
    is_below = level.folder and level.folder != folder
    return quote(os.path.relpath(folder, level.folder) if is_below else folder)


@routes.get("/pairs")
def list_pairs(served: Served) -> View:
    """The largest `count` of them. `more` tells how many more can be asked for."""
    count, is_counting = whole_number("count"), bool(served.totals.count(PATIENCE))
    totals = None if is_counting else served.totals
    found = largest_pairs(served.review, totals, request.query.inside)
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
        "opens": pair.opens,
    }


def _shortened(folders: Sequence[str]) -> Sequence[str]:
    """Without the folders above that both share, so that what differs has room."""
    shared = os.path.commonpath([os.path.dirname(folder) for folder in folders])
    return folders if shared == "/" else [os.path.relpath(folder, shared) for folder in folders]
