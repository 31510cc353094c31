"""`axdup history`: list earlier scans and cleans."""

import click

from axdup.catalogue.state_folder import State
from axdup.cli import next_steps, options, terminal
from axdup.undoing.history_text import render_json, render_text
from axdup.undoing.past_changes import history


@click.command("history", cls=options.Command, examples=["axdup history"])
@options.output("text", "json")
@options.state
def command(style: str, output: str | None, state: State) -> None:
    """List earlier scans and cleans, oldest first."""
    render = render_json if style == "json" else render_text
    past = history(state)
    terminal.Output(output).write(render(past))
    next_steps.after_history(past)
