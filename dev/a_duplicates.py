from typing import Any

from axdup.engine.sources import sources
from axdup.report import as_json, as_text, grouping
from axdup.report.model import Group, Report, Stats
from axdup.scanning.model import Skipped

description = """
Find the groups of equal files, and write duplicates.txt and duplicates.json.

The source must be partitioned and sorted on the digest, so that each slice finds
its own groups in one pass.
"""

depend_extra = sources("report/*.py", "scanning/model.py")

datasets: Any = ("source",)
jobs: Any = ("inventory",)


def prepare() -> Any:
    return jobs.inventory.load()


def analysis(sliceno: int, prepare_res: Any) -> list[Group]:
    rows = datasets.source.iterate(sliceno, grouping.COLUMNS, hashlabel="digest")
    return list(grouping.find_groups(rows, prepare_res["links"]))


def synthesis(job: Any, prepare_res: Any, analysis_res: Any) -> dict[str, Any]:
    inventory = prepare_res
    groups = grouping.in_order(group for part in analysis_res for group in part)
    reclaimable = sum(group.reclaimable_bytes for group in groups)
    report = Report(
        roots=inventory["roots"],
        stats=Stats(inventory["files"], inventory["bytes"], reclaimable),
        groups=groups,
        skipped=tuple(Skipped(*item) for item in inventory["skipped"]),
    )
    with job.open("duplicates.json", "w") as file:
        file.writelines(as_json.render(report))
    with job.open("duplicates.txt", "w") as file:
        file.writelines(as_text.render(report))
    summary = as_text.summary(report).strip()
    print(summary)
    return {"summary": summary, "skipped": len(report.skipped)}
