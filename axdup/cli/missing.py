"""`axdup missing`: list what an archive lacks."""

from typing import Any

import click

from axdup.cli import exit_codes, next_steps, options, terminal
from axdup.comparing.find_missing import missing
from axdup.comparing.missing_text import render
from axdup.model.report import skipped_lines
from axdup.scanning import report_text


@click.command(
    "missing", cls=options.FilteringCommand, examples=["axdup missing /media/card --in ~/Archive"]
)
@click.argument("sources", nargs=-1, required=True, type=options.SOURCE, metavar="SOURCE...")
@options.archives
@click.option(
    "--similar",
    is_flag=True,
    help="Count a photo that the archive has in an equal or better version, lacking nothing.",
)
@click.option(
    "--videos",
    is_flag=True,
    help="Count a video that the archive has in an equal or better version, lacking nothing.",
)
@click.option(
    "--quick",
    is_flag=True,
    help="Only list: go by remembered checksums, which is no ground for wiping.",
)
@options.libraries
@options.filters
@options.quiet
@options.output("text", "json", "csv", "fdupes")
@options.state
def command(quiet: bool, style: str, output: str | None, **asked: Any) -> None:
    """Say if a card is safe to wipe, or list what an archive lacks.

    Looks at every file type, and finds a file under any name. Exits with 1 if any is missing.
    Both sides are read from the disk. A source is a folder, a zip file or a tar file.
    """
    out = terminal.Output(output, quiet)
    with terminal.progress_bar(not quiet):
        report = missing(**asked)
    terminal.say_lines(report_text.corrupt_lines(report.possibly_corrupt))
    speaks = not quiet or not report.safe
    if speaks and (out.file or style in options.TABLE_STYLES):
        terminal.say(report.verdict)
    if speaks or not out.is_quiet:
        out.write(render(report, style, out.show))
    if style in options.TABLE_STYLES:
        terminal.say_lines(skipped_lines(report.skipped))
    next_steps.after_missing(report, asked["sources"], asked["archives"])
    if report.skipped:
        raise SystemExit(exit_codes.INCOMPLETE)
    if report.missing:
        raise SystemExit(exit_codes.ANSWER_IS_NO)
