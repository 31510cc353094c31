from datetime import timedelta

import click

from axdup.catalogue.state_folder import State
from axdup.cli import exit_codes, next_steps, options, terminal
from axdup.undoing import purge as purging
from axdup.undoing.undo_text import purged_json, purged_lines


@click.command("purge", cls=options.Command, examples=["axdup purge --older-than 30d --apply"])
@click.argument("quarantine", required=False, type=click.Path(readable=False))
@click.option("--apply", is_flag=True, help="Do it. Without this, nothing changes.")
@click.option(
    "--last-copies",
    is_flag=True,
    help="Also delete what exists nowhere else: the versions that a clean took, and what a backup"
    " kept of edited and deleted files. That cannot be undone.",
)
@click.option(
    "--older-than",
    type=options.DURATION,
    metavar="AGE",
    help="Only what has been in quarantine this long, as in 30d.",
)
@options.quiet
@options.output("text", "json")
@options.state
def command(
    quarantine: str | None,
    apply: bool,
    last_copies: bool,
    older_than: timedelta | None,
    quiet: bool,
    style: str,
    output: str | None,
    state: State,
) -> None:
    """Empty the quarantine, to get the space back.

    A file is deleted only if the one that stayed is still the same, byte by byte.

    QUARANTINE is a .axdup-quarantine folder, or the folder that has one. Name it to purge only
    that, or if its journal is lost.
    """
    out = terminal.Output(output, quiet)
    with terminal.progress_bar(not quiet):
        purged = purging.purge(
            quarantine, apply=apply, last_copies=last_copies, older_than=older_than, state=state
        )
    changed = apply and bool(purged.operations)
    if not out.is_quiet or purged.skipped or purged.damage:
        if style == "json":
            out.write(purged_json(purged, applied=apply), changed=changed)
        else:
            out.write(purged_lines(purged, applied=apply, quiet=out.is_quiet), changed=changed)
    if apply or not purged.operations:
        next_steps.suggest_status()
    if purged.damage:
        raise SystemExit(exit_codes.ANSWER_IS_NO)
    if purged.skipped:
        raise SystemExit(exit_codes.INCOMPLETE)
