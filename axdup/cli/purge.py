from datetime import timedelta

import click

from axdup.catalogue.state_folder import State
from axdup.cli import exit_codes, options, terminal
from axdup.undoing import purge as purging
from axdup.undoing.undo_text import purged_json, purged_lines


@click.command("purge")
@click.argument("quarantine", required=False)
@click.option("--apply", is_flag=True, help="Do it. Without this, nothing changes.")
@click.option(
    "--reviewed",
    is_flag=True,
    help="Also what has no exact copy: versions that a review or --versions dropped, and a"
    " backup's last copies of edited and deleted files. That cannot be undone.",
)
@click.option(
    "--older-than",
    type=options.DURATION,
    metavar="AGE",
    help="Only what has been in quarantine this long, as in 30d.",
)
@options.quiet
@options.style("text", "json")
@options.state
def command(
    quarantine: str | None,
    apply: bool,
    reviewed: bool,
    older_than: timedelta | None,
    quiet: bool,
    style: str,
    state: State,
) -> None:
    """Empty the quarantine, to get the space back.

    A file is deleted only if it still has a copy outside, compared byte by byte.

    QUARANTINE is a .axdup-quarantine folder. Name it to purge only that, or if its journal is lost.
    """
    with terminal.progress_bar(not quiet):
        purged = purging.purge(
            quarantine, apply=apply, reviewed=reviewed, older_than=older_than, state=state
        )
    write = terminal.after_changes if apply and purged.operations else terminal.Output().write
    if not quiet or purged.skipped or purged.damage:
        if style == "json":
            write(purged_json(purged, applied=apply))
        else:
            write(purged_lines(purged, applied=apply, quiet=quiet))
    if purged.damage:
        raise SystemExit(exit_codes.ANSWER_IS_NO)
    if purged.skipped:
        raise SystemExit(exit_codes.INCOMPLETE)
