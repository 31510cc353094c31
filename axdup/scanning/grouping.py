"""The last step of a scan: from its digests and versions to its report."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import TYPE_CHECKING

from axdup.catalogue.scans import Coverage, Findings, GroupRow
from axdup.match import exact
from axdup.match.contents import Row
from axdup.model import json_text
from axdup.model.inventory import Inventory
from axdup.model.keeper import Chooser
from axdup.model.report import Group, Report, Skipped, Stats
from axdup.scanning import report_text

if TYPE_CHECKING:
    from axdup.match.steps import Matched

_DAMAGED = "It may be damaged. On a named drive, `axdup verify` says more and can mend it"


@dataclass(frozen=True)
class Copies:
    """The groups of equal files in some of a scan's digests."""

    plain: list[GroupRow] = field(default_factory=list)
    entangled: list[Group] = field(default_factory=list)  # what these free may depend on others


def find_copies(rows: Iterable[Row], inventory: Inventory, keep: Sequence[str]) -> Copies:
    """Equal digests must be next to each other."""
    chooser, copies = Chooser(inventory.places(), keep), Copies()
    for group in exact.find_groups(rows, inventory, chooser):
        if inventory.entanglement.involves(group, chooser.places):
            copies.entangled.append(group)
        else:
            copies.plain.append(as_row(group))
    return copies


def findings_of(
    inventory: Inventory,
    copies: Sequence[Copies],
    matchers: Sequence["Matched"],
    warnings: Sequence[str],
) -> Findings:
    entangled = tuple(group for part in copies for group in part.entangled)
    versions = [group for matched in matchers for group in matched.groups]
    skipped = [
        *inventory.skipped,
        *(file for matched in matchers for file in matched.skipped),
        *(Skipped(path, _DAMAGED) for path in inventory.damaged),
    ]
    report = Report(
        roots=inventory.roots,
        references=inventory.references,
        stats=Stats(inventory.files, inventory.bytes, reclaimable_bytes=0),
        groups=entangled,
        skipped=tuple(sorted(skipped)),
        warnings=(*warnings, *inventory.unread_libraries),
        entangled=tuple(sorted(group.digest for group in entangled)),
    )
    groups = [group for part in copies for group in part.plain]
    if entangled:
        from axdup.cleaning.reclaimable import as_planned  # which loads the planner

        groups += map(as_row, as_planned(report, inventory.entanglement, inventory.places()))
    stats = replace(report.stats, reclaimable_bytes=sum(x.reclaimable_bytes for x in groups))
    report = replace(report, stats=stats, groups=())
    headline = report_text.summary(report, len(groups), versions)
    groups += map(as_row, versions)
    # The JSON breaks ties, so that the order does not depend on how the work was shared.
    groups.sort(key=attrgetter("json"))
    groups.sort(key=attrgetter("reclaimable_bytes"), reverse=True)
    unread = [item.path for item in inventory.skipped]
    return Findings(
        report=report,
        groups=groups,
        headline=headline,
        listing=inventory.listing,
        coverage=Coverage(inventory.links, inventory.left_out, unread),
    )


def as_row(group: Group) -> GroupRow:
    json, text = json_text.encode(group), report_text.render_group(group)
    return GroupRow(group.kind, group.digest, group.reclaimable_bytes, json, text)
