"""Where the catalogue has seen a file that is no longer at its path."""

import os
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from axdup.catalogue.catalogue import Catalogue

# No index leads from a name or a digest to its files, so each query reads the table once.
_FILES = "SELECT seen_at, name, size, digest FROM files JOIN folders ON folders.id = folder"
_BY_NAME = f"{_FILES} WHERE name IN wanted ORDER BY files.id"
_BY_DIGEST = f"{_FILES} WHERE digest IN wanted ORDER BY files.id"


class LostFile(NamedTuple):
    path: str
    name: str  # its real one, which its path need not have
    size: int | None


class Sighting(NamedTuple):
    path: str
    by_digest: bool  # otherwise only its name fits, and its size if that is known
    is_there: bool  # otherwise its disk is away, or it is gone too


def sightings_of(catalogue: Catalogue, lost: Sequence[LostFile]) -> dict[LostFile, Sighting]:
    names = {os.fsencode(name) for x in lost for name in (x.name, os.path.basename(x.path))}
    named, digests = defaultdict(list), {}
    for path, size, digest in _rows(catalogue, _BY_NAME, names):
        named[os.path.basename(path)].append((path, size))
        digests[path] = digest
    copies = defaultdict(list)
    known = {digest for file in lost if (digest := digests.get(file.path))}
    for path, _, digest in _rows(catalogue, _BY_DIGEST, known) if known else ():
        copies[digest].append(path)
    found = {}
    for file in lost:
        if digest := digests.get(file.path):
            paths = copies[digest]
        else:
            rows = (*named[file.name], *named[os.path.basename(file.path)])
            paths = [path for path, size in rows if file.size in (None, size)]
        others = (Sighting(x, bool(digest), os.path.isfile(x)) for x in paths if x != file.path)
        if best := max(others, key=lambda sighting: sighting.is_there, default=None):
            found[file] = best
    return found


def _rows(
    catalogue: Catalogue, query: str, wanted: set[bytes]
) -> list[tuple[str, int, bytes | None]]:
    with catalogue.db as db:
        db.execute("CREATE TEMP TABLE wanted (value BLOB PRIMARY KEY)")
        db.executemany("INSERT INTO wanted VALUES (?)", zip(wanted))
        rows = db.execute(query).fetchall()
        db.execute("DROP TABLE wanted")
    return [(os.fsdecode(os.path.join(*row[:2])), row[2], row[3]) for row in rows]
