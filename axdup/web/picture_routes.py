"""The routes that show pictures, and how they differ."""

from bottle import HTTPError, request, response

from axdup.display import quote
from axdup.media.previews import SIDES
from axdup.model.pictures import Failure, Preview
from axdup.web.routing import FILE, Routes, Served, View, within

_MOST_TENTHS = 24 * 36000

routes = Routes()


@routes.get(f"/facts/{FILE}")
def facts(served: Served, group: str, place: int) -> View:
    size = _size(request.query.size or "small")
    if isinstance(found := served.looker.preview(served.spot(group, place), size), Failure):
        return {"failure": found.reason}
    return {
        "width": found.width,
        "height": found.height,
        "taken": found.taken,
        "embedded": found.embedded,
    }


@routes.get(f"/image/{FILE}/<size>")
def image(served: Served, group: str, place: int, size: str) -> bytes:
    return as_jpeg(served.looker.preview(served.spot(group, place), _size(size)))


@routes.get(f"/image/{FILE}/<size>/<tenths:int>")
def frame(served: Served, group: str, place: int, size: str, tenths: int) -> bytes:
    times = [within(tenths, _MOST_TENTHS) / 10]
    return as_jpeg(served.looker.preview(served.spot(group, place), _size(size), times))


@routes.get(f"/strip/{FILE}")
def strip(served: Served, group: str, place: int) -> bytes:
    return as_jpeg(served.looker.strip(served.spot(group, place)))


@routes.get(f"/alignment/{FILE}/<base:int>")
def alignment(served: Served, group: str, place: int, base: int) -> View:
    found = served.looker.alignment(served.spot(group, place), served.spot(group, base))
    return {"matrix": found.matrix if found else None}


@routes.get(f"/differences/{FILE}/<base:int>")
def differences(served: Served, group: str, place: int, base: int) -> View:
    found = served.looker.differences(served.spot(group, place), served.spot(group, base))
    tags = [
        {
            "name": row.name,
            "ours": _text(row.ours),
            "theirs": _text(row.theirs),
            "held": row.is_held,
        }
        for row in found.tags
    ]
    return {"words": found.words, "tags": tags, "failure": found.failure}


def _text(value: str) -> str:
    """A caption may have several lines, and is as untrusted as a name."""
    return quote(" ".join(value.split()))


def _size(size: str) -> str:
    if size not in SIDES:
        raise HTTPError(404, "There is no such size.")
    return size


def as_jpeg(found: Preview | Failure) -> bytes:
    if isinstance(found, Failure):
        raise HTTPError(404, found.reason)
    response.content_type = "image/jpeg"
    response.set_header("Cache-Control", "private, max-age=3600")
    return found.jpeg
