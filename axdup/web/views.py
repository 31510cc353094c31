"""What the page shows of a group. Every name is quoted, so that it is plain, valid text."""

import os
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from axdup.change.decisions import CHOSEN
from axdup.model.display import counted, quote, size
from axdup.model.filetypes import is_picture
from axdup.model.paths import nearest, with_parents
from axdup.web.session import Session, companions


def matching(session: Session, kind: str, status: str, text: str) -> list[int]:
    wanted = _folded(text.strip())
    return [
        number
        for number, (group, outcome) in enumerate(
            zip(session.groups, session.outcomes, strict=True)
        )
        if kind in ("", group.kind)
        and status in ("", "open" if outcome.status == "open" else "decided")
        and (not wanted or any(_has(file.path, wanted) for file in group.files))
    ]


def _has(path: str, wanted: str) -> bool:
    # The page shows an odd folder's name quoted, and offers it as a filter in that form.
    return wanted in _folded(path) or wanted in _folded(quote(os.path.dirname(path)))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def group_views(session: Session, wanted: Mapping[int, int]) -> list[dict[str, Any]]:
    """`wanted` has the most files to show of each group."""
    pairs = zip(wanted.items(), session.savings(wanted), strict=True)
    return [_group_view(session, number, most, frees) for (number, most), frees in pairs]


def _group_view(
    session: Session, number: int, most: int, frees: Mapping[int, int]
) -> dict[str, Any]:
    group, outcome = session.groups[number], session.outcomes[number]
    places = session.places(number)
    shown = sorted({*places[:most], *({outcome.keeper} & set(places))})
    going = [n for n in places if n in outcome.going]
    if any(session.path(number, n) not in session.cleaned for n in going):
        saving = f"{size(sum(frees.values()))} to reclaim"
    elif going:
        saving = "cleaned"
    elif outcome.status == "open" and group.kind != "exact":
        saving = f"{size(group.reclaimable_bytes)} to review"
    else:
        saving = "all stay"
    noun = ("copy", "copies") if group.kind == "exact" else ("picture",)
    return {
        "id": number,
        "kind": group.kind,
        "status": outcome.status,
        "title": counted(len(places), *noun),
        "saving": saving,
        "more": len(places) - len(shown),
        "files": [_file_view(session, number, place) for place in shown],
    }


def _file_view(session: Session, number: int, place: int) -> dict[str, Any]:
    group, path = session.groups[number], session.path(number, place)
    file, exact = group.files[place], group.kind == "exact"
    modified = None
    with suppress(OSError, ValueError, OverflowError):
        modified = f"{datetime.fromtimestamp(os.lstat(path).st_mtime):%Y-%m-%d %H:%M:%S}"
    notes = []
    if links := sum(other.link_of == path for other in group.files):
        notes.append(f"and {counted(links, 'hard link')}")
    if not exact and (copies := len(session.content(number, place)[1]) - 1):
        notes.append(f"and {counted(copies, 'exact copy', 'exact copies')}")
    if not exact and place and file.score is not None:
        notes.append(f"{file.kind}, score {file.score:.2f}")
    fate, reason = _fate(session, number, place)
    return {
        "id": place,
        "folder": quote(os.path.dirname(path)),
        "name": quote(os.path.basename(path)),
        "bytes": file.size,
        "size": size(file.size),
        "width": file.width,
        "height": file.height,
        "modified": modified,
        "companions": [quote(os.path.basename(other)) for other in companions(path)],
        "notes": notes,
        "fate": fate,
        "reason": reason,
        "trouble": session.trouble(number, place),
        # Exact copies look alike, so the browser needs only one image.
        "picture": f"{number}/{0 if exact else place}" if is_picture(path) else None,
    }


def _fate(session: Session, number: int, place: int) -> tuple[str, str | None]:
    group, (status, keeper, going) = session.groups[number], session.outcomes[number]
    reason = group.files[place].reason and quote(str(group.files[place].reason))
    if place in going:
        return "remove", None
    if session.goes_as_version(number, place):
        return "remove", "you kept another version"
    if status == "open" and group.kind != "exact" and not going:
        return ("suggested", reason) if place == keeper else ("undecided", reason)
    if status != "open" or group.kind != "exact":
        reason = session.protection.of(group.files[place].path) or CHOSEN
    return "keeper" if place == keeper and status != "distinct" else "keep", reason


def folders_of(session: Session, number: int, place: int) -> list[str]:
    """The file's folder, and those above it as far as the scanned one."""
    path = session.path(number, place)
    root = nearest(path, session.report.roots) or "/"
    return [folder for folder in with_parents(os.path.dirname(path)) if len(folder) >= len(root)]


def folder_choices(session: Session, number: int, place: int) -> list[dict[str, Any]]:
    choices: list[dict[str, Any]] = []
    for folder in folders_of(session, number, place):
        exact = [session.groups[n].kind == "exact" for n, _ in session.reaching(folder)]
        if choices and not exact:
            break
        choices.append({"name": quote(folder), "exact": sum(exact), "versions": exact.count(False)})
    return choices
