from collections.abc import Iterable

from axdup.display import size
from axdup.engine.exax import Injected, Job
from axdup.engine.subjobs import Share, Task, handed_to
from axdup.model.files import Rows
from axdup.model.tally import Tally

description = """
Quick mode: hash one block of each file that shares its size with another.

The parent job has the list of files, and builds this only for those with no stored sample.
"""

depend_extra = ("axdup.b3",)

options: Injected
options = dict(
    attempt="",  # always new: samples are reused through the catalogue, not through this job
)


def prepare(job: Job) -> Task:
    task: Task = handed_to(job)
    return task


def analysis(sliceno: int, slices: int, prepare_res: Task) -> Share:
    return prepare_res.read_share(sliceno, slices)


def synthesis(prepare_res: Task, analysis_res: Iterable[Share]) -> tuple[Rows, Tally]:
    rows, tally = prepare_res.joined(analysis_res)
    print(f"Sampled {size(tally.bytes_read)}.")
    return rows, tally
