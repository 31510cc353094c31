"""Quick mode: rule files out by size, then by a sample, so that few are read whole."""

import os
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence

from axdup.scan.model import SIZE, Folder
from axdup.scan.reading import SAMPLE_SIZE
from axdup.scan.store import Hashes

# A subjob's average load. Large, because starting one costs as much as reading 2,000 small files.
_FILES_PER_SUBJOB = 50_000
_BYTES_PER_SUBJOB = 32 * 2**30


def shared_sizes(folders: Sequence[Folder]) -> set[int]:
    counts = Counter(file[SIZE] for folder in folders for file in folder.files)
    return {size for size, count in counts.items() if count > 1 and size}


def sizes_to_sample(
    folders: Sequence[Folder], shared: set[int], digests: Sequence[Hashes]
) -> set[int]:
    """The shared sizes at which a sample can save reading a whole file."""
    unknown = {
        file[SIZE]
        for folder, known in zip(folders, digests, strict=True)
        for file in folder.files
        if file not in known
    }
    return {size for size in shared & unknown if size > SAMPLE_SIZE}


def with_sizes(folders: Sequence[Folder], sizes: set[int]) -> list[Folder]:
    return [f._replace(files=[file for file in f.files if file[SIZE] in sizes]) for f in folders]


def candidates(
    folders: Sequence[Folder], unsampled: set[int], samples: Sequence[Hashes]
) -> list[Folder]:
    """The files that may have a copy: those with an `unsampled` size, or a shared sample."""
    counts = Counter(value for hashes in samples for value in hashes.values())
    repeated = {value for value, count in counts.items() if count > 1 and value}
    return [
        folder._replace(
            files=[f for f in folder.files if f[SIZE] in unsampled or hashes.get(f) in repeated]
        )
        for folder, hashes in zip(folders, samples, strict=True)
    ]


def batches(folders: Sequence[Folder]) -> Iterator[list[int]]:
    """The numbers of the non-empty folders, in runs that share a subjob.

    Whether a run ends at a folder depends on that folder alone, by a chance that follows its
    load. So a change in one folder leaves the other runs, and their jobs, as they were.
    """
    run = []
    for number, folder in enumerate(folders):
        if not folder.files:
            continue
        run.append(number)
        size = sum(file[SIZE] for file in folder.files)
        load = len(folder.files) / _FILES_PER_SUBJOB + size / _BYTES_PER_SUBJOB
        if zlib.crc32(os.fsencode(folder.path)) < load * 2**32:
            yield run
            run = []
    if run:
        yield run
