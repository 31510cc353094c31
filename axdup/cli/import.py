"""`axdup import`: copy into an archive what it lacks."""

from typing import Any

import click

from axdup.cli import exit_codes, next_steps, options, terminal
from axdup.importing.import_files import import_files
from axdup.importing.import_text import render_json, render_text
from axdup.importing.layout import DEFAULT_LAYOUT
from axdup.scanning import report_text

_HOW_TO_MEND = (
    "An import overwrites nothing, so a sound file gets another name. To mend these from it, name"
    " the archive with `axdup drives add`, and run `axdup verify --repair`.\n\n"
)


@click.command(
    "import",
    cls=options.Command,
    examples=[
        "axdup import /media/card --into ~/Archive",
        "axdup import /media/old-laptop ~/takeout-*.zip --into ~/Archive --apply",
    ],
)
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
@options.quiet
@options.output("text", "json")
@options.state
def command(quiet: bool, style: str, output: str | None, **asked: Any) -> None:
    """Copy into an archive the photos and videos that it lacks.

    A source is a folder, a zip file or a tar file. Prints the plan, and changes nothing until
    --apply. Each new file is read back and checked, and nothing is overwritten. Exits with 1 if
    a file of a source is still not in the archive. What you deleted or edited there is left out.
    """
    out = terminal.Output(output, quiet)
    with terminal.progress_bar(not quiet):
        result = import_files(**asked)
    if result.possibly_corrupt:
        terminal.say_lines([*report_text.corrupt_lines(result.possibly_corrupt), _HOW_TO_MEND])
    if not out.is_quiet or not result.safe or result.skipped or result.damaged:
        parts = render_json(result) if style == "json" else render_text(result)
        out.write(parts, changed=bool(result.name))
    next_steps.after_import(result)
    if result.skipped:
        raise SystemExit(exit_codes.INCOMPLETE)
    if result.applied and result.missing:
        raise SystemExit(exit_codes.ANSWER_IS_NO)
