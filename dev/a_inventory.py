from axdup.engine import inventories
from axdup.engine.exax import Injected, Job
from axdup.engine.subjobs import handed_to

description = """
Record in inventory.json what a walk saw besides the files, which are in the catalogue:
hard links, companions, and what was skipped.
"""

depend_extra = ("axdup.b3",)

options: Injected
options = dict(
    contents="",  # a key for the inventory; the parent job has the rest
)


def synthesis(job: Job) -> None:
    with job.open(inventories.FILENAME, "w") as file:
        file.write(handed_to(job))
