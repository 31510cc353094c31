"""The routes that show pictures, and how they differ."""

from bottle import HTTPError, request, response

from axdup.display import quote
from axdup.media.previews import SIDES
from axdup.model.pictures import Failure, Preview
from axdup.review.pictures_shown import Looker
from axdup.web.routing import FILE, Route, Served, View, within

_MOST_TENTHS = 24 * 36000


class Looking:
    def __init__(self, served: Served) -> None:
        self._spot, self._looker = served.spot, Looker(served.review)

    def routes(self) -> list[Route]:
        return [
            Route("GET", f"/facts/{FILE}", self.facts),
            Route("GET", f"/image/{FILE}/<size>", self.image),
            Route("GET", f"/image/{FILE}/<size>/<tenths:int>", self.frame),
            Route("GET", f"/strip/{FILE}", self.strip),
            Route("GET", f"/alignment/{FILE}/<base:int>", self.alignment),
            Route("GET", f"/differences/{FILE}/<base:int>", self.differences),
        ]

    def facts(self, group: str, place: int) -> View:
        size = _size(request.query.size or "small")
        if isinstance(found := self._looker.preview(self._spot(group, place), size), Failure):
            return {"failure": found.reason}
        return {
            "width": found.width,
            "height": found.height,
            "taken": found.taken,
            "embedded": found.embedded,
        }

    def image(self, group: str, place: int, size: str) -> bytes:
        return _jpeg(self._looker.preview(self._spot(group, place), _size(size)))

    def frame(self, group: str, place: int, size: str, tenths: int) -> bytes:
        times = [within(tenths, _MOST_TENTHS) / 10]
        return _jpeg(self._looker.preview(self._spot(group, place), _size(size), times))

    def strip(self, group: str, place: int) -> bytes:
        return _jpeg(self._looker.strip(self._spot(group, place)))

    def alignment(self, group: str, place: int, base: int) -> View:
        found = self._looker.alignment(self._spot(group, place), self._spot(group, base))
        return {"matrix": found.matrix if found else None}

    def differences(self, group: str, place: int, base: int) -> View:
        found = self._looker.differences(self._spot(group, place), self._spot(group, base))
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


def _jpeg(found: Preview | Failure) -> bytes:
    if isinstance(found, Failure):
        raise HTTPError(404, found.reason)
    response.content_type = "image/jpeg"
    response.set_header("Cache-Control", "private, max-age=3600")
    return found.jpeg
