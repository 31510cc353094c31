"""Find the rows of the files that have not changed since a scan stored them."""

import sqlite3
from collections.abc import Iterator
from itertools import repeat
from typing import NamedTuple

import numpy as np

from axdup.catalogue.folder_rows import FolderRows
from axdup.model.files import KNOWN, STAMP, TO_CONFIRM, UNREAD, Files, Folder, Numbers, Rows

_ROWS_AT_ONCE = 20_000

_NUMBERS = {
    **{field: field for field in ("id", *STAMP)},
    "sample": "ifnull(sample, 0)",
    "digest_state": f"(digest IS NOT NULL) * iif(settled, {KNOWN}, {TO_CONFIRM})",
}
# Each column of a folder comes as one value. Row by row, Python would take four times as long.
_COLUMNS = f"""
SELECT
    CAST(group_concat(name, '/') AS BLOB),
    CAST(group_concat(ifnull(digest, zeroblob(32)), '') AS BLOB),
    {", ".join(f"group_concat({column})" for column in _NUMBERS.values())}
FROM files WHERE folder = ?
"""


class _Source(NamedTuple):
    """A stored folder, whose files may be those of a folder in the scan."""

    id: int
    folder: Folder
    namesakes: Numbers  # for each stored file, the number of the scan's file of its name, or -1
    digests: bytes
    numbers: list[str]


def recall(db: sqlite3.Connection, files: Files) -> None:
    folders = FolderRows(db)
    for sources in _in_batches(_sources(db, files, folders)):
        _take(sources, files, folders)
    folders.write_moves()


def _sources(db: sqlite3.Connection, files: Files, folders: FolderRows) -> Iterator[_Source]:
    for folder, span in files.by_folder():
        for source in folders.sources_for(folder):
            names, digests, *numbers = db.execute(_COLUMNS, (source,)).fetchone()
            if names:
                yield _Source(source, folder, _namesakes(names, files, span), digests, numbers)


def _namesakes(stored_names: bytes, files: Files, span: slice) -> Numbers:
    if files.packed_names(span).replace(b"\0", b"/") == stored_names + b"/":  # as most are
        return np.arange(span.start, span.stop)
    in_scan = dict(zip(files.names_in(span), range(span.start, span.stop), strict=True))
    return np.fromiter(map(in_scan.get, stored_names.split(b"/"), repeat(-1)), np.intp)


def _in_batches(sources: Iterator[_Source]) -> Iterator[list[_Source]]:
    batch, rows = [], 0
    for source in sources:
        batch.append(source)
        rows += len(source.namesakes)
        if rows >= _ROWS_AT_ONCE:
            yield batch
            batch, rows = [], 0
    if batch:
        yield batch


def _take(sources: list[_Source], files: Files, folders: FolderRows) -> None:
    counts = [len(source.namesakes) for source in sources]
    namesakes = np.concatenate([source.namesakes for source in sources])
    stored = _as_rows(sources, files)
    use_inodes = np.repeat([bool(source.folder.inode) for source in sources], counts)

    scanned = files.rows.take(namesakes)
    is_same = (namesakes >= 0) & (stored["id"] > scanned["id"])
    for field in "size", "mtime_ns":
        is_same &= stored[field] == scanned[field]
    for field in "inode", "ctime_ns":
        is_same &= (stored[field] == scanned[field]) | ~use_inodes
    taken = _latest(np.flatnonzero(is_same), stored, namesakes)
    for field in "id", "sample", "digest", "sample_state", "digest_state":
        files.rows[field][namesakes[taken]] = stored[field][taken]

    ends = np.searchsorted(taken, np.cumsum(counts))
    for source, ids in zip(sources, np.split(stored["id"][taken], ends[:-1]), strict=True):
        folders.note_taken(source.id, source.folder, ids)


def _as_rows(sources: list[_Source], files: Files) -> Rows:
    digests = b"".join(source.digests for source in sources)
    rows = np.zeros(len(digests) // 32, files.rows.dtype)
    rows["digest"] = np.frombuffer(digests, "V32")
    for place, field in enumerate(_NUMBERS):
        text = ",".join(source.numbers[place] for source in sources)
        rows[field] = np.fromstring(text, np.int64, sep=",")
    rows["sample_state"] = np.where(rows["sample"] != 0, KNOWN, UNREAD)
    return rows


def _latest(places: Numbers, stored: Rows, namesakes: Numbers) -> Numbers:
    """Where several rows fit one file, the one that was stored last."""
    newest_first = places[np.argsort(-stored["id"][places])]
    _, firsts = np.unique(namesakes[newest_first], return_index=True)
    return np.sort(newest_first[firsts])
