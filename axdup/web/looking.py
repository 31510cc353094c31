"""The routes that show pictures."""

from concurrent.futures import ThreadPoolExecutor

from bottle import HTTPError, response

from axdup.fs.cores import usable_cores
from axdup.media.previews import SIDES, Previews
from axdup.model.pictures import Failure, Preview
from axdup.web.routing import FILE, Route, Served, View


class Looking:
    def __init__(self, served: Served) -> None:
        self._served, self._review = served, served.review
        self._previews = Previews(str(served.review.state.path))
        self._decoders = ThreadPoolExecutor(min(usable_cores(), 4))  # each holds a whole picture

    def routes(self) -> list[Route]:
        return [
            Route("GET", f"/facts/{FILE}", self.facts),
            Route("GET", f"/image/{FILE}/<size>", self.image),
        ]

    def _preview(self, group: str, place: int, size: str) -> Preview | Failure:
        digest, paths = self._review.content(*self._served.spot(group, place))
        found = self._previews.cached(digest, size)
        return found or self._decoders.submit(self._previews.make, digest, size, paths).result()

    def facts(self, group: str, place: int) -> View:
        if isinstance(found := self._preview(group, place, "small"), Failure):
            return {"failure": found.reason}
        return {
            "width": found.width,
            "height": found.height,
            "taken": found.taken,
            "embedded": found.embedded,
        }

    def image(self, group: str, place: int, size: str) -> bytes:
        if size not in SIDES:
            raise HTTPError(404, "There is no such size.")
        if isinstance(found := self._preview(group, place, size), Failure):
            raise HTTPError(404, found.reason)
        response.content_type = "image/jpeg"
        response.set_header("Cache-Control", "private, max-age=3600")
        return found.jpeg
