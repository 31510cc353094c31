from typing import Any

import click

from axdup.cli import comparing, options, terminal
from axdup.engine.state import State
from axdup.formats import folders_output
from axdup.model.keeper import Chooser, Protection, unmatched_warnings
from axdup.query import folders
from axdup.scanning.settings import resolve_roots, resolve_rules


@click.command("folders", cls=options.FilteringCommand)
@click.argument("paths", nargs=-1, required=True, type=options.FOLDER, metavar="PATH...")
@click.option(
    *("--reference", "references"),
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
@options.output("text", "json", "csv", "fdupes")
@options.state
def command(
    paths: tuple[str, ...], style: str, output: str | None, state: State, **filters: Any
) -> None:
    """Find identical, contained and overlapping folders.

    Looks at every file type, and changes nothing.
    """
    filters["all_files"] |= not filters["ext"]
    references, rules = filters.pop("references"), resolve_rules(filters.pop("keep"))
    references = references and resolve_roots(references)
    settings = options.settings_from(
        [*paths, *references], quick=True, references=references, **filters
    )
    out = terminal.Output(output)
    contents, run = comparing.scan_contents(state, settings)
    for warning in unmatched_warnings(rules, contents.names_by_folder):
        terminal.say(f"Warning: {warning}")
    findings = folders.find(contents, Chooser(Protection(settings.roots, references), rules))
    parts = folders_output.render(findings, contents, style, run, out.show)
    comparing.finish(out, style, parts, contents.skipped)
