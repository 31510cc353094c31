import gc
from collections.abc import Iterable

from axdup.engine import inventories
from axdup.engine.exax import Injected, Job
from axdup.engine.results import Duplicates
from axdup.match.contents import COLUMNS
from axdup.model.inventory import Inventory
from axdup.scanning import grouping, report_json, report_text

description = """
Find the groups of equal files, and write duplicates.txt and duplicates.json.

The source must be partitioned and sorted on the digest, so that each slice finds
its own groups in one pass. Each job in `similar` adds one matcher's groups of versions.
"""

depend_extra = ("axdup.b3",)

options: Injected
options = dict(
    keep=[str],  # rules for the keeper, in order: oldest, newest, shortest, or a path glob
    stores="",  # the folder of the catalogue
)

datasets: Injected = ("source",)
jobs: Injected = ("inventory", ["similar"])

_LARGEST = 12  # groups for the overview


def prepare() -> Inventory:
    gc.disable()  # it would search all the groups again and again, and they form no cycles
    return inventories.load(jobs.inventory.path)


def analysis(sliceno: int, prepare_res: Inventory) -> grouping.Copies:
    rows = datasets.source.iterate(sliceno, COLUMNS, hashlabel="digest")
    return grouping.find_copies(rows, prepare_res, options.keep)


def synthesis(
    job: Job, prepare_res: Inventory, analysis_res: Iterable[grouping.Copies]
) -> Duplicates:
    versions = [matcher.load() for matcher in jobs.similar]
    warnings = inventories.keep_warnings(prepare_res, options.keep, options.stores)
    found = grouping.findings_of(prepare_res, list(analysis_res), versions, warnings)
    job.save(found, "findings.pickle", temp=False)

    report, groups = found.report, found.groups
    with job.open("duplicates.json", "w") as file:
        file.writelines(report_json.render(report, (group.json for group in groups)))
    with job.open("duplicates.txt", "w") as file:
        file.writelines(report_text.render(report, found.headline, (x.text for x in groups)))
    print(found.headline)
    largest = [group.json for group in groups[:_LARGEST]]
    return Duplicates(found.headline, len(report.skipped), found.listing, largest)
