"""`axdup copies`: where the copies of files are, and what has too few."""

import click

from axdup.backups.copies import find_copies
from axdup.backups.copies_text import render_json, render_text
from axdup.catalogue.state_folder import State
from axdup.cli import exit_codes, next_steps, options, terminal


@click.command(
    "copies",
    cls=options.Command,
    examples=["axdup copies ~/Archive/2019/IMG_0412.jpg", "axdup copies ~/Archive --fewer-than 2"],
)
@click.argument("paths", nargs=-1, type=click.Path(readable=False), metavar="[PATH]...")
@click.option("--fewer-than", type=int, metavar="N", help="Only what is on fewer than N disks.")
@options.quiet
@options.output("text", "json")
@options.state
def command(
    paths: tuple[str, ...],
    fewer_than: int | None,
    quiet: bool,
    style: str,
    output: str | None,
    state: State,
) -> None:
    """Say which disks have a file, also unplugged ones.

    Folders, or all drives if no path is given, are summed up.
    With --fewer-than it prints the commands that would make the missing backups, and
    exits with 1 if anything has too few.
    """
    out = terminal.Output(output, quiet)
    with (
        terminal.progress_bar(not quiet) as bar,
        find_copies(state, paths, fewer_than) as (answer, contents),
    ):
        if bar:
            bar.close()
        is_incomplete = bool(answer.warnings or answer.skipped)
        if not out.is_quiet or answer.too_few or is_incomplete:
            out.write(render_json(answer, contents) if style == "json" else render_text(answer))
    if not answer.too_few:
        next_steps.suggest_status()
    if answer.too_few:
        raise SystemExit(exit_codes.ANSWER_IS_NO)
    if is_incomplete:
        raise SystemExit(exit_codes.INCOMPLETE)
