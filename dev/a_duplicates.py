import os
from dataclasses import asdict
from typing import Any

from axdup.cleanup.keep import Chooser, Protection
from axdup.engine.sources import sources
from axdup.report import as_json, as_text, grouping
from axdup.report.model import Group, Report, Stats
from axdup.scanning.model import Skipped

description = """
Find the groups of equal files, and write duplicates.txt and duplicates.json.

The source must be partitioned and sorted on the digest, so that each slice finds
its own groups in one pass.
"""

depend_extra = sources("report/*.py", "scanning/*.py", "cleanup/keep.py", "paths.py")

options: Any
options = dict(
    keep=[str],  # rules for the keeper, in order: oldest, newest, shortest, or a path glob
)

datasets: Any = ("source",)
jobs: Any = ("inventory", "similar")

_LARGEST = 12  # groups for the overview


def prepare() -> Any:
    return jobs.inventory.load()


def analysis(sliceno: int, prepare_res: Any) -> list[tuple[int, str, str]]:
    chooser = Chooser(Protection(prepare_res["roots"], prepare_res["references"]), options.keep)
    rows = datasets.source.iterate(sliceno, grouping.COLUMNS, hashlabel="digest")
    # Rendering takes longer than finding, so that is done here too, in parallel.
    return [rendered(group) for group in grouping.find_groups(rows, prepare_res, chooser)]


def rendered(group: Group) -> tuple[int, str, str]:
    return group.reclaimable_bytes, as_json.render_group(group), as_text.render_group(group)


def synthesis(job: Any, prepare_res: Any, analysis_res: Any) -> dict[str, Any]:
    inventory, exact = prepare_res, analysis_res.merge_auto()
    similar = [*map(rendered, jobs.similar.load("groups.pickle"))] if jobs.similar else []
    skipped = inventory["skipped"] + (jobs.similar.load()["skipped"] if jobs.similar else [])
    # The JSON breaks ties, so that the order does not depend on the number of slices.
    groups = sorted(exact + similar, key=lambda group: (-group[0], group[1]))
    report = Report(
        roots=inventory["roots"],
        stats=Stats(inventory["files"], inventory["bytes"], sum(group[0] for group in exact)),
        groups=(),
        references=inventory["references"],
        skipped=tuple(Skipped(*item) for item in sorted(skipped)),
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
