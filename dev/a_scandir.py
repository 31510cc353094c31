import os
from typing import Any

from axdup.engine import handover
from axdup.engine.sources import sources
from axdup.model.display import counted, size
from axdup.scan.hashing import Tally, hash_share, share_out
from axdup.scan.model import MTIME, NAME, SIZE

description = """
Hash one directory's files in parallel, into a dataset of name, size, digest and mtime_ns.

A file that is unchanged since any earlier scan is not read: its digest is in the store.
In quick mode, small directories share a job. The name is the absolute path, as bytes,
and the digest is BLAKE3, as b3sum prints it.
"""

depend_extra = sources("scan", "catalogue", "engine/handover.py")

options: Any
options = dict(
    files="",  # a key for the files' names, sizes and times; the parent job has the list
    generation=0,  # rises when earlier jobs cannot be trusted
    attempt="",  # set to read again: for a rehash, or after a job that could not trust every file
)


def prepare(job: Any, slices: int) -> Any:
    task = handover.take(job)
    writer = job.datasetwriter(caption=job.params.caption)
    writer.add("name", "bytes")
    writer.add("size", "int64")
    writer.add("digest", "ascii")
    writer.add("mtime_ns", "number")
    return task, share_out(task, slices), writer


def analysis(sliceno: int, slices: int, job: Any, prepare_res: Any) -> Tally:
    task, shares, writer = prepare_res
    digests, tally = hash_share(task, shares[sliceno], slices, handover.workdir(job))
    rows: list[Any] = [(*item, d) for item, d in zip(shares[sliceno], digests, strict=True)]
    rows += [
        (number, file, known.get(file))
        for number, (folder, known) in enumerate(zip(task.folders, task.known, strict=True))
        for file in folder.files[(sliceno + number) % slices :: slices]
    ]
    prefixes = [folder.prefix for folder in task.folders]
    for number, file, digest in rows:
        if digest:
            name = os.fsencode(prefixes[number] + file[NAME])
            writer.write(name, file[SIZE], digest.hex(), file[MTIME])
    return tally


def synthesis(analysis_res: Any) -> Tally:
    tally = Tally().add(analysis_res)
    print(f"Hashed {counted(tally.files_hashed, 'file')}, {size(tally.bytes_read)}.")
    return tally
