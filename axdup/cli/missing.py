import os
from dataclasses import replace
from typing import Any

import click

from axdup.cli import comparing, options, terminal
from axdup.engine.state import State
from axdup.model.display import quote
from axdup.model.errors import AxdupError
from axdup.model.filetypes import ANY_EXTENSION
from axdup.model.filters import Filter
from axdup.model.paths import is_within
from axdup.query import missing
from axdup.scanning.settings import resolve_roots


@click.command("missing", cls=options.FilteringCommand)
@click.argument("sources", nargs=-1, required=True, type=options.FOLDER, metavar="SOURCE...")
@click.option(
    "--in",
    "--from",
    "archives",
    multiple=True,
    required=True,
    type=options.FOLDER,
    metavar="ARCHIVE",
    help="Where the copies should be. Repeats.",
)
@options.filters
@options.output("text", "json", "csv", "fdupes")
@options.state
def command(
    sources: tuple[str, ...],
    archives: tuple[str, ...],
    style: str,
    output: str | None,
    state: State,
    **filters: Any,
) -> None:
    """Can I wipe this? List what has no copy in an archive.

    Looks at every file type, and finds a copy under any name. Exits with 1 if any is missing.
    """
    sources = resolve_roots(sources)
    for source in sources:
        if not os.listdir(source):
            raise AxdupError(f"{quote(source)} is empty. Is it mounted?")
        if inside := [a for a in resolve_roots(archives) if a != source and is_within(a, source)]:
            raise AxdupError(f"The archive {quote(inside[0])} would be wiped with the source.")
    filters["all_files"] |= not filters["ext"]
    asked = options.settings_from([*sources, *archives], quick=True, **filters)
    out = terminal.Output(output)
    # A copy counts under any extension. As references, the sources are walked first, so that a
    # mount of one inside the archive cannot pass for a backup.
    settings = replace(asked, extensions=ANY_EXTENSION, references=sources)
    contents, run = comparing.scan_contents(state, settings)
    filtered = bool(filters["ext"] or asked.exclude or asked.min_size)
    result = missing.find(contents, sources, Filter(asked).suffixes, filtered)
    if out.path or style in ("csv", "fdupes"):
        terminal.say(missing.verdict(result))
    comparing.finish(out, style, missing.render(result, style, run, out.show), contents.skipped)
    if result.missing:
        raise SystemExit(1)
