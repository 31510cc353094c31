"""Find duplicate photos and files. The names in `__all__` are public; all else is internal."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from axdup.api.cleaning import apply, plan, purge, undo
    from axdup.api.scanning import scan
    from axdup.lines.dedup import LineCounts, dedup_lines
    from axdup.model.cleaning import Cleaned, Operation, Plan, Purged, Undone
    from axdup.model.errors import AxdupError
    from axdup.model.report import Group, Member, Report, Run, Skipped, Stats

__all__ = [
    "AxdupError",
    "Cleaned",
    "Group",
    "LineCounts",
    "Member",
    "Operation",
    "Plan",
    "Purged",
    "Report",
    "Run",
    "Skipped",
    "Stats",
    "Undone",
    "apply",
    "dedup_lines",
    "plan",
    "purge",
    "scan",
    "undo",
]

# Imported on first use, so that a command or an ExAx job loads only what it needs.
_HOMES = {
    **dict.fromkeys(("apply", "plan", "purge", "undo"), "api.cleaning"),
    **dict.fromkeys(("Cleaned", "Operation", "Plan", "Purged", "Undone"), "model.cleaning"),
    "AxdupError": "model.errors",
    "Skipped": "model.report",
    "scan": "api.scanning",
    "dedup_lines": "lines.dedup",
    "LineCounts": "lines.dedup",
    **dict.fromkeys(("Group", "Member", "Report", "Run", "Stats"), "model.report"),
}

if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'axdup' has no attribute {name!r}")
        return getattr(import_module(f"axdup.{_HOMES[name]}"), name)
