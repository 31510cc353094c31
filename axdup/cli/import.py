"""`axdup import`: copy into an archive what it lacks."""

import click

from axdup.catalogue.state_folder import State
from axdup.cli import exit_codes, options, terminal
from axdup.importing.import_files import import_files
from axdup.importing.import_plan import DEFAULT_LAYOUT, ImportRequest
from axdup.importing.import_text import render_json, render_text
from axdup.model.settings import ScanOptions
from axdup.scanning import report_text

_HOW_TO_MEND = (
    "An import overwrites nothing, so a good copy gets another name. To mend these from it, name"
    " the archive with `axdup drives add`, and run `axdup verify --repair`.\n\n"
)


@click.command("import")
@click.argument("sources", nargs=-1, required=True, type=options.SOURCE, metavar="SOURCE...")
@click.option(
    "--into",
    "archive",
    required=True,
    type=options.FOLDER,
    metavar="ARCHIVE",
    help="The folder to copy into. It may be new.",
)
@click.option(
    "--layout",
    default=DEFAULT_LAYOUT,
    metavar="TEMPLATE",
    help=f"Each photo's folder. Default: {DEFAULT_LAYOUT}. {{folder}} is its folder in the source.",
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
    "--carry", is_flag=True, help="Write albums, and a Takeout's tags, into XMP sidecars."
)
@click.option("--all-files", is_flag=True, help="Take every type of file.")
@options.reading
@options.allow_empty
@click.option("--apply", "applying", is_flag=True, help="Do it. Without this, nothing changes.")
@click.option(
    "--format", "style", type=click.Choice(["text", "json"]), default="text", help="Default: text."
)
@options.state
def command(
    sources: tuple[str, ...],
    archive: str,
    layout: str,
    move: bool,
    similar: bool,
    videos: bool,
    carry: bool,
    all_files: bool,
    ignore_inodes: bool,
    readers: int,
    allow_empty: bool,
    applying: bool,
    style: str,
    state: State,
) -> None:
    """Copy into an archive the photos and videos that it lacks.

    A source is a folder, a zip file or a tar file. Prints the plan, and changes nothing until
    --apply. Each copy is then read back and checked, and nothing is overwritten. Exits with 1 if
    a file of a source is still not in the archive.
    """
    request = ImportRequest(
        sources,
        archive,
        layout,
        move=move,
        similar=similar,
        videos=videos,
        carry=carry,
        all_files=all_files,
    )
    reading = ScanOptions(ignore_inodes=ignore_inodes, readers=readers)
    with terminal.progress_bar() as bar:
        result = import_files(
            state, request, reading, apply=applying, allow_empty=allow_empty, listener=bar
        )
    if result.possibly_corrupt:
        terminal.say_lines([*report_text.corrupt_lines(result.possibly_corrupt), _HOW_TO_MEND])
    write = terminal.after_changes if result.name else terminal.Output().write
    write(render_json(result) if style == "json" else render_text(result))
    if result.skipped:
        raise SystemExit(exit_codes.INCOMPLETE)
    if applying and result.missing:
        raise SystemExit(exit_codes.ANSWER_IS_NO)
