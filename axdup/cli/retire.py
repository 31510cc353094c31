"""`axdup retire`: quarantine a whole folder that an archive makes redundant."""

from typing import Any

import click

from axdup.cli import exit_codes, options, terminal
from axdup.retiring.retire import retire
from axdup.retiring.retire_text import render_json, render_text


@click.command("retire")
@click.argument("folders", nargs=-1, required=True, type=options.FOLDER, metavar="FOLDER...")
@click.option(
    "--in",
    "archives",
    multiple=True,
    required=True,
    type=options.FOLDER,
    metavar="ARCHIVE",
    help="Where the copies should be. Repeats.",
)
@click.option("--apply", is_flag=True, help="Do it. Without this, nothing changes.")
@options.style("text", "json")
@options.state
def command(style: str, **asked: Any) -> None:
    """Quarantine a whole folder that is all in an archive.

    Each file is compared byte by byte with its copy. Litter and empty folders go too. If anything
    is missing, nothing changes and the exit code is 1. `axdup undo` gives the folder back.
    """
    with terminal.progress_bar():
        retired = retire(**asked)
    write = terminal.after_changes if retired.name else terminal.Output().write
    write(list(render_json(retired) if style == "json" else render_text(retired)))
    if not retired.safe:
        raise SystemExit(exit_codes.INCOMPLETE if retired.name else exit_codes.ANSWER_IS_NO)
