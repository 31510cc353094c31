from collections.abc import Iterator, Sequence

import click

from axdup.catalogue.state_folder import State
from axdup.cli import exit_codes, options, terminal
from axdup.display import counted, quote
from axdup.model.cleaning import Undone
from axdup.model.report import Skipped
from axdup.scanning import report_text
from axdup.undoing import undo as undoing
from axdup.undoing.undo_json import render_undone


@click.command("undo")
@click.argument("clean", required=False)
@click.option(
    "--from-keepers",
    is_flag=True,
    help="If the quarantine's drive is gone for good, copy the files back from their keepers.",
)
@options.style("text", "json")
@options.state
def command(clean: str | None, from_keepers: bool, style: str, state: State) -> None:
    """Reverse a clean, whatever its action, or an import.

    CLEAN is a name from `axdup history`. Default: the last one that is not undone.
    It may also be the path of a .axdup-quarantine folder, which needs no journal.
    """
    undone = undoing.undo(state, clean, from_keepers=from_keepers)
    terminal.after_changes(render_undone(undone) if style == "json" else _lines(undone))
    if undone.damage:
        raise SystemExit(exit_codes.ANSWER_IS_NO)
    if undone.skipped or undone.lost:
        raise SystemExit(exit_codes.INCOMPLETE)


def _lines(undone: Undone) -> list[str]:
    lines = list(_of_import(undone) if undone.name.startswith("import") else _of_clean(undone))
    lines += _section("Restored, but not in every detail", undone.incomplete)
    lines += report_text.skipped_lines(undone.skipped)
    lines += _section("Lost", undone.lost)
    if undone.lost:
        lines.append(
            f"\nFor what is lost: if its keeper turns up, run `axdup undo {undone.name}`.\n"
        )
    if undone.damage:
        lines.append(f"\n{undone.damage}\n")
    return lines


def _of_clean(undone: Undone) -> Iterator[str]:
    yield f"Restored {counted(undone.restored, 'file')} of {undone.name}.\n"
    if undone.taken_back:
        yield f"Took back what it had written to {counted(undone.taken_back, 'file')}.\n"
    yield from _section("Written by the clean, and kept", undone.kept)


def _of_import(undone: Undone) -> Iterator[str]:
    yield f"Removed {counted(undone.taken_back, 'file')} that {undone.name} had made.\n"
    if undone.restored:
        yield f"Restored {counted(undone.restored, 'file')} that it had moved.\n"
    yield from _section("Imported, and kept", undone.kept)
    if undone.awaits_sources:
        yield f"\nTo finish, put the source back where it was and run `axdup undo {undone.name}`.\n"


def _section(title: str, items: Sequence[Skipped]) -> Iterator[str]:
    if items:
        yield f"\n{title} ({len(items):,}):\n"
        yield from (f"  {quote(item.path)}: {item.reason}\n" for item in items)
