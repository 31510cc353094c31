"""The groups of a review that a person's filters select."""

import os
import unicodedata

from axdup.app.review import Review
from axdup.model.display import quote
from axdup.model.review import Filters


def selected(review: Review, filters: Filters) -> list[int]:
    wanted = _folded(filters.path.strip())
    return [
        number
        for number, (group, outcome) in enumerate(zip(review.groups, review.outcomes, strict=True))
        if filters.kind in ("", group.kind)
        and filters.status in ("", "open" if outcome.status == "open" else "decided")
        and (not wanted or any(_has(file.path, wanted) for file in group.files))
    ]


def _has(path: str, wanted: str) -> bool:
    # The page shows an odd folder's name quoted, and offers it as a filter in that form.
    return wanted in _folded(path) or wanted in _folded(quote(os.path.dirname(path)))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()
