"""Read what is not known yet, and save what was learnt."""

import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

import numpy as np

from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.drive_store import note_corruption
from axdup.model.files import (
    FAILED,
    KNOWN,
    TO_CHECK,
    UNREAD,
    UNSETTLED,
    Files,
    HashKind,
    Mask,
    Numbers,
)
from axdup.model.report import Skipped
from axdup.model.tally import Tally
from axdup.scanning.read_files import Hashed, bytes_to_read, read_all

_Batch = TypeVar("_Batch")

# How much reading a kill can cost. Saving a sample takes half as long as reading it.
_SAVE_SECONDS = {"sample": 10.0, "digest": 0.1}
_SECONDS_FOR_EACH_FILE = 1e-6  # more, since a save looks at every row


def to_read(files: Files, kind: HashKind, wanted: Mask | bool = True) -> Numbers:
    """In inode order, which is about the order on the disk."""
    numbers = np.flatnonzero(files.lack(kind) & wanted)
    return numbers[np.argsort(files.rows["inode"][numbers], kind="stable")]


def hash_files(
    files: Files, kind: HashKind, numbers: Numbers, threads: int, catalogue: Catalogue
) -> Tally:
    """Fills in their rows. The caller saves what was learnt last."""
    tally = Tally()
    old = catalogue.has_old_samples
    batches = read_all(kind, files.rows, numbers, files.raw_paths, threads, old_samples=old)
    for hashed in saving_between(batches, files, kind, catalogue):
        tally.add(take_in(files, kind, hashed, catalogue))
    return tally


def saving_between(
    batches: Iterable[_Batch], files: Files, kind: HashKind, catalogue: Catalogue
) -> Iterator[_Batch]:
    """Saves the files' rows while the threads read on, so that an interruption loses little."""
    saved, pause = time.monotonic(), _SAVE_SECONDS[kind] + len(files) * _SECONDS_FOR_EACH_FILE
    for batch in batches:
        yield batch
        if time.monotonic() - saved > pause:
            catalogue.save_so_far(files, kind)
            saved = time.monotonic()


def take_in(files: Files, kind: HashKind, hashed: Hashed, catalogue: Catalogue) -> Tally:
    rows, states = files.rows, files.state(kind)
    is_good = np.ones(len(hashed.numbers), np.bool_)
    is_good[list(hashed.failures)] = False
    failed, numbers = hashed.numbers[~is_good], hashed.numbers[is_good]
    hashes = np.frombuffer(hashed.hashes, rows[kind].dtype)[is_good]

    differing = numbers[(states[numbers] != UNREAD) & (rows[kind][numbers] != hashes)]
    corrupt = differing[states[differing] == TO_CHECK]
    if len(differing):
        note_corruption(catalogue, rows["id"][corrupt].tolist())
        _start_afresh(files, differing, catalogue)
    rows[kind][numbers] = hashes
    rows["unsaved"][numbers] = True
    states[numbers] = np.where(hashed.settled[is_good], KNOWN, UNSETTLED)
    states[failed] = FAILED
    return Tally(
        bytes_read=int(bytes_to_read(kind, rows["size"][numbers]).sum()),
        files_hashed=len(numbers) if kind == "digest" else 0,
        skipped=list(map(Skipped, files.paths(failed), hashed.failures.values())),
        corrupt=files.paths(corrupt),
    )


def _start_afresh(files: Files, numbers: Numbers, catalogue: Catalogue) -> None:
    """These have other bytes under the same stamp. Their old rows stay, for earlier scans."""
    files.rows["id"][numbers] = 0
    samples = files.state("sample")
    samples[numbers[samples[numbers] == TO_CHECK]] = UNREAD
    catalogue.raise_generation()
