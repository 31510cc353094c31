"""The groups of a review, sorted by how much judgement they need."""

from collections import Counter
from typing import NamedTuple

from axdup.app.review import Review
from axdup.model.filetypes import is_raw
from axdup.model.report import Group
from axdup.model.rule import COVERED

# The least judgement first.
EXACT, LESSER, HOLDING, LOOKALIKES = PILES = ("exact", "lesser", "holding", "lookalikes")


class Pile(NamedTuple):
    name: str
    groups: int
    open: int  # of those groups
    size: int  # that a clean would free, or that waits for a choice

    @property
    def is_safe(self) -> bool:
        """Whether its suggestions can be accepted all at once."""
        return self.name in (EXACT, LESSER)


def pile_of(group: Group) -> str:
    """That of its hardest version, as far as the report tells. It stays when a choice is made."""
    if group.kind == "exact":
        return EXACT
    versions = group.files[1:]
    if any(version.kind not in COVERED for version in versions):
        return LOOKALIKES
    if any(file.damaged or is_raw(file.path) for file in group.files):
        return HOLDING
    if any(version.holds or version.keep for version in versions):
        return HOLDING
    return LESSER


def piles(review: Review) -> list[Pile]:
    """Those that have groups."""
    groups: Counter[str] = Counter()
    still_open: Counter[str] = Counter()
    pile_of_version = {}
    for group, outcome in zip(review.groups, review.outcomes, strict=True):
        name = pile_of(group)
        groups[name] += 1
        still_open[name] += outcome.status == "open"
        if name != EXACT:
            pile_of_version.update((file.path, name) for file in group.files)
    sizes: Counter[str] = Counter()
    for saving in review.savings():
        sizes[EXACT if saving.kind == "exact" else pile_of_version[saving.path]] += saving.size
    return [
        Pile(name, groups[name], still_open[name], sizes[name]) for name in PILES if groups[name]
    ]
