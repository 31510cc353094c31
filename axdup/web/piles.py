"""The routes that sum up the work: its piles, and its pairs of folders."""

from itertools import islice

from bottle import HTTPError, request

from axdup.app.folder_pairs import Standing, largest_pairs
from axdup.app.piles import piles
from axdup.app.review import key_of
from axdup.model.display import quote, size
from axdup.model.filetypes import is_picture
from axdup.web.routing import Route, Served, View

_MOST_PAIRS = 300
_THUMBNAILS = 3


class Piles:
    def __init__(self, served: Served) -> None:
        self._review = served.review

    def routes(self) -> list[Route]:
        return [Route("GET", "/piles", self.piles), Route("GET", "/pairs", self.pairs)]

    def piles(self) -> View:
        views = [
            {
                "name": pile.name,
                "groups": pile.groups,
                "open": pile.open,
                "bytes": pile.size,
                "size": size(pile.size),
                "safe": pile.is_safe,
            }
            for pile in piles(self._review)
        ]
        return {"piles": views}

    def pairs(self) -> View:
        """The largest `count` of them. `more` tells how many more can be asked for."""
        count = request.query.count
        if not (count.isascii() and count.isdecimal() and len(count) < 12):
            raise HTTPError(400, "The request needs count.")
        found = largest_pairs(self._review)[:_MOST_PAIRS]
        shown = found[: int(count)]
        return {"pairs": [self._pair_view(pair) for pair in shown], "more": len(found) - len(shown)}

    def _pair_view(self, pair: Standing) -> View:
        groups = (self._review.groups[number] for number in pair.numbers)
        pictures = (f"{key_of(group)}/0" for group in groups if is_picture(group.files[0].path))
        return {
            "key": pair.key,
            "folders": [quote(folder) for folder in pair.folders],
            "groups": len(pair.numbers),
            "open": pair.open,
            "bytes": pair.size,
            "size": size(pair.size),
            "pictures": list(islice(pictures, _THUMBNAILS)),
        }
