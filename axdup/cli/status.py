"""`axdup status`: whether your photos are safe."""

import click

from axdup.backups.status import status
from axdup.backups.status_text import render_json, render_text
from axdup.catalogue.state_folder import State
from axdup.cli import exit_codes, next_steps, options, terminal


@click.command("status", cls=options.Command, examples=["axdup status"])
@options.quiet
@options.output("text", "json")
@options.state
def command(quiet: bool, style: str, output: str | None, state: State) -> None:
    """Say whether your photos are safe, and what to do if not.

    It shows each archive with its backups, and reads no photo. The exit code is 0 when everything
    has a current, sound backup on another disk, and otherwise 1.
    """
    out = terminal.Output(output, quiet)
    with terminal.progress_bar(not quiet):
        answer = status(state=state)
    if not out.is_quiet or not answer.ok:
        out.write(render_json(answer) if style == "json" else render_text(answer))
    if not answer.ok:
        raise SystemExit(exit_codes.ANSWER_IS_NO)
    if not answer.reminders:
        backup = next_steps.axdup("backup", "--apply")
        next_steps.suggest(f"after you add or change photos, run {backup}.")
