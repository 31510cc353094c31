import click

from axdup.cleanup import journal
from axdup.cleanup.undo import undo_named
from axdup.cli import options, terminal
from axdup.display import counted
from axdup.engine.state import State
from axdup.report import as_text


@click.command("undo")
@click.argument("clean", required=False)
@options.state
def command(clean: str | None, state: State) -> None:
    """Reverse a clean, whatever its action.

    CLEAN is a name from `axdup history`. Default: the last clean that is not undone.
    """
    with terminal.locked(state):
        name, restored, skipped = undo_named(journal.load_all(state.journals), clean)
    summary = f"Restored {counted(restored, 'file')} of {name}.\n"
    terminal.Output().write([summary, *as_text.skipped_lines(skipped)])
    if skipped:
        raise SystemExit(3)
