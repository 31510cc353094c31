"""`axdup import`: copy into an archive what it lacks."""

from typing import Any

import click

from axdup.cli import exit_codes, options, terminal
from axdup.importing.import_files import import_files
from axdup.importing.import_text import render_json, render_text
from axdup.importing.layout import DEFAULT_LAYOUT
from axdup.scanning import report_text

_HOW_TO_MEND = (
    "An import overwrites nothing, so a good copy gets another name. To mend these from it, name"
    " the archive with `axdup drives add`, and run `axdup verify --repair`.\n\n"
)


@click.command("import")
@click.argument("sources", nargs=-1, required=True, type=options.SOURCE, metavar="SOURCE...")
@click.option(
    "--into",
    required=True,
    type=options.FOLDER,
    metavar="ARCHIVE",
    help="The folder to copy into. It may be new.",
)
@click.option(
    "--layout",
    default=DEFAULT_LAYOUT,
    metavar="TEMPLATE",
    help=f"Each photo's folder. Default: {DEFAULT_LAYOUT}. {{event}} is the folder that you named,"
    " or else the day. There are also {month}, {day} and {folder}, its folder in the source.",
)
@click.option("--move", is_flag=True, help="Then quarantine the source files that the archive has.")
@click.option(
    "--similar",
    is_flag=True,
    help="Leave out a photo that the archive has in an equal or better version.",
)
@click.option(
    "--videos",
    is_flag=True,
    help="Leave out a video that the archive has in an equal or better version.",
)
@click.option(
    "--carry/--no-carry",
    default=True,
    help="Keep typed names, albums and a library's or Takeout's tags in sidecars. Default: on.",
)
@click.option("--again", is_flag=True, help="Also take what was deleted or edited in the archive.")
@click.option("--all-files", is_flag=True, help="Take every type of file.")
@options.libraries
@options.reading
@options.allow_empty
@click.option("--apply", is_flag=True, help="Do it. Without this, nothing changes.")
@options.style("text", "json")
@options.state
def command(style: str, **asked: Any) -> None:
    """Copy into an archive the photos and videos that it lacks.

    A source is a folder, a zip file or a tar file. Prints the plan, and changes nothing until
    --apply. Each copy is then read back and checked, and nothing is overwritten. Exits with 1 if
    a file of a source is still not in the archive. What you deleted or edited there is left out.
    """
    with terminal.progress_bar():
        result = import_files(**asked)
    if result.possibly_corrupt:
        terminal.say_lines([*report_text.corrupt_lines(result.possibly_corrupt), _HOW_TO_MEND])
    write = terminal.after_changes if result.name else terminal.Output().write
    write(render_json(result) if style == "json" else render_text(result))
    if result.skipped:
        raise SystemExit(exit_codes.INCOMPLETE)
    if result.applied and result.missing:
        raise SystemExit(exit_codes.ANSWER_IS_NO)
