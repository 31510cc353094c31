"""`axdup diff`: compare two scans."""

from typing import Any

import click

from axdup.cli import exit_codes, next_steps, options, terminal
from axdup.comparing.diff import diff
from axdup.comparing.diff_text import render_json, render_text


@click.command("diff", cls=options.Command, examples=["axdup diff", "axdup diff 3 7"])
@click.argument("old", required=False)
@click.argument("new", required=False)
@click.option("--exit-code", is_flag=True, help="Exit with 1 if the scans differ.")
@options.allow_empty
@options.quiet
@options.output("text", "json")
@options.state
def command(exit_code: bool, quiet: bool, style: str, output: str | None, **asked: Any) -> None:
    """Show what changed between two scans.

    OLD and NEW are numbers or times from `axdup history`. By default NEW is the latest scan,
    and OLD the one before it of the same folders. Only what both scans looked at is compared.
    """
    out = terminal.Output(output, quiet)
    found = diff(**asked)
    answer_is_no = exit_code and found.differs
    if not out.is_quiet or answer_is_no or found.unplugged or found.possibly_corrupt:
        out.write(render_json(found) if style == "json" else render_text(found))
    next_steps.suggest_review()
    if found.unplugged:
        raise SystemExit(exit_codes.INCOMPLETE)
    if answer_is_no:
        raise SystemExit(exit_codes.ANSWER_IS_NO)
