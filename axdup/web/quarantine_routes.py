"""The routes that show the quarantine, bring a photo back from it, and empty it."""

import os
from collections.abc import Sequence
from contextlib import suppress

from blake3 import blake3
from bottle import HTTPError, request

from axdup.display import counted, quote, size
from axdup.fs.errors import Refused
from axdup.fs.opened import digest_at
from axdup.model.errors import AxdupError, BadRequest
from axdup.model.filetypes import is_picture, is_video
from axdup.model.report import Skipped
from axdup.review.path_search import PathSearch
from axdup.review.review import Content
from axdup.undoing.purge import Purged, purge_quarantines
from axdup.undoing.set_aside import SetAsideFile, SetAsidePhoto, photos_set_aside
from axdup.undoing.undo import undo
from axdup.web.clean_routes import left_view, undo_view, without_waiting
from axdup.web.picture_routes import as_jpeg
from axdup.web.routing import Routes, Served, View, field, whole_number

_MOST_PHOTOS = 2000  # in one answer

routes = Routes()


@routes.get("/quarantine")
def listing(served: Served) -> View:
    """`count` of the photos that `path` finds, from `start` on. The amounts are of all photos."""
    start, count = whole_number("start", 0), min(whole_number("count", 60), _MOST_PHOTOS)
    if not start:  # the first page looks at the disk anew
        served.set_aside = {_id_of(x): x for x in photos_set_aside(served.review.state)}
    photos = list(served.set_aside.values())
    files, search = _files_of(photos), PathSearch(request.query.path)
    photos = [photo for photo in photos if any(search.finds(file.path) for file in photo.files)]
    return {
        "key": _key_of(files),
        "total": len(photos),
        "all": _amount(files),
        "copies": _amount([file for file in files if not file.is_last_copy]),
        "last": _amount([file for file in files if file.is_last_copy]),
        "photos": list(map(_photo_view, photos[start : start + count])),
    }


@routes.get("/quarantine/<photo>/<side:re:gone|kept>/<scale:re:small|large>")
def image(served: Served, photo: str, side: str, scale: str) -> bytes:
    file = _photo(served, photo).files[0]
    path, digest = (file.stored, file.digest) if side == "gone" else (file.kept, file.kept_digest)
    with suppress(Refused):
        if path and (digest := digest or digest_at(path)):
            return as_jpeg(served.looker.preview_of(Content(digest, [path]), scale))
    raise HTTPError(404, "It cannot be read.")


@routes.post("/work/bring-back")
def bring_back(served: Served) -> View:
    state, photo = without_waiting(served.review.state), _photo(served, field("id", str))
    file = photo.files[0]
    if file.cause == "damaged":
        raise BadRequest("A damaged file is not put in place of its repaired one.")

    def task() -> View:
        undone = undo(photo.change, only=[one.stored for one in photo.files], state=state)
        view = undo_view(undone)
        if not view["complete"] or not undone.restored:
            return view
        if file.cause in ("edited", "deleted"):
            advice = "Copy it to the archive, or the next backup sets it aside again."
            return {**view, "note": f"It is in the backup again, at {quote(file.path)}. {advice}"}
        served.review.refresh()
        served.choices.keep_brought_back(photo.files)
        return {**view, "note": f"It is at {quote(file.path)} again."}

    return served.worker.start("Bringing back", task).view()


@routes.post("/work/purge")
def purge(served: Served) -> View:
    """Of the last copies, only those that the page has listed can go."""
    state, key = without_waiting(served.review.state), field("key", str)
    with_last_copies, files = field("lastCopies", bool), _files_of(photos_set_aside(state))
    if key != _key_of(files):
        raise AxdupError("The quarantine has changed since it was shown. Nothing was deleted.")
    shown = {file.stored for file in files if with_last_copies and file.is_last_copy}

    def task() -> View:
        # All that a backup has set aside was shown as last copies, even if it has an equal.
        purged = purge_quarantines(
            state, apply=True, is_reviewed=shown.__contains__, with_backups=with_last_copies
        )
        return _purged_view(purged)

    return served.worker.start("Emptying the quarantine", task).view()


def _photo(served: Served, photo_id: str) -> SetAsidePhoto:
    if not (photo := served.set_aside.get(photo_id)):
        raise HTTPError(404, "That is no longer in the quarantine.")
    return photo


def _files_of(photos: Sequence[SetAsidePhoto]) -> list[SetAsideFile]:
    return [file for photo in photos for file in photo.files]


def _key_of(files: Sequence[SetAsideFile]) -> str:
    return blake3(b"\0".join(os.fsencode(file.stored) for file in files)).hexdigest(12)


def _id_of(photo: SetAsidePhoto) -> str:
    return _key_of(photo.files)


def _amount(files: Sequence[SetAsideFile]) -> View:
    return {"files": len(files), "size": size(sum(file.size for file in files))}


def _photo_view(photo: SetAsidePhoto) -> View:
    file, *companions = photo.files
    return {
        "id": _id_of(photo),
        "change": photo.change,
        "time": photo.time,
        "cause": file.cause,
        "size": size(sum(one.size for one in photo.files)),
        "gone": _place_view(file.path),
        "kept": _place_view(file.kept) if file.kept else None,
        "companions": [
            quote(os.path.basename(one.path)) + (" (last copy)" if one.is_last_copy else "")
            for one in companions
        ],
    }


def _place_view(path: str) -> View:
    folder, name = os.path.split(path)
    has_picture = is_picture(path) or is_video(path)
    return {"folder": quote(folder), "name": quote(name), "picture": has_picture}


def _purged_view(purged: Purged) -> View:
    deleted = set(purged.operations)
    last_copies = (x for x in (*purged.versions, *purged.last_copies) if x not in deleted)
    sections = {
        "Not deleted": purged.skipped,
        "Last copies, still in the quarantine": [
            Skipped(x.path, size(x.size)) for x in last_copies
        ],
        "Left alone": [Skipped(x, "A quarantine of another state folder") for x in purged.unknown],
    }
    freed = size(purged.reclaimable_bytes)
    return {
        "outcome": f"Deleted {counted(len(deleted), 'file')}, freeing {freed}.",
        "note": purged.damage,
        "complete": not (purged.skipped or purged.damage),
        "sections": [{"title": title, **left_view(items)} for title, items in sections.items()],
    }
