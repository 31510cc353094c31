"""Tell the catalogue of files whose bytes are not what it remembers, though they look unchanged."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.drive_store import add_damage
from axdup.catalogue.stamps import files_at
from axdup.fs.errors import Refused, explain
from axdup.fs.opened import Opened, digest_on_disk
from axdup.media.judge_change import judge_change
from axdup.model import decay
from axdup.model.changes import Change, Hint, Kind
from axdup.model.errors import AxdupError
from axdup.model.files import KNOWN, UNREAD, UNSETTLED, Files


class Reading(NamedTuple):
    digest: str | None  # None if it could not be read
    status: os.stat_result | None = None  # None if it could not even be opened
    problem: str = ""


class Surprise(NamedTuple):
    path: str
    digest: str | None  # of what the disk gave; None if it has lost some of the bytes
    good_copy: str | None = None  # a file that may have the remembered bytes


def record_surprises(
    workdir: str, surprises: Sequence[Surprise], *, ignore_inodes: bool = False
) -> set[str]:
    """Returns the paths of the damaged and the unexplained. An edited file gets its new digest."""
    by_path, names, damaged = {x.path: x for x in surprises}, defaultdict(list), set()
    for folder, name in map(os.path.split, by_path):
        names[folder].append(name)
    # In a folder that can no longer be listed, it is the disk that has failed and not the file.
    files = files_at({folder: names[folder] for folder in filter(_answers, names)}, ignore_inodes)
    with Catalogue(workdir) as catalogue:
        catalogue.recall(files)
        for number, path in enumerate(files.paths(np.arange(len(files)))):
            row, surprise = files.rows[number], by_path[path]
            right, found = row["digest"].tobytes(), bytes.fromhex(surprise.digest or "")
            if found == right:
                continue
            hint = _hint(files, number)
            is_known = row["digest_state"] == KNOWN
            change = _judged(surprise, right, int(row["size"]), hint) if is_known else None
            if change and change.kind != Kind.EDITED:
                damaged.add(path)
                with catalogue.db as db:
                    add_damage(
                        db, int(row["id"]), right, found or None, change.reason, change.kind, hint
                    )
            elif found:  # the old row stays, for earlier scans and for a drive
                row["id"], row["digest"] = 0, found
                row["digest_state"], row["sample_state"] = UNSETTLED, UNREAD
                catalogue.raise_generation()
        catalogue.save(files)
    return damaged


def _hint(files: Files, number: int) -> Hint:
    """It has all its old times, which proves something only where the ctime is a true one."""
    row = files.rows[number]
    has_true_ctime = row["ctime_ns"] and files.folders[row["folder"]].has_lasting_inodes
    return Hint.UNTOUCHED if has_true_ctime else Hint.SAME_DATE


def _judged(surprise: Surprise, right_digest: bytes, size: int, hint: Hint) -> Change:
    if not surprise.digest:
        return Change(Kind.DAMAGED, decay.UNREADABLE)
    copies = [surprise.good_copy] if surprise.good_copy else []
    return judge_change(surprise.path, surprise.digest, right_digest.hex(), size, copies, hint)


def _answers(folder: str) -> bool:
    try:
        os.listdir(folder)
    except OSError:
        return False
    return True


def read_from_disk(path: str, advance: Callable[[int], None] = lambda _: None) -> Reading:
    try:
        with Opened(path) as opened:
            digest = digest_on_disk(opened, advance)
            opened.require_untouched()
    except (Refused, OSError) as error:
        return Reading(None, problem=explain(error))
    return Reading(digest, opened.status, "" if digest else "The disk cannot read it")


def record_unequal(workdir: str, suspects: Iterable[tuple[str, str]]) -> set[str]:
    """Each failed a comparison with the file beside it, and no later plan may forget that.

    Returns those that are damaged.
    """
    surprises = [
        Surprise(path, reading.digest, good_copy=other)
        for path, other in suspects
        if (reading := read_from_disk(path)).status
    ]
    with suppress(AxdupError):  # what the command did must be told all the same
        if surprises and Catalogue.exists_in(workdir):
            return record_surprises(workdir, surprises)
    return set()
