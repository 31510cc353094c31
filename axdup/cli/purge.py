import click

from axdup.change import journal
from axdup.change.purge import purge
from axdup.cli import options, terminal
from axdup.engine.state import State
from axdup.formats import as_text
from axdup.model.display import counted, quote, size


@click.command("purge")
@click.option("--apply", is_flag=True, help="Do it. Without this, nothing changes.")
@click.option(
    "--reviewed",
    is_flag=True,
    help="Also the versions of photos that you dropped in a review. That cannot be undone.",
)
@options.state
def command(apply: bool, reviewed: bool, state: State) -> None:
    """Empty the quarantine, to get the space back.

    A file is deleted only if it still has a copy outside, compared byte by byte.
    """
    with terminal.locked(state), terminal.progress_bar() as bar:
        journals = journal.load_all(state.journals)
        purged = purge(journals, apply=apply, reviewed=reviewed, listener=bar)
    gone, kept, versions = purged.gone, purged.kept, purged.versions
    amount = f"{counted(len(gone), 'file')}, freeing {size(purged.freed)}"
    if not gone:
        summary = "Nothing to purge."
    elif apply:
        summary = f"Deleted {amount}."
    else:
        summary = f"Would delete {amount}.\nNothing was changed. Add --apply to do it."
    if versions:
        summary += (
            f"\nLeft in quarantine: {counted(len(versions), 'reviewed photo')} with no exact copy,"
            f" {size(sum(intent.size for intent in versions))}. --reviewed deletes those for good."
        )
    lines = [f"delete  {quote(intent.stored or '')}\n" for intent in gone]
    lines += as_text.skipped_lines(kept)
    write = terminal.after_changes if apply and gone else terminal.Output().write
    write([*lines, "\n" if lines else "", summary, "\n"])
    if kept:
        raise SystemExit(3)
