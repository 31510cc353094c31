"""`axdup backup`: make each backup a mirror of the archive."""

from typing import Any

import click

from axdup.backups.backup import backup
from axdup.backups.backup_text import render_json, render_text
from axdup.cli import completion, exit_codes, next_steps, options, terminal
from axdup.model.settings import DEFAULT_READERS


@click.command(
    "backup",
    cls=options.Command,
    examples=["axdup backup ~/Archive /media/backup/Archive --apply", "axdup backup --apply"],
)
@click.argument(
    "archive", required=False, metavar="[ARCHIVE", shell_complete=completion.drives_or_folders
)
@click.argument(
    "backups", nargs=-1, metavar="BACKUP...]", shell_complete=completion.drives_or_folders
)
@click.option(
    "--allow-many", is_flag=True, help="Go on even if over a fifth of a backup would be removed."
)
@click.option("--apply", is_flag=True, help="Do it. Without this, nothing changes.")
@options.readers(DEFAULT_READERS)
@options.quiet
@options.output("text", "json")
@options.state
def command(quiet: bool, style: str, output: str | None, **asked: Any) -> None:
    """Make each backup a plain mirror of your archive.

    Give folders or the names of drives. With none, it updates every backup that is plugged in.
    A rename copies nothing, what you edited or deleted waits in the backup's quarantine, and a
    damaged file is never copied.
    """
    out = terminal.Output(output, quiet)
    with terminal.progress_bar(not quiet):
        result = backup(**asked)
    is_amiss = any((result.damaged, result.unexplained, *(x.refusal for x in result.backups)))
    is_incomplete = bool(result.skipped or (asked["backups"] and result.away))
    is_plan = not result.applied and bool(result.operations)
    if not out.is_quiet or is_amiss or is_incomplete or is_plan or result.warnings:
        parts = render_json(result) if style == "json" else render_text(result, quiet=out.is_quiet)
        out.write(parts, changed=bool(result.name))
    if not is_amiss and not is_plan:
        next_steps.suggest_status()
    if is_amiss:
        raise SystemExit(exit_codes.ANSWER_IS_NO)
    if is_incomplete:
        raise SystemExit(exit_codes.INCOMPLETE)
