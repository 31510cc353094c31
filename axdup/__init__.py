"""Find duplicate photos and files. The names in `__all__` are public; all else is internal."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from axdup.backups.backup import BackedUp, backup
    from axdup.backups.copies import Copies, copies
    from axdup.backups.drives import add_drive, drives, forget_drive, update_drive
    from axdup.backups.refresh_drive import DriveStatus, DriveUpdate
    from axdup.backups.status import Status, status
    from axdup.backups.verify import Verification, verify
    from axdup.catalogue.state_folder import no_wait
    from axdup.cleaning.clean import Plan, apply, plan
    from axdup.comparing.diff import Diff, Duplicate, Move, diff
    from axdup.comparing.find_missing import MissingReport, missing
    from axdup.comparing.missing_drives import AskedDrive
    from axdup.comparing.missing_files import MissingFile, PresentVersion
    from axdup.comparing.repeated_folders import FoldersReport, RepeatedFolder, folders
    from axdup.importing.import_files import import_files
    from axdup.importing.import_plan import Imported, PresentFile, Superseded
    from axdup.lines.dedup import LineCounts, dedup_lines
    from axdup.model.cleaning import Cleaned, Operation
    from axdup.model.errors import AxdupError
    from axdup.model.report import Group, Member, Report, Run, Skipped, Stats
    from axdup.retiring.retire import Retired, retire
    from axdup.scanning.scan import scan
    from axdup.undoing.purge import Purged, purge
    from axdup.undoing.undo import Undone, undo

__all__ = [
    "AskedDrive",
    "AxdupError",
    "BackedUp",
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
    "Status",
    "Superseded",
    "Undone",
    "Verification",
    "add_drive",
    "apply",
    "backup",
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
    "status",
    "undo",
    "update_drive",
    "verify",
]

# Imported on first use, so that a command or an ExAx job loads only what it needs.
_NAMES_BY_MODULE = {
    "backups.backup": ("BackedUp", "backup"),
    "backups.copies": ("Copies", "copies"),
    "backups.drives": ("add_drive", "drives", "forget_drive", "update_drive"),
    "backups.refresh_drive": ("DriveStatus", "DriveUpdate"),
    "backups.status": ("Status", "status"),
    "backups.verify": ("Verification", "verify"),
    "comparing.diff": ("Diff", "Duplicate", "Move", "diff"),
    "comparing.find_missing": ("MissingReport", "missing"),
    "comparing.missing_drives": ("AskedDrive",),
    "comparing.missing_files": ("MissingFile", "PresentVersion"),
    "comparing.repeated_folders": ("FoldersReport", "RepeatedFolder", "folders"),
    "importing.import_files": ("import_files",),
    "importing.import_plan": ("Imported", "PresentFile", "Superseded"),
    "retiring.retire": ("Retired", "retire"),
    "undoing.purge": ("Purged", "purge"),
    "undoing.undo": ("Undone", "undo"),
    "cleaning.clean": ("Plan", "apply", "plan"),
    "scanning.scan": ("scan",),
    "catalogue.state_folder": ("no_wait",),
    "lines.dedup": ("LineCounts", "dedup_lines"),
    "model.cleaning": ("Cleaned", "Operation"),
    "model.errors": ("AxdupError",),
    "model.report": ("Group", "Member", "Report", "Run", "Skipped", "Stats"),
}

if not TYPE_CHECKING:

    def __getattr__(name):
        for module, names in _NAMES_BY_MODULE.items():
            if name in names:
                return getattr(import_module(f"axdup.{module}"), name)
        raise AttributeError(f"module 'axdup' has no attribute {name!r}")

    def __dir__():
        """So that `help(axdup)` and completion show the names that are not yet imported."""
        return sorted({*globals(), *__all__})
