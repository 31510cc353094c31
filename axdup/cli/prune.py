"""`axdup prune`: delete old scans."""

import click

from axdup.catalogue.pruning import prune_state
from axdup.catalogue.state_folder import State
from axdup.cli import next_steps, options, terminal
from axdup.display import counted, size
from axdup.model import json_text


@click.command("prune", cls=options.Command, examples=["axdup prune --keep-scans 5"])
@click.option(
    "--keep-scans",
    type=click.IntRange(1),
    default=2,
    metavar="N",
    help="Keep the latest N scans. Default: 2.",
)
@options.quiet
@options.output("text", "json")
@options.state
def command(keep_scans: int, quiet: bool, style: str, output: str | None, state: State) -> None:
    """Drop old scans from the state folder.

    Keeps every checksum that may still be of use, those of unplugged drives included.
    """
    out = terminal.Output(output, quiet)
    scans, before, after = prune_state(state, keep_scans)
    if out.is_quiet:
        return
    if style == "json":  # version 1 of the format has `jobs`, which a scan no longer leaves
        fields = dict(scans=scans, jobs=0, bytes_before=before, bytes_after=after)
        out.write(json_text.document("axdup-prune", **fields), changed=True)
    else:
        change = f"The state folder went from {size(before)} to {size(after)}."
        out.write([f"Dropped {counted(scans, 'scan')}. {change}\n"], changed=True)
        next_steps.suggest(f"{next_steps.axdup('history')} lists the scans that are left.")
