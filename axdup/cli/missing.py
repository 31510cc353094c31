"""`axdup missing`: list what has no copy in an archive."""

from typing import Any

import click

from axdup.cli import exit_codes, options, terminal
from axdup.comparing.find_missing import missing
from axdup.comparing.missing_text import render
from axdup.model.report import skipped_lines
from axdup.scanning import report_text


@click.command("missing", cls=options.FilteringCommand)
@click.argument("sources", nargs=-1, required=True, type=options.SOURCE, metavar="SOURCE...")
@click.option(
    "--in",
    "archives",
    multiple=True,
    type=options.FOLDER,
    metavar="ARCHIVE",
    help="Where the copies should be. Repeats.",
)
@click.option(
    "--drive",
    "drives",
    multiple=True,
    metavar="NAME",
    help="Look on this drive, or in what it last held if it is away. Repeats.",
)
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
    """Can I wipe this? List what has no copy in an archive.

    Looks at every file type, and finds a copy under any name. Exits with 1 if any is missing.
    Each file and its copy are read from the disk. A source is a folder, a zip file or a tar file.
    """
    if not asked["archives"] and not asked["drives"]:
        raise click.UsageError("Say where the copies should be, with --in ARCHIVE or --drive NAME.")
    out = terminal.Output(output)
    with terminal.progress_bar(not quiet):
        report = missing(**asked)
    terminal.say_lines(report_text.corrupt_lines(report.possibly_corrupt))
    speaks = not quiet or not report.safe
    if speaks and (out.file or style in options.TABLE_STYLES):
        terminal.say(report.verdict)
    if speaks or output:
        out.write(render(report, style, out.show))
    if style in options.TABLE_STYLES:
        terminal.say_lines(skipped_lines(report.skipped))
    if report.skipped:
        raise SystemExit(exit_codes.INCOMPLETE)
    if report.missing:
        raise SystemExit(exit_codes.ANSWER_IS_NO)
