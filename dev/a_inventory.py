from typing import Any

from axdup.engine import handover
from axdup.engine.sources import sources
from axdup.model.display import counted, size

description = """
Record what a walk saw: every wanted file, hard links, companions, and what was skipped.

The result holds all but the files, which are in folders.pickle.
Both use built-in types only, so that any later release can load them.
"""

depend_extra = sources("formats", "engine/handover.py")

options: Any
options = dict(
    contents="",  # a key for the inventory; the parent job has the rest
    generation=0,  # as for scandir
)


def synthesis(job: Any) -> dict[str, Any]:
    inventory: dict[str, Any] = handover.take(job)
    with job.open("folders.pickle", "wb") as file:
        file.write(inventory.pop("folders"))
    print(f"{counted(inventory['files'], 'file')}, {size(inventory['bytes'])}.")
    return {**inventory, "version": 1}
