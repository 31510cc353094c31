from typing import Any

from axdup.display import counted, size
from axdup.engine import handover
from axdup.engine.sources import sources
from axdup.scanning.model import SIZE

description = """
Record what a walk saw: every wanted file, hard links, and what was skipped.

The result holds the roots, totals, links and skipped paths; folders.pickle holds the files.
Both use built-in types only, so that any later release can load them.
"""

depend_extra = sources("scanning/model.py", "engine/handover.py")

options: Any = dict(
    contents="",  # a key for the inventory; the parent job has the rest
)


def synthesis(job: Any) -> dict[str, Any]:
    inventory: dict[str, Any] = handover.take(job)
    folders = inventory.pop("folders")
    job.save(folders, "folders.pickle", temp=False)
    sizes = [file[SIZE] for _, files in folders for file in files]
    print(f"{counted(len(sizes), 'file')}, {size(sum(sizes))}.")
    return {**inventory, "version": 1, "files": len(sizes), "bytes": sum(sizes)}
