"""The groups of a review, sorted by how much judgement they need."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from axdup.cleaning.rule_candidates import why_the_report_leaves
from axdup.model.files import Numbers
from axdup.model.filetypes import is_raw
from axdup.model.report import RELATED_KINDS, Group, Member
from axdup.model.rule import COLOUR, FRAMING, RULE_KINDS
from axdup.review.file_columns import sums_by
from axdup.review.review import Review
from axdup.review.totals import Totals

# The least judgement first.
PILES = ("exact", "lesser", "holding", "lookalikes", *RELATED_KINDS)
EXACT, LESSER, HOLDING, LOOKALIKES, *_ = PILES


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
    if group.kind in RELATED_KINDS:
        return group.kind
    versions = group.files[1:]
    if any(map(_is_edit, versions)):
        return LOOKALIKES
    if any(file.damaged or is_raw(file.path) for file in group.files):
        return HOLDING
    return LESSER if all(map(is_lesser, versions)) else HOLDING


def is_lesser(version: Member) -> bool:
    """Whether it has nothing of its own, as far as the report tells."""
    if version.holds or version.damaged or _is_edit(version):
        return False
    return not why_the_report_leaves(version, RULE_KINDS)


def _is_edit(version: Member) -> bool:
    return version.kind not in RULE_KINDS or COLOUR in version.lacks or FRAMING in version.lacks


@lru_cache(1)
def pile_numbers(review: Review) -> Numbers:
    """For each group, its pile's place in `PILES`."""
    return np.array([PILES.index(pile_of(group)) for group in review.groups], np.intp)


def piles(review: Review, totals: Totals) -> list[Pile]:
    """Those that have groups, with the bytes that have been counted so far."""
    pile = pile_numbers(review)
    groups = np.bincount(pile, minlength=len(PILES)).tolist()
    still_open = np.bincount(pile[review.are_open()], minlength=len(PILES)).tolist()
    sizes = sums_by(pile[review.files.group], totals.by_file(), len(PILES)).tolist()
    return [pile for pile in map(Pile, PILES, groups, still_open, sizes) if pile.groups]
