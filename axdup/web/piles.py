"""The routes that sum up the work: its piles, and its pairs of folders."""

import os
from collections.abc import Sequence
from itertools import islice

from bottle import HTTPError, request

from axdup.display import quote, size
from axdup.model.filetypes import is_picture
from axdup.review.folder_pairs import Standing, largest_pairs
from axdup.review.piles import piles
from axdup.review.review import key_of
from axdup.web.routing import Route, Served, View

_MOST_PAIRS = 300
_THUMBNAILS = 3
_PATIENCE = 0.2  # seconds. If the bytes take longer to count, the page asks again


class Piles:
    def __init__(self, served: Served) -> None:
        self._review, self._totals = served.review, served.totals

    def routes(self) -> list[Route]:
        return [Route("GET", "/piles", self.piles), Route("GET", "/pairs", self.pairs)]

    def _is_counted(self) -> bool:
        return not self._totals.sums(_PATIENCE).uncounted

    def piles(self) -> View:
        is_counted = self._is_counted()
        views = [
            {
                "name": pile.name,
                "groups": pile.groups,
                "open": pile.open,
                "bytes": pile.size,
                "size": size(pile.size),
                "safe": pile.is_safe,
            }
            for pile in piles(self._review, self._totals)
        ]
        return {"piles": views, "counting": not is_counted}

    def pairs(self) -> View:
        """The largest `count` of them. `more` tells how many more can be asked for."""
        count = request.query.count
        if not (count.isascii() and count.isdecimal() and len(count) < 12):
            raise HTTPError(400, "The request needs count.")
        is_counted = self._is_counted()
        found = largest_pairs(self._review, self._totals if is_counted else None)[:_MOST_PAIRS]
        views = [self._pair_view(standing) for standing in found[: int(count)]]
        return {"pairs": views, "more": len(found) - len(views), "counting": not is_counted}

    def _pair_view(self, standing: Standing) -> View:
        pair = standing.pair
        groups = (self._review.groups[number] for number in pair.numbers)
        pictures = (f"{key_of(group)}/0" for group in groups if is_picture(group.files[0].path))
        return {
            "key": pair.key,
            "folders": [quote(folder) for folder in pair.folders],
            "names": [quote(name) for name in _shortened(pair.folders)],
            "groups": len(pair.numbers),
            "open": standing.open,
            "bytes": standing.size,
            "size": size(standing.size),
            "pictures": list(islice(pictures, _THUMBNAILS)),
        }


def _shortened(folders: Sequence[str]) -> Sequence[str]:
    """Without the folders above that both share, so that what differs has room."""
    shared = os.path.commonpath([os.path.dirname(folder) for folder in folders])
    return folders if shared == "/" else [os.path.relpath(folder, shared) for folder in folders]
