import gc
import os
from collections.abc import Iterable, Iterator
from itertools import chain

import msgspec

from axdup.catalogue.catalogue import Catalogue
from axdup.cleaning import reclaimable
from axdup.engine import handover, inventories
from axdup.engine.exax import Injected, Job
from axdup.engine.sources import sources
from axdup.match import exact
from axdup.match.contents import COLUMNS
from axdup.match.steps import Matched
from axdup.model import json_text
from axdup.model.inventory import Inventory
from axdup.model.keeper import Chooser, unmatched_warnings
from axdup.model.report import Group, Report, Skipped, Stats
from axdup.model.results import Duplicates
from axdup.scanning import report_json, report_text

description = """
Find the groups of equal files, and write duplicates.txt and duplicates.json.

The source must be partitioned and sorted on the digest, so that each slice finds
its own groups in one pass. Each job in `similar` adds one matcher's groups of versions.
"""

depend_extra = sources("match", "change", "cleaning", "scanning", "catalogue", "media", "engine")

options: Injected
options = dict(
    keep=[str],  # rules for the keeper, in order: oldest, newest, shortest, or a path glob
)

datasets: Injected = ("source",)
jobs: Injected = ("inventory", ["similar"])

_LARGEST = 12  # groups for the overview
_DAMAGED = "It may be damaged. On a named drive, `axdup verify` says more and can mend it"


class Rendered(msgspec.Struct, array_like=True):
    reclaimable_bytes: int
    json: str
    text: str


def prepare() -> Inventory:
    gc.disable()  # it would search all the groups again and again, and they form no cycles
    return inventories.load(jobs.inventory.path)


def analysis(sliceno: int, job: Job, prepare_res: Inventory) -> list[Group]:
    """Returns the entangled groups: what these free may depend on groups in other slices."""
    inventory = prepare_res
    chooser = Chooser(inventory.places(), options.keep)
    rows = datasets.source.iterate(sliceno, COLUMNS, hashlabel="digest")
    entangled = []
    with job.open(f"rendered.{sliceno}", "wb", temp=True) as file:
        for group in exact.find_groups(rows, inventory, chooser):
            if reclaimable.is_entangled(group, inventory.entanglement, chooser.places):
                entangled.append(group)
            else:  # rendered here, in parallel, and not held in memory
                file.write(msgspec.json.encode(render(group)) + b"\n")
    return entangled


def synthesis(
    job: Job, slices: int, prepare_res: Inventory, analysis_res: Iterable[list[Group]]
) -> Duplicates:
    inventory, entangled = prepare_res, tuple(chain.from_iterable(analysis_res))
    copies: list[Rendered] = []
    for sliceno in range(slices):
        with job.open(f"rendered.{sliceno}", "rb") as file:
            copies += map(msgspec.json.Decoder(Rendered).decode, file)
    copies += map(render, as_planned(entangled, inventory))

    matchers: list[Matched] = [matcher.load() for matcher in jobs.similar]
    versions = [group for matched in matchers for group in matched.groups]
    unmatched = [file for matched in matchers for file in matched.skipped]
    damaged = [Skipped(path, _DAMAGED) for path in inventory.damaged]

    reclaimable_bytes = sum(group.reclaimable_bytes for group in copies)
    report = Report(
        roots=inventory.roots,
        references=inventory.references,
        stats=Stats(inventory.files, inventory.bytes, reclaimable_bytes),
        groups=(),  # they are rendered already
        skipped=tuple(sorted([*inventory.skipped, *unmatched, *damaged])),
        warnings=tuple(unmatched_warnings(options.keep, lambda: scanned_names(inventory))),
        entangled=tuple(sorted(group.digest for group in entangled)),
    )
    summary = report_text.summary(report, len(copies), versions)
    # The JSON breaks ties, so that the order does not depend on the number of slices.
    groups = [*copies, *map(render, versions)]
    groups.sort(key=lambda group: (-group.reclaimable_bytes, group.json))
    write_reports(job, report, summary, groups)
    print(summary)
    return Duplicates(
        summary=summary,
        stats=report.stats,
        groups=len(groups),
        skipped=len(report.skipped),
        sizes={name: os.path.getsize(name) for name in ("duplicates.json", "duplicates.txt")},
        reusable=all(matched.reusable for matched in matchers),
    )


def render(group: Group) -> Rendered:
    json, text = json_text.encode(group), report_text.render_group(group)
    return Rendered(group.reclaimable_bytes, json, text)


def as_planned(groups: tuple[Group, ...], inventory: Inventory) -> Iterable[Group]:
    report = Report(
        roots=inventory.roots,
        references=inventory.references,
        stats=Stats(files=0, bytes=0, reclaimable_bytes=0),
        groups=groups,
        skipped=(),
    )
    return reclaimable.as_planned(report, inventory.entanglement, inventory.places())


def scanned_names(inventory: Inventory) -> Iterator[tuple[str, list[str]]]:
    with Catalogue(handover.workdir(jobs.inventory)) as catalogue:
        for file in catalogue.listed(inventory.listing):
            for path in file.path, *inventory.links.get(file.path, ()):
                yield os.path.dirname(path), [os.path.basename(path)]


def write_reports(job: Job, report: Report, summary: str, groups: list[Rendered]) -> None:
    with job.open("duplicates.json", "w") as file:
        file.writelines(report_json.render(report, [group.json for group in groups]))
    with job.open("duplicates.txt", "w") as file:
        file.writelines(report_text.render(report, summary, [group.text for group in groups]))
    job.save([group.json for group in groups[:_LARGEST]], "largest.pickle", temp=False)
