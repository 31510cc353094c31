"""The routes that list the groups. Every name is quoted, so that it is plain, valid text."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime

from bottle import HTTPError, request

from axdup.display import clock, counted, quote, size
from axdup.model.filetypes import is_picture, is_video
from axdup.model.keeper import reason_in_words
from axdup.model.report import RELATED_KINDS
from axdup.review.outlines import outlines_on
from axdup.review.review import Review, companions, key_of
from axdup.review.savings import Foreseen
from axdup.review.selection import Filters, selected
from axdup.web.routing import Routes, Served, View, filters, whole_number
from axdup.web.work import Busy

_MOST_GROUPS = 500
_LISTS_KEPT = 16

routes = Routes()


@routes.post("/refresh")
def refresh(served: Served) -> View:
    with suppress(Busy), served.worker.changing():  # the work ends with a refresh
        served.review.refresh()
    return {}


@routes.get("/ids")
def ids(served: Served) -> View:
    """A page of a list. Pages that name the first one's `list` do not shift with choices."""
    review, serial = served.review, whole_number("list", 0)
    if (numbers := served.lists.get(serial)) is None:
        wanted, every = filters(), range(len(review.groups))
        numbers = every if wanted == Filters() else selected(review, wanted)
        serial = next(served.serials)
        served.lists[serial] = numbers
        served.lists.pop(serial - _LISTS_KEPT, None)
    start = whole_number("start", 0)
    page = numbers[start : start + whole_number("count", len(numbers))]
    at = review.number_of(request.query.at)
    return {
        "keys": [key_of(review.groups[number]) for number in page],
        "total": len(numbers),
        "list": serial,
        "at": numbers.index(at) if at is not None and at in numbers else None,
    }


@routes.get("/groups")
def groups(served: Served) -> View:
    """Each is asked for as `key.files`."""
    most_files = {}
    try:
        for item in request.query.ids.split(",")[:_MOST_GROUPS]:
            key, files = item.split(".")
            if not files.isdecimal():
                raise ValueError(files)
            most_files[served.number(key)] = int(files)
    except ValueError:
        raise HTTPError(400, "The request needs ids.") from None
    return {"groups": group_views(served.review, most_files)}


def group_views(review: Review, wanted: Mapping[int, int]) -> list[View]:
    """`wanted` has the most files to show of each group."""
    plans = review.savings.planned(list(wanted), afresh=True)
    pairs = zip(wanted.items(), plans, strict=True)
    return [_group_view(review, number, most, plan) for (number, most), plan in pairs]


def _group_view(review: Review, number: int, most: int, plan: Foreseen) -> View:
    group, outcome = review.groups[number], review.outcomes[number]
    places = review.places(number)
    shown = sorted({*places[:most], *({outcome.keeper} & set(places))})
    decision = review.decisions.get(group)
    return {
        "key": key_of(group),
        "kind": group.kind,
        "whole": group.whole and quote(group.whole),
        "status": outcome.status,
        "saving": _saving(review, number, plan),
        "has_decision": decision is not None,
        "distinct": bool(decision and decision.distinct),
        "has_picks": bool(review.decisions.picked_by_hand([group])),
        "in_bulk": bool(decision and decision.in_bulk),
        "more": len(places) - len(shown),
        "files": [_file_view(review, number, place, plan) for place in shown],
    }


def _saving(review: Review, number: int, plan: Foreseen) -> str:
    files = review.groups[number].files
    if frees := review.frees_of(number, plan):
        return f"{size(sum(frees.values()))} to free"
    if waiting := review.waiting(number):
        return f"{size(sum(files[place].size for place in waiting))} to review"
    paths = [review.path(number, place) for place in range(len(files))]
    if not review.cleaned.isdisjoint(paths):
        return "cleaned"
    if review.groups[number].kind in RELATED_KINDS and any(path in plan.going for path in paths):
        return "counted in another group"
    return "goes as a version" if any(path in plan.going for path in paths) else "all stay"


def from_the_root(path: str, roots: Sequence[str]) -> str:
    """What lies above the only scanned folder is the same for every file."""
    return path.removeprefix(f"{os.path.dirname(roots[0])}/") if len(roots) == 1 else path


def _versions_of(review: Review, number: int, place: int) -> int:
    groups = (review.groups[spot.number] for spot in review.same_content(number, place))
    return sum(len(group.files) - 1 for group in groups if group.kind not in RELATED_KINDS)


def _file_view(review: Review, number: int, place: int, plan: Foreseen) -> View:
    group, path = review.groups[number], review.path(number, place)
    file, exact = group.files[place], group.kind == "exact"
    modified = None
    with suppress(OSError, ValueError, OverflowError):
        modified = f"{datetime.fromtimestamp(os.lstat(path).st_mtime):%Y-%m-%d %H:%M:%S}"
    notes = []
    if links := sum(other.link_of == path for other in group.files):
        notes.append(f"and {counted(links, 'hard link')}")
    if not exact and (
        copies := len({*review.content(number, place).paths} - {path} - review.cleaned)
    ):
        notes.append(f"and {counted(copies, 'exact duplicate')}")
    if group.kind in RELATED_KINDS and (versions := _versions_of(review, number, place)):
        notes.append(f"and {counted(versions, 'other version')}")
    if file.kind == "similar":
        notes.append("an edit or another shot")
    if file.seconds is not None:
        notes.append(f"{clock(file.seconds)} long")
    if file.start is not None:
        notes.append(f"starts at {clock(file.start)}")
    has_picture = is_picture(path) or is_video(path)
    fate = review.fate(number, place, plan)
    return {
        "id": place,
        "folder": quote(os.path.dirname(path)),
        "short_folder": quote(from_the_root(os.path.dirname(path), review.report.roots)),
        "name": quote(os.path.basename(path)),
        "bytes": file.size,
        "size": size(file.size),
        "width": file.width,
        "height": file.height,
        "seconds": file.seconds,
        "start": file.start,
        "modified": modified,
        "companions": [quote(os.path.basename(other)) for other in companions(path)],
        "protector": review.decisions.places.of(path).protector,
        "notes": notes,
        "holds": file.holds,
        "lacks": file.lacks,
        "looks": file.looks,
        "outlines": outlines_on(group, place),
        "damaged": file.damaged,
        "fate": fate.name,
        "reason": quote(reason_in_words(fate.reason)) if fate.reason else None,
        "dropped": review.is_dropped(number, place),
        "trouble": review.trouble(number, place),
        # Exact copies look alike, so the browser needs only one image.
        "image": f"{key_of(group)}/{0 if exact else place}" if has_picture else None,
    }
