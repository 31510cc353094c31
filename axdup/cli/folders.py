from typing import Any

import click

from axdup.cli import comparing, options, terminal
from axdup.engine.state import State
from axdup.report import folders, folders_output


@click.command("folders", cls=options.FilteringCommand)
@click.argument("paths", nargs=-1, required=True, type=options.FOLDER, metavar="PATH...")
@options.filters
@options.output("text", "json", "csv", "fdupes")
@options.state
def command(
    paths: tuple[str, ...], style: str, output: str | None, state: State, **filters: Any
) -> None:
    """Find identical, contained and overlapping folders.

    Looks at every file type, and changes nothing.
    """
    filters["all_files"] |= not filters["ext"]
    settings = options.settings_from(paths, quick=True, **filters)
    out = terminal.Output(output)
    contents, run = comparing.scan_contents(state, settings)
    parts = folders_output.render(folders.find(contents), contents, style, run, out.show)
    comparing.finish(out, style, parts, contents.skipped)
