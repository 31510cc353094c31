import click

from axdup.catalogue.state_folder import State
from axdup.cli import exit_codes, next_steps, options, terminal
from axdup.undoing import undo as undoing
from axdup.undoing.undo_text import undone_json, undone_lines


@click.command(
    "undo",
    cls=options.Command,
    examples=["axdup undo", "axdup undo --only ~/Archive/2019/IMG_0412.jpg"],
)
@click.argument("clean", required=False)
@click.option(
    "--only",
    multiple=True,
    type=click.Path(readable=False),
    metavar="PATH",
    help="Bring back only the file or folder that had this path, with its sidecars. Repeats.",
)
@click.option(
    "--from-keepers",
    is_flag=True,
    help="If the quarantine's drive is gone for good, restore the files from those that stayed.",
)
@options.quiet
@options.output("text", "json")
@options.state
def command(
    clean: str | None,
    only: tuple[str, ...],
    from_keepers: bool,
    quiet: bool,
    style: str,
    output: str | None,
    state: State,
) -> None:
    """Reverse a clean, an import or a backup.

    CLEAN is a name from `axdup history`. Default: the last one that is not undone,
    or with --only the last that took the file away.
    It may also be the path of a .axdup-quarantine folder, which needs no journal.
    """
    out = terminal.Output(output, quiet)
    undone = undoing.undo(clean, only=only or None, state=state, from_keepers=from_keepers)
    has_news = any((undone.skipped, undone.lost, undone.incomplete, undone.kept, undone.damage))
    if has_news or not out.is_quiet:
        out.write(undone_json(undone) if style == "json" else undone_lines(undone), changed=True)
    next_steps.after_undo(undone)
    if undone.damage:
        raise SystemExit(exit_codes.ANSWER_IS_NO)
    if undone.skipped or undone.lost:
        raise SystemExit(exit_codes.INCOMPLETE)
