"""Cleaning, as Python functions. Each waits while another command uses the state folder."""

import os
from datetime import timedelta

from axdup.catalogue.state_folder import State
from axdup.importing.import_result import Imported
from axdup.model.arguments import StrPath, as_duration
from axdup.model.cleaning import Cleaned, Purged, Undone
from axdup.undoing import purge as purging
from axdup.undoing import undo as undoing


def undo(
    clean: Cleaned | Imported | str | None = None,
    *,
    from_keepers: bool = False,
    state: StrPath | None = None,
) -> Undone:
    """Reverse a clean, as `axdup undo` does.

    `clean` is what `apply` or `import_files` returned, or a name from `axdup history`. By default
    it is the last clean or import that is not undone. It may also be the path of a quarantine.
    """
    if isinstance(clean, Cleaned | Imported):
        given = State(state) if state else None
        return undoing.undo_cleaned(clean, given, from_keepers=from_keepers)
    return undoing.undo(State(state), clean, from_keepers=from_keepers)


def purge(
    quarantine: StrPath | None = None,
    *,
    apply: bool = False,
    reviewed: bool = False,
    older_than: str | timedelta | None = None,
    state: StrPath | None = None,
) -> Purged:
    """Empty the quarantine, as `axdup purge` does. Without `apply`, only say what would go.

    `older_than`, such as "30d", spares what was quarantined more recently. `quarantine` is
    the path of the only one to purge, which needs no journal.
    """
    age = None if older_than is None else as_duration(older_than)
    path = None if quarantine is None else os.fspath(quarantine)
    return purging.purge(State(state), apply=apply, reviewed=reviewed, older_than=age, path=path)
