"""The line with which a run names the next step, unless its answer has ended with one."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from axdup.backups.backup_advice import state_options
from axdup.cli import terminal
from axdup.display import command_line

if TYPE_CHECKING:
    from axdup.comparing.find_missing import MissingReport
    from axdup.importing.import_plan import Imported
    from axdup.model.history import History, ScanSummary
    from axdup.undoing.undo import Undone


def suggest(step: str) -> None:
    """A pipe gets only the answer, since scripts read a verdict from its last line."""
    asked = click.get_current_context().params
    if asked.get("quiet") or asked.get("style", "text") != "text":
        return
    if sys.stdout.isatty():
        terminal.Output(None).write([f"Next: {step}\n"])
    else:
        terminal.say(f"Next: {step}")


def axdup(*words: str) -> str:
    """A command on this run's state folder."""
    state = click.get_current_context().params["state"]
    return f"`{command_line(['axdup', *words, *state_options(state)])}`"


def suggest_status() -> None:
    suggest(f"{axdup('status')} says whether your photos are safe.")


def suggest_review() -> None:
    suggest(f"{axdup('review')} shows the duplicates of the latest scan.")


def after_scan(scan: "ScanSummary") -> None:
    if scan.groups:
        suggest(
            f"{axdup('review')} shows them, and {axdup('clean')} a plan to remove the exact"
            " duplicates."
        )
    elif scan.stats.files:
        suggest_status()
    elif scan.unplugged:
        suggest("plug in the drive, and scan again.")
    else:
        suggest("nothing matched, so check the folder, or add --all-files to take any file type.")


def after_import(result: "Imported") -> None:
    if result.operations and not result.applied:
        return  # the plan has named --apply
    if result.missing or result.skipped:
        suggest("keep the sources, see to the files above, and run this import again.")
    else:
        suggest(
            f"{axdup('scan', result.archive, '--similar')} finds the duplicates in it. An import"
            f" makes no backup of the archive, so wipe nothing until {axdup('status')} says Safe."
        )


def after_missing(report: "MissingReport", sources: Sequence[str], archives: Sequence[str]) -> None:
    if report.missing:
        # `--in` also takes the name of a drive, which `--into` would take for a new folder.
        archive = archives[0] if len(archives) == 1 and "/" in archives[0] else "ARCHIVE"
        importing = axdup("import", *sources, "--into", archive, "--all-files")
        suggest(f"{importing} shows a plan to bring them in.")
    elif report.safe:
        suggest(f"{axdup('status')} says whether the archive itself is backed up.")
    else:
        suggest("keep the source until this says that all is backed up.")


def after_history(past: "History") -> None:
    if past.cleans:
        suggest(f"{axdup('undo', 'NAME')} reverses one of these changes.")
    elif past.scans:
        suggest_review()


def after_undo(undone: "Undone") -> None:
    if undone.lost or undone.awaits_sources:
        return  # the answer has said how to finish
    if undone.name.startswith("backup") and undone.restored:
        suggest(
            "copy what you want to keep to the archive, or the next backup sets it aside again."
        )
    else:
        suggest_status()
