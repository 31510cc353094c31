"""The kinds of operation, by their action.

A new kind is a class that fits `Executable`, a row here, and a record in `model.journal.Line`.
An import is not among them, since it learns its digest only by copying: see `arrivals`.
"""

from collections.abc import Mapping

from axdup.change import additions, removals, repairs
from axdup.change.operation import Executable
from axdup.change.restore import Restorer
from axdup.model.journal import Intent
from axdup.retiring import retire_operations as retiring

KINDS: Mapping[str, type[Executable]] = {
    "quarantine": removals.Quarantine,
    "trash": removals.Trash,
    "delete": removals.Delete,
    "hardlink": removals.Hardlink,
    "symlink": removals.Symlink,
    "reflink": removals.Reflink,
    "copy": additions.Copy,
    "write": additions.WriteSidecar,
    "repair": repairs.Repair,
    "folder": retiring.NoteFolder,
    "retire": retiring.RetireFile,  # in the journal it is a quarantine like any other
    "litter": retiring.MoveLitter,
    "rmdir": retiring.RemoveFolder,
}


def undo(intent: Intent, restorer: Restorer) -> bool:
    """Whether there was anything to do."""
    return KINDS[intent.action].undo(intent, restorer)
