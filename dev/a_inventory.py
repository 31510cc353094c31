from axdup.engine import handover, inventories
from axdup.engine.exax import Injected, Job
from axdup.engine.sources import sources

description = """
Record in inventory.json what a walk saw besides the files, which are in the catalogue:
hard links, companions, and what was skipped.
"""

depend_extra = sources("engine/exax.py", "engine/handover.py", "engine/inventories.py")

options: Injected
options = dict(
    contents="",  # a key for the inventory; the parent job has the rest
    generation=0,  # as for scandir
)


def synthesis(job: Job) -> None:
    with job.open(inventories.FILENAME, "w") as file:
        file.write(handover.take(job, str))
