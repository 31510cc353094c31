"""Give an unchanged tree the report that it got before.

A file is unchanged when its name and `STAMP` are. A hash of all those, and one of the inventory,
say the same of a whole tree, much faster than each file can be recalled.
"""

import os

import numpy as np
from blake3 import blake3

from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.scans import Basis, ScanStore
from axdup.model import stored_json
from axdup.model.extras import decoders
from axdup.model.files import KNOWN, UNREAD, Files
from axdup.model.inventory import Inventory
from axdup.model.settings import Settings
from axdup.model.tally import Tally
from axdup.scanning.survey import Survey, inventory_of
from axdup.scanning.walk import Walk


class Unchanged:
    def __init__(self, settings: Settings, files: Files, workdir: str) -> None:
        self._settings, self._workdir = settings, workdir
        self._stamps = files.key(
            ascii((_release(settings, workdir), settings, files.folders)).encode()
        )

    def earlier_report(self, found: Walk, tally: Tally) -> int | None:
        """Its id. The companions that are read to tell are added to the tally."""
        with Catalogue(self._workdir) as catalogue, ScanStore(self._workdir) as store:
            earlier = store.reports_of_walk(self._walk_key(catalogue))
            if not earlier:
                return None
            _, listing, basis = earlier[0]
            bits = np.unpackbits(np.frombuffer(basis.duplicates, np.uint8), count=len(found.files))
            now = inventory_of(
                self._settings, found, listing, bits.view(np.bool_), catalogue, tally
            )
            catalogue.note_seen(listing)
        key = _key_of(now)
        return next((report for report, _, basis in earlier if basis.inventory == key), None)

    def basis(self, files: Files, survey: Survey) -> Basis | None:
        """None if the next scan would have to read one of the files."""
        states = files.state("sample"), files.state("digest")
        if self._settings.rehash or not np.isin(states, (UNREAD, KNOWN)).all():
            return None
        with Catalogue(self._workdir) as catalogue:
            walk = self._walk_key(catalogue)
        return Basis(walk, _key_of(survey.inventory), np.packbits(survey.duplicates).tobytes())

    def _walk_key(self, catalogue: Catalogue) -> str:
        """The generation rises when a file is found to have other bytes under the same stamp."""
        return f"{self._stamps} {catalogue.generation}"


def _key_of(inventory: Inventory) -> str:
    return blake3(stored_json.dumps(inventory).encode()).hexdigest(16)


def _release(settings: Settings, workdir: str) -> list[str]:
    """Whatever may give the same files another answer: above all, the code."""
    stamps = [decoders()]
    if settings.videos:
        from axdup.catalogue.video_store import VideoStore

        with VideoStore(workdir) as store:
            stamps.append(store.known_damage())
    for folder, _, names in os.walk(os.path.dirname(os.path.dirname(__file__))):
        for path in (os.path.join(folder, name) for name in names if name.endswith(".py")):
            status = os.stat(path)
            stamps.append(ascii((path, status.st_size, status.st_mtime_ns)))
    return sorted(stamps)
