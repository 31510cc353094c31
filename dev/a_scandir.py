from collections.abc import Callable, Iterable

import numpy as np

from axdup.display import counted, size
from axdup.engine.exax import DatasetWriter, Injected, Job
from axdup.engine.subjobs import ROWS, Share, Task, handed_to, key_of_digests
from axdup.model.tally import Tally

description = """
Hash one directory's files in parallel, into a dataset of name, size, digest and mtime_ns.

A file that is unchanged since any earlier scan is not read: its digest is in the catalogue.
A small directory is read in one process, and in quick mode small directories share a job.
The name is the absolute path, as bytes, and the digest is BLAKE3, as b3sum prints it.
"""

depend_extra = ("axdup.b3",)

options: Injected
options = dict(
    files="",  # a key for the files' names, sizes and times; the parent job has the list
    attempt="",  # set to read again: for a rehash, or after a job that could not trust every file
)


def prepare(job: Job) -> tuple[Task, DatasetWriter]:
    writer = job.datasetwriter(caption=job.params.caption)
    writer.add("name", "bytes")
    writer.add("size", "int64")
    writer.add("digest", "ascii")
    writer.add("mtime_ns", "number")
    task: Task = handed_to(job)
    if task.is_small:
        share = hash_share(task, 0, 1, writer.get_split_write())
        job.finish_early(synthesis((task, writer), [share]))
    return task, writer


def analysis(sliceno: int, slices: int, prepare_res: tuple[Task, DatasetWriter]) -> Share:
    task, writer = prepare_res
    return hash_share(task, sliceno, slices, writer.write)


def hash_share(task: Task, sliceno: int, slices: int, write: Callable[..., None]) -> Share:
    files = task.files
    known = np.flatnonzero(files.have("digest"))[sliceno::slices]
    share = task.read_share(sliceno, slices)
    numbers = np.concatenate([known, share.numbers[files.have("digest")[share.numbers]]])
    rows = files.rows[numbers][["size", "digest", "mtime_ns"]].tolist()
    for path, (length, digest, mtime_ns) in zip(files.raw_paths(numbers), rows, strict=True):
        write(path, length, digest.hex(), mtime_ns)
    return share


def synthesis(
    prepare_res: tuple[Task, DatasetWriter], analysis_res: Iterable[Share]
) -> tuple[str | None, Tally]:
    task, _ = prepare_res
    shares = list(analysis_res)
    rows, tally = task.joined(shares)
    if any(len(share.numbers) for share in shares):
        np.save(ROWS, rows)  # for the parent
    print(f"Hashed {counted(tally.files_hashed, 'file')}, {size(tally.bytes_read)}.")
    return key_of_digests(task.files), tally
