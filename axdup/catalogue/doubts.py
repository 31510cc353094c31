"""The files of which a reading has shown that an earlier report may be wrong."""

import os

from axdup.catalogue.catalogue import Catalogue

_DOUBTED = """
SELECT seen_at, files.name FROM files JOIN folders ON folders.id = folder
WHERE (digest IS NOT NULL AND NOT settled) OR files.id IN (SELECT file FROM damage)
"""


def doubted_paths(workdir: str) -> frozenset[str]:
    """Those that were found damaged, and those whose digest the next scan is to confirm."""
    if not Catalogue.exists_in(workdir):
        return frozenset()
    with Catalogue(workdir) as catalogue:
        return frozenset(os.fsdecode(os.path.join(*row)) for row in catalogue.db.execute(_DOUBTED))
