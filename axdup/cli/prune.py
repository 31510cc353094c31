"""`axdup prune`: delete old scans."""

import click

from axdup.catalogue.pruning import prune_state
from axdup.catalogue.state_folder import State
from axdup.cli import options, terminal
from axdup.display import counted, size
from axdup.model import json_text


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
    scans, before, after = prune_state(state, keep)
    if style == "json":  # version 1 of the format has `jobs`, which a scan no longer leaves
        fields = dict(scans=scans, jobs=0, bytes_before=before, bytes_after=after)
        terminal.after_changes(json_text.document("axdup-prune", **fields))
    else:
        change = f"The state folder went from {size(before)} to {size(after)}."
        terminal.after_changes([f"Dropped {counted(scans, 'scan')}. {change}\n"])
