from typing import Any

from axdup.engine import handover
from axdup.engine.sources import sources
from axdup.model.display import size
from axdup.scan.hashing import Tally, by_folder, hash_share, share_out

description = """
Quick mode: hash one block of each file that shares its size with another.

The parent job has the list of files, and builds this only for those with no stored sample.
"""

depend_extra = sources("scan", "catalogue", "engine/handover.py")

options: Any
options = dict(
    attempt="",  # always new: samples are reused through the store, not through this job
)


def prepare(job: Any, slices: int) -> Any:
    task = handover.take(job)
    return task, share_out(task, slices)


def analysis(sliceno: int, slices: int, job: Any, prepare_res: Any) -> Any:
    task, shares = prepare_res
    samples, tally = hash_share(task, shares[sliceno], slices, handover.workdir(job))
    return by_folder(task, shares[sliceno], samples), tally


def synthesis(analysis_res: Any) -> tuple[dict[int, list[bytes | None]], Tally]:
    samples: dict[int, list[bytes | None]] = {}
    tally = Tally()
    for part, part_tally in analysis_res:
        tally.add([part_tally])
        for number, values in part.items():
            if number in samples:
                values = [a or b for a, b in zip(values, samples[number], strict=True)]
            samples[number] = values
    print(f"Sampled {size(tally.bytes_read)}.")
    return samples, tally
