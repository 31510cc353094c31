from pathlib import Path

import click

from axdup.catalogue.state_folder import State
from axdup.cleaning import clean as cleaning
from axdup.cleaning import plan_text
from axdup.cleaning.clean_options import Request
from axdup.cli import exit_codes, options, terminal
from axdup.model.plan import ACTIONS, DEFAULT_ACTION, DetailedPlan
from axdup.model.rule import COVERED


@click.command("clean")
@options.report
@click.option(
    "--action", type=click.Choice(ACTIONS), default=DEFAULT_ACTION, help="Default: quarantine."
)
@click.option("--to", type=options.FOLDER, metavar="DIR", help="Put the quarantine in this folder.")
@click.option(
    "--only",
    multiple=True,
    type=click.Path(readable=False),
    metavar="PATH",
    help="Change only the copies under this path, also on a drive or in a synced folder. Repeats.",
)
@click.option(
    "--versions",
    multiple=True,
    type=click.Choice(list(COVERED)),
    help="Also quarantine the lesser versions of photos or videos, up to this kind. Repeats.",
)
@click.option(
    "--carry",
    is_flag=True,
    help="First take the tags and companions that only the lesser file has to its keeper.",
)
@click.option("--apply", "applying", is_flag=True, help="Do it. Without this, nothing changes.")
@options.quiet
@options.style("text", "json")
@options.state
def command(
    report: Path | None,
    action: str,
    to: str | None,
    only: tuple[str, ...],
    versions: tuple[str, ...],
    carry: bool,
    applying: bool,
    quiet: bool,
    style: str,
    state: State,
) -> None:
    """Remove or link the copies that a scan found.

    Prints the plan, and changes nothing until --apply. Each copy is then compared byte by byte
    with the file that stays. `axdup undo` reverses any action. Follows the choices that you made
    in `axdup review`.
    """
    request = Request(
        report=str(report) if report else None,
        action=action,
        to=to,
        only=only,
        versions=versions,
        carry=carry,
    )
    with terminal.progress_bar(not quiet):
        if applying:
            clean = cleaning.clean(state, request, approve=_warn)
            plan, operations = clean.done, clean.cleaned.operations
            summary = plan_text.summary_of_clean(clean.planned, clean.done)
        else:
            with state.locked():
                plan = cleaning.preview(state, request)
            operations = tuple(planned.summary for planned in plan.operations)
            summary = plan_text.summary_of_plan(plan)
    write = terminal.after_changes if applying and plan.units else terminal.Output().write
    if not quiet or plan.skipped or plan_text.warnings(plan):
        if style == "json":
            write(plan_text.render_json(plan, operations, applied=applying))
        else:
            write(plan_text.render_text(plan, summary, quiet=quiet))
    if plan.skipped:
        raise SystemExit(exit_codes.INCOMPLETE)


def _warn(plan: DetailedPlan) -> DetailedPlan:
    """The output comes when all is done, which is too late for Ctrl-C."""
    for warning in plan_text.urgent_warnings(plan):
        terminal.warn(warning)
    return plan
