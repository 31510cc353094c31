"""Quick mode: rule files out by size, then by a sample, so that few are read whole."""

from collections.abc import Callable

import numpy as np

from axdup.model.files import TO_CHECK, TO_CONFIRM, Files, Mask, repeated
from axdup.scanning.read_files import SAMPLE_SIZE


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
