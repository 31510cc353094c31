"""`axdup prune`: delete old scans."""

import click

from axdup.catalogue.pruning import prune_state
from axdup.catalogue.state_folder import State
from axdup.cli import options, terminal
from axdup.undoing.history_text import render_pruned, render_pruned_json


@click.command("prune")
@click.option(
    "--keep", type=click.IntRange(1), default=2, metavar="N", help="Scans to keep. Default: 2."
)
@options.style("text", "json")
@options.state
def command(keep: int, style: str, state: State) -> None:
    """Drop old scans from the state folder.

    Keeps every digest that may still be of use, those of unplugged drives included.
    """
    render = render_pruned_json if style == "json" else render_pruned
    terminal.after_changes(render(prune_state(state, keep)))
