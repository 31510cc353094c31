import os

import click

from axdup.cli import options, terminal
from axdup.engine import upkeep
from axdup.engine.state import State
from axdup.model.display import counted, size


@click.command("prune")
@click.option(
    "--keep", type=click.IntRange(1), default=2, metavar="N", help="Scans to keep. Default: 2."
)
@options.state
def command(keep: int, state: State) -> None:
    """Drop old scans from the state folder.

    Keeps every digest that may still be of use, those of unplugged drives included.
    """
    with terminal.locked(state), state.explaining():
        before = _space(state)
        scans, jobs = upkeep.drop_old(state, keep)
        if state.workdir.exists():
            upkeep.compact_stores(state)
        after = _space(state)
    terminal.after_changes(
        [
            f"Dropped {counted(scans, 'scan')} and {counted(jobs, 'job')}.",
            f" The state folder went from {size(before)} to {size(after)}.\n",
        ]
    )


def _space(state: State) -> int:
    return 512 * sum(
        os.lstat(os.path.join(folder, name)).st_blocks
        for folder, folders, files in os.walk(state.path)
        for name in folders + files
    )
