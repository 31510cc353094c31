"""What earlier cleans wrote beside keepers, as far as it bears on a purge."""

import os
from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from axdup.change.journal import Journal
from axdup.fs.errors import Refused
from axdup.fs.opened import status_at
from axdup.model.display import quote
from axdup.model.journal import AdditionIntent, RemovalIntent


class Carried:
    def __init__(self, journals: Iterable[Journal]) -> None:
        self._places: dict[tuple[str, str], list[str]] = defaultdict(list)  # by source and digest
        self._grown: dict[tuple[str, str], str] = {}  # a sidecar's next digest, by path and digest
        standing = (journal for journal in journals if "undone" not in journal.events)
        for intent in (intent for journal in standing for intent in journal.intents):
            if isinstance(intent, AdditionIntent):
                for source in intent.sources.items():
                    self._places[source].append(intent.path)
                if intent.before:
                    self._grown[intent.path, intent.before.digest] = intent.digest

    def with_grown_keeper(self, intent: RemovalIntent) -> RemovalIntent:
        """A sidecar that was added to is no longer a copy of its old copies, but a version."""
        for _ in self._grown:
            digest = self._grown.get((intent.keeper, intent.keeper_digest or intent.digest))
            if not digest:
                break
            intent = replace(intent, keeper_digest=digest)
        return intent

    def require_in_place(self, intent: RemovalIntent, keeper: str) -> None:
        for place in self._places.get((intent.path, intent.digest), ()):
            # If the keeper is elsewhere by now, its companions went with it.
            if os.path.dirname(place) == os.path.dirname(keeper) and not status_at(place):
                raise Refused(f"What it held was carried to {quote(place)}, which is gone")
