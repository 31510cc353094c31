"""Quick mode: rule files out by size, then by a sample, so that few are read whole."""

import os
import zlib
from collections.abc import Callable, Iterator

import numpy as np

from axdup.model.files import TO_CHECK, TO_CONFIRM, Files, Mask, repeated
from axdup.scanning.read_files import SAMPLE_SIZE

# A subjob's average load. Large, because starting one costs as much as reading 2,000 small files.
_FILES_PER_SUBJOB = 50_000
_BYTES_PER_SUBJOB = 32 * 2**30


def needing_digests(files: Files, take_samples: Callable[[Mask], None]) -> Mask:
    """The files that may have a copy, and those whose stored digest must be looked at again."""
    sizes = files.rows["size"]
    _, size_numbers, counts = np.unique(sizes, return_inverse=True, return_counts=True)
    share_a_size = (counts[size_numbers] > 1) & (sizes > 0)
    # Where all files of a size have their digest, a sample would save nothing.
    has_unread = np.zeros(len(counts), np.bool_)
    has_unread[size_numbers[files.lack("digest")]] = True
    sampled = share_a_size & (sizes > SAMPLE_SIZE) & has_unread[size_numbers]
    take_samples(sampled)
    share_a_sample = repeated(files.rows["sample"], sampled & files.have("sample"))
    in_doubt = np.isin(files.state("digest"), (TO_CHECK, TO_CONFIRM))
    mask: Mask = (share_a_size & ~sampled) | share_a_sample | in_doubt
    return mask


def runs_of_folders(files: Files) -> Iterator[range]:
    """The folders, in runs that share a subjob.

    Whether a run ends at a folder depends on that folder alone, by a chance that follows its
    load. So a change in one folder leaves the other runs, and their jobs, as they were.
    """
    weights = 1 / _FILES_PER_SUBJOB + files.rows["size"] / _BYTES_PER_SUBJOB
    loads = np.bincount(files.rows["folder"], weights, len(files.folders)).tolist()
    start = 0
    for stop, (folder, load) in enumerate(zip(files.folders, loads, strict=True), 1):
        if stop == len(loads) or zlib.crc32(os.fsencode(folder.path)) < load * 2**32:
            yield range(start, stop)
            start = stop
