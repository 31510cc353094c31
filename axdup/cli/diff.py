"""`axdup diff`: compare two scans."""

import click

from axdup.app.diff import diff
from axdup.cli import exit_codes, options, terminal
from axdup.engine.state import State
from axdup.formats.diff import render_json, render_text


@click.command("diff")
@click.argument("old", required=False)
@click.argument("new", required=False)
@options.allow_empty
@options.output("text", "json")
@options.state
def command(
    old: str | None,
    new: str | None,
    allow_empty: bool,
    style: str,
    output: str | None,
    state: State,
) -> None:
    """Show what changed between two scans.

    OLD and NEW are numbers or times from `axdup history`. By default NEW is the latest scan,
    and OLD the one before it of the same folders. Only what both scans looked at is compared.
    """
    out = terminal.Output(output)
    found = diff(state, old, new, allow_empty=allow_empty)
    out.write(render_json(found) if style == "json" else render_text(found))
    if found.unplugged:
        raise SystemExit(exit_codes.INCOMPLETE)
