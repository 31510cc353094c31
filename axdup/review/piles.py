"""The groups of a review, sorted by how much judgement they need."""

from collections import Counter
from typing import NamedTuple

from axdup.cleaning.rule_candidates import why_the_report_leaves
from axdup.model.filetypes import is_raw
from axdup.model.report import Group
from axdup.model.rule import COVERED
from axdup.review.review import Review
from axdup.review.totals import Totals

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
    if any(version.holds or why_the_report_leaves(version, COVERED) for version in versions):
        return HOLDING
    return LESSER


def piles(review: Review, totals: Totals) -> list[Pile]:
    """Those that have groups, with the bytes that have been counted so far."""
    groups: Counter[str] = Counter()
    still_open: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    for number, group in enumerate(review.groups):
        name = pile_of(group)
        groups[name] += 1
        still_open[name] += review.outcomes[number].status == "open"
        sizes[name] += sum(size for _, size in totals.of_group(number))
    return [
        Pile(name, groups[name], still_open[name], sizes[name]) for name in PILES if groups[name]
    ]
