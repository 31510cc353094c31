import os
from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

from axdup.catalogue.catalogue import Catalogue
from axdup.change import reclaimable
from axdup.engine import handover, inventories
from axdup.engine.sources import sources
from axdup.formats import as_json, as_text
from axdup.match import exact
from axdup.model.inventory import Inventory
from axdup.model.keeper import Chooser, Protection, unmatched_warnings
from axdup.model.report import Group, Report, Skipped, Stats

description = """
Find the groups of equal files, and write duplicates.txt and duplicates.json.

The source must be partitioned and sorted on the digest, so that each slice finds
its own groups in one pass.
"""

depend_extra = sources("match", "change", "catalogue", "formats", "engine")

options: Any
options = dict(
    keep=[str],  # rules for the keeper, in order: oldest, newest, shortest, or a path glob
)

datasets: Any = ("source",)
jobs: Any = ("inventory", "similar")

_LARGEST = 12  # groups for the overview


def prepare() -> Inventory:
    return inventories.load(jobs.inventory.path)


def analysis(
    sliceno: int, prepare_res: Inventory
) -> tuple[list[tuple[int, str, str]], list[Group]]:
    chooser = Chooser(Protection(prepare_res.roots, prepare_res.references), options.keep)
    rows = datasets.source.iterate(sliceno, exact.COLUMNS, hashlabel="digest")
    recorded = prepare_res.entanglement
    plain, entangled = [], []
    for group in exact.find_groups(rows, prepare_res, chooser):
        if reclaimable.is_entangled(group, recorded):
            entangled.append(group)  # what it frees may depend on groups in other slices
        else:
            # Rendering takes longer than finding, so that is done here too, in parallel.
            plain.append(rendered(group))
    return plain, entangled


def rendered(group: Group) -> tuple[int, str, str]:
    return group.reclaimable_bytes, as_json.render_group(group), as_text.render_group(group)


def scanned_names(inventory: Inventory) -> Iterator[tuple[str, list[str]]]:
    with Catalogue(handover.workdir(jobs.inventory)) as catalogue:
        for file in catalogue.listed(inventory.listing):
            for path in file.path, *inventory.links.get(file.path, ()):
                yield os.path.dirname(path), [os.path.basename(path)]


def synthesis(job: Any, prepare_res: Inventory, analysis_res: Any) -> dict[str, Any]:
    inventory, parts = prepare_res, list(analysis_res)
    entangled = tuple(group for _, groups in parts for group in groups)
    report = Report(inventory.roots, Stats(0, 0, 0), entangled, (), inventory.references)
    exact = [group for plain, _ in parts for group in plain]
    exact += map(rendered, reclaimable.as_planned(report, inventory.entanglement))
    similar = [*map(rendered, jobs.similar.load("groups.pickle"))] if jobs.similar else []
    skipped = jobs.similar.load()["skipped"] if jobs.similar else []
    # The JSON breaks ties, so that the order does not depend on the number of slices.
    groups = sorted(exact + similar, key=lambda group: (-group[0], group[1]))
    report = replace(
        report,
        stats=Stats(inventory.files, inventory.bytes, sum(group[0] for group in exact)),
        groups=(),
        skipped=tuple(sorted([*inventory.skipped, *(Skipped(*item) for item in skipped)])),
        warnings=tuple(unmatched_warnings(options.keep, lambda: scanned_names(inventory))),
        entangled=tuple(sorted(group.digest for group in entangled)),
    )
    summary = as_text.summary(report, len(exact), [group[0] for group in similar])
    with job.open("duplicates.json", "w") as file:
        file.writelines(as_json.render(report, [group[1] for group in groups]))
    with job.open("duplicates.txt", "w") as file:
        file.writelines(as_text.render(report, summary, [group[2] for group in groups]))
    job.save([group[1] for group in groups[:_LARGEST]], "largest.pickle", temp=False)
    print(summary)
    return {
        "summary": summary,
        "stats": asdict(report.stats),
        "groups": len(groups),
        "skipped": len(report.skipped),
        "sizes": {name: os.path.getsize(name) for name in ("duplicates.json", "duplicates.txt")},
    }
