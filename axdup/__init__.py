"""Find duplicate photos and files. The names in `__all__` are public; all else is internal."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from axdup.api.cleaning import apply, plan, purge, undo
    from axdup.api.comparing import diff, folders, missing
    from axdup.api.copies import copies
    from axdup.api.drives import add_drive, drives, forget_drive, update_drive
    from axdup.api.importing import import_files
    from axdup.api.retiring import retire
    from axdup.api.scanning import scan
    from axdup.api.verifying import verify
    from axdup.api.waiting import no_wait
    from axdup.backups.copies_records import Copies
    from axdup.backups.verify_records import Verification
    from axdup.comparing.diff_records import Diff, Duplicate, Move
    from axdup.comparing.folders_records import FoldersReport, RepeatedFolder
    from axdup.comparing.missing_records import (
        AskedDrive,
        MissingFile,
        MissingReport,
        PresentVersion,
    )
    from axdup.importing.import_result import Imported, PresentFile, Superseded
    from axdup.lines.dedup import LineCounts, dedup_lines
    from axdup.model.cleaning import Cleaned, Operation, Plan, Purged, Undone
    from axdup.model.drives import DriveStatus, DriveUpdate
    from axdup.model.errors import AxdupError
    from axdup.model.report import Group, Member, Report, Run, Skipped, Stats
    from axdup.retiring.retire_records import Retired

__all__ = [
    "AskedDrive",
    "AxdupError",
    "Cleaned",
    "Copies",
    "Diff",
    "DriveStatus",
    "DriveUpdate",
    "Duplicate",
    "FoldersReport",
    "Group",
    "Imported",
    "LineCounts",
    "Member",
    "MissingFile",
    "MissingReport",
    "Move",
    "Operation",
    "Plan",
    "PresentFile",
    "PresentVersion",
    "Purged",
    "RepeatedFolder",
    "Report",
    "Retired",
    "Run",
    "Skipped",
    "Stats",
    "Superseded",
    "Undone",
    "Verification",
    "add_drive",
    "apply",
    "copies",
    "dedup_lines",
    "diff",
    "drives",
    "folders",
    "forget_drive",
    "import_files",
    "missing",
    "no_wait",
    "plan",
    "purge",
    "retire",
    "scan",
    "undo",
    "update_drive",
    "verify",
]

# Imported on first use, so that a command or an ExAx job loads only what it needs.
_NAMES_BY_MODULE = {
    "api.cleaning": ("apply", "plan", "purge", "undo"),
    "api.comparing": ("diff", "folders", "missing"),
    "api.copies": ("copies",),
    "api.drives": ("add_drive", "drives", "forget_drive", "update_drive"),
    "api.importing": ("import_files",),
    "api.verifying": ("verify",),
    "api.retiring": ("retire",),
    "api.scanning": ("scan",),
    "api.waiting": ("no_wait",),
    "lines.dedup": ("LineCounts", "dedup_lines"),
    "model.cleaning": ("Cleaned", "Operation", "Plan", "Purged", "Undone"),
    "backups.copies_records": ("Copies",),
    "comparing.diff_records": ("Diff", "Duplicate", "Move"),
    "model.drives": ("DriveStatus", "DriveUpdate"),
    "model.errors": ("AxdupError",),
    "comparing.folders_records": ("FoldersReport", "RepeatedFolder"),
    "importing.import_result": ("Imported", "PresentFile", "Superseded"),
    "comparing.missing_records": ("AskedDrive", "MissingFile", "MissingReport", "PresentVersion"),
    "model.report": ("Group", "Member", "Report", "Run", "Skipped", "Stats"),
    "backups.verify_records": ("Verification",),
    "retiring.retire_records": ("Retired",),
}

if not TYPE_CHECKING:

    def __getattr__(name):
        for module, names in _NAMES_BY_MODULE.items():
            if name in names:
                return getattr(import_module(f"axdup.{module}"), name)
        raise AttributeError(f"module 'axdup' has no attribute {name!r}")
