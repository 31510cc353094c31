"""Know a walk again as a whole, which is much faster than recalling each of its files."""

import time
from typing import NamedTuple

import numpy as np

from axdup.catalogue.catalogue import Catalogue
from axdup.model.files import KNOWN, UNREAD, Files, Mask
from axdup.model.settings import Settings


class KnownWalk(NamedTuple):
    listing: str
    duplicates: Mask


def remember(catalogue: Catalogue, settings: Settings, files: Files, known: KnownWalk) -> None:
    """Unless the next scan would have to read one of the files."""
    states = files.state("sample"), files.state("digest")
    if settings.rehash or not np.isin(states, (UNREAD, KNOWN)).all():
        return
    row = _key(catalogue, settings, files), known.listing, np.packbits(known.duplicates).tobytes()
    with catalogue.db as db:
        db.execute("REPLACE INTO walks VALUES (?, ?, ?)", row)


def recognise(catalogue: Catalogue, settings: Settings, files: Files) -> KnownWalk | None:
    query = "SELECT listing, duplicates FROM walks WHERE key = ?"
    row = catalogue.db.execute(query, (_key(catalogue, settings, files),)).fetchone()
    if not row:
        return None
    listing, bits = row
    with catalogue.db as db:
        db.execute("UPDATE listings SET seen = ? WHERE key = ?", (time.time(), listing))
    duplicates = np.unpackbits(np.frombuffer(bits, np.uint8), count=len(files))
    return KnownWalk(listing, duplicates.astype(np.bool_))


def _key(catalogue: Catalogue, settings: Settings, files: Files) -> str:
    """The generation rises when a file is found to have other bytes under the same stamp."""
    return files.key(ascii((catalogue.generation, settings, files.folders)).encode())
