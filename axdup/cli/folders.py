"""`axdup folders`: find folders that repeat another."""

from typing import Any

import click

from axdup.cli import exit_codes, next_steps, options, terminal
from axdup.comparing.folders_text import render
from axdup.comparing.repeated_folders import folders
from axdup.model.report import skipped_lines
from axdup.scanning import report_text


@click.command("folders", cls=options.FilteringCommand, examples=["axdup folders ~/Pictures"])
@click.argument("paths", nargs=-1, required=True, type=options.FOLDER, metavar="PATH...")
@click.option(
    "--reference",
    "references",
    multiple=True,
    type=options.FOLDER,
    metavar="PATH",
    help="Compare with this too, and never name it as redundant. Repeats.",
)
@click.option(
    "--keep",
    multiple=True,
    metavar="RULE",
    help="Which side stays: oldest, newest, shortest, a folder or a path glob. Repeats.",
)
@options.filters
@options.quiet
@options.output("text", "json", "csv", "fdupes")
@options.state
def command(quiet: bool, style: str, output: str | None, **asked: Any) -> None:
    """Find identical, contained and overlapping folders.

    Looks at every file type, and changes nothing.
    """
    out = terminal.Output(output, quiet)
    with terminal.progress_bar(not quiet):
        report = folders(**asked)
    terminal.say_lines(report_text.corrupt_lines(report.possibly_corrupt))
    for warning in report.warnings:
        terminal.warn(warning)
    if not out.is_quiet or report.skipped:
        out.write(render(report, style, out.show))
    if style in options.TABLE_STYLES:
        terminal.say_lines(skipped_lines(report.skipped))
    if all(folder.relation == "overlap" for folder in report.folders):
        next_steps.suggest(f"{next_steps.axdup('scan', *asked['paths'])} finds single duplicates.")
    if report.skipped:
        raise SystemExit(exit_codes.INCOMPLETE)
