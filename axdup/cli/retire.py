"""`axdup retire`: quarantine a whole folder that an archive makes redundant."""

from typing import Any

import click

from axdup.cli import exit_codes, next_steps, options, terminal
from axdup.retiring.retire import retire
from axdup.retiring.retire_text import render_json, render_text


@click.command(
    "retire", cls=options.Command, examples=["axdup retire ~/old-photos --in ~/Archive --apply"]
)
@click.argument("folders", nargs=-1, required=True, type=options.FOLDER, metavar="FOLDER...")
@options.archives
@click.option("--apply", is_flag=True, help="Do it. Without this, nothing changes.")
@options.quiet
@options.output("text", "json")
@options.state
def command(quiet: bool, style: str, output: str | None, **asked: Any) -> None:
    """Quarantine a whole folder that is all in an archive.

    Each file is compared byte by byte with the archive's. System files and empty folders go too.
    If anything is missing, nothing changes and the exit code is 1. `axdup undo` gives it all back.
    """
    out = terminal.Output(output, quiet)
    with terminal.progress_bar(not quiet):
        retired = retire(**asked)
    if not out.is_quiet or not retired.applied or retired.warnings:
        parts = list(render_json(retired) if style == "json" else render_text(retired))
        out.write(parts, changed=bool(retired.name))
    if not (retired.safe or retired.name or retired.import_command):
        next_steps.suggest("see to what is in the way, and run this again.")
    if not retired.safe:
        raise SystemExit(exit_codes.INCOMPLETE if retired.name else exit_codes.ANSWER_IS_NO)
