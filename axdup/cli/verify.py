"""`axdup verify`: read the drives again, and mend what has decayed."""

from typing import Any

import click

from axdup.backups.verify import DEFAULT_READERS, verify
from axdup.backups.verify_text import render_json, render_text
from axdup.cli import completion, exit_codes, next_steps, options, terminal


@click.command(
    "verify",
    cls=options.Command,
    examples=["axdup verify --for 1h", "axdup verify blue --repair --apply"],
)
@click.argument("names", nargs=-1, metavar="[NAME]...", shell_complete=completion.drive_names)
@click.option(
    "--older-than",
    type=options.DURATION,
    metavar="AGE",
    help="Only the files that were not verified within this time, such as 90d.",
)
@click.option(
    "--for",
    "duration",
    type=options.DURATION,
    metavar="DURATION",
    help="Begin no file after this time, such as 1h. The next run goes on from there.",
)
@click.option("--repair", is_flag=True, help="Plan to replace damaged files from a backup.")
@click.option("--apply", is_flag=True, help="Do the repairs. Without this, no file changes.")
@options.readers(DEFAULT_READERS)
@options.quiet
@options.output("text", "json")
@options.state
def command(quiet: bool, style: str, output: str | None, **asked: Any) -> None:
    """Read your drives again, to find and mend damaged files.

    It reads the named drives, or all that are plugged in, longest unverified first. The exit code
    is 1 for as long as a file is damaged, or has a change that nothing explains.
    """
    out = terminal.Output(output, quiet)
    with terminal.progress_bar(not quiet):
        result = verify(**asked)
    is_incomplete = bool(result.skipped or (asked["names"] and result.away))
    is_amiss = bool(result.damaged or result.unexplained)
    has_news = any((is_incomplete, is_amiss, result.gone, result.operations, result.warnings))
    if has_news or not out.is_quiet:
        parts = render_json(result) if style == "json" else render_text(result)
        out.write(parts, changed=result.applied)
    if is_amiss:
        raise SystemExit(exit_codes.ANSWER_IS_NO)
    if not result.changed and not result.gone:
        next_steps.suggest_status()
    if is_incomplete:
        raise SystemExit(exit_codes.INCOMPLETE)
