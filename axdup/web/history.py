"""The routes that list earlier cleans, imports, retirements and repairs."""

from collections import Counter

from axdup.display import quote, size
from axdup.undoing.past_changes import PastChange, PastFile, past_change, past_changes
from axdup.web.routing import Route, Served, View

_LISTED = 500


class History:
    def __init__(self, served: Served) -> None:
        self._state = served.review.state

    def routes(self) -> list[Route]:
        return [Route("GET", "/history", self.changes), Route("GET", "/history/<name>", self.one)]

    def changes(self) -> View:
        return {"changes": [_change_view(change) for change in past_changes(self._state)]}

    def one(self, name: str) -> View:
        change = past_change(self._state, name)
        # Those first which are stuck, and those last which are back.
        order = ["blocked", "away", "unheld", "stands", "undone"]
        files = sorted(change.files, key=lambda file: order.index(file.standing))
        return {**_change_view(change), "listed": [_file_view(file) for file in files[:_LISTED]]}


def _change_view(change: PastChange) -> View:
    own = [file for file in change.files if not file.is_written]
    return {
        "name": quote(change.name),
        "time": change.time,
        "action": quote(change.action),
        "status": change.status,
        "undoable": change.can_be_undone,
        "purged": change.is_purged,
        "folders": list(map(quote, change.folders)),
        "sources": list(map(quote, change.sources)),
        "files": len(own),
        "written": len(change.files) - len(own),
        "size": size(sum(file.size for file in own)),
        "standing": Counter(file.standing for file in own),
        "unheldVersions": sum(file.is_version and file.standing == "unheld" for file in own),
    }


def _file_view(file: PastFile) -> View:
    return {
        "path": quote(file.path),
        "standing": file.standing,
        "version": file.is_version,
        "written": file.is_written,
    }
