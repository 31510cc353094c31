from typing import Any

from axdup.display import size
from axdup.engine import handover
from axdup.engine.sources import sources
from axdup.scanning.hashing import Tally, hash_share, share_out

description = """
Quick mode: hash one block of each file that shares its size with another.

The parent job has the list of files, and builds this only for those with no stored sample.
"""

depend_extra = sources("scanning/*.py", "engine/handover.py")

options: Any = dict(
    attempt="",  # always new: samples are reused through the store, not through this job
)


def prepare(job: Any, slices: int) -> Any:
    task = handover.take(job)
    return task, share_out(task, slices)


def analysis(sliceno: int, slices: int, job: Any, prepare_res: Any) -> Any:
    task, shares = prepare_res
    samples, tally = hash_share(task, shares[sliceno], slices, handover.workdir(job))
    return {"samples": samples, "tally": tally}


def synthesis(prepare_res: Any, analysis_res: Any) -> tuple[list[list[bytes | None]], Tally]:
    task, shares = prepare_res
    samples = [dict.fromkeys(folder.files) for folder in task.folders]
    tally = Tally()
    for share, part in zip(shares, analysis_res, strict=True):
        tally.add([part["tally"]])
        for (number, file), value in zip(share, part["samples"], strict=True):
            samples[number][file] = value
    print(f"Sampled {size(tally.bytes_read)}.")
    return [list(folder.values()) for folder in samples], tally
