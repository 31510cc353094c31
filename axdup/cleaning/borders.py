"""The copies that a scan kept for their place: what a plan says of them, and when they may go."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from axdup.model.places import (
    BORDERS,
    BUNDLED,
    IN_A_BACKUP,
    LISTED,
    LISTED_TWICE,
    MANAGED,
    POOLED,
    STORED,
    Places,
)
from axdup.model.report import Group, Member, Report, Skipped

_TOLD = (*BORDERS, BUNDLED, STORED, MANAGED, LISTED, LISTED_TWICE, POOLED, IN_A_BACKUP)


def left_by_place(group: Group, places: Places) -> Iterator[Skipped]:
    keeper, *others = group.files
    for file in others:
        if file.keep and file.reason in _TOLD:
            why = places.objection(file.path, keeper.path)
            yield Skipped(file.path, why or f"It was {file.reason} when it was scanned")


def with_named_places_opened(report: Report, places: Places, only: Collection[str]) -> Report:
    """The report as it is for a clean whose `--only` may name one side of a border."""
    if not only:
        return report
    groups = (_opened(one, places, only) if one.kind == "exact" else one for one in report.groups)
    return replace(report, groups=tuple(groups))


def _opened(group: Group, places: Places, only: Collection[str]) -> Group:
    def can_stand_in(other: Member, file: Member) -> bool:
        place = places.of(other.path)
        is_lasting = not (place.why_transient or place.is_disposable or place.card or place.backup)
        return is_lasting and places.is_named(file.path, other.path, only)

    keeps: dict[str, bool] = {}
    for file in group.files:
        if file.keep and file.reason in BORDERS:
            # It lies outside `--only`, and so stays in any case.
            stand_in = next((other for other in group.files if can_stand_in(other, file)), None)
            if stand_in:
                keeps |= {file.path: False, stand_in.link_of or stand_in.path: True}
    if not keeps:
        return group
    files = (replace(f, keep=keeps.get(f.link_of or f.path, f.keep)) for f in group.files)
    return replace(group, files=tuple(files))
