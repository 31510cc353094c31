from collections.abc import Sequence
from pathlib import Path

import click

from axdup.catalogue.state_folder import State
from axdup.cleaning import clean as cleaning
from axdup.cleaning import plan_text
from axdup.cli import exit_codes, options, terminal
from axdup.model.cleaning import DetailedClean, Operation
from axdup.model.plan import ACTIONS, DEFAULT_ACTION, DetailedPlan, PlannedOperation, Request
from axdup.model.rule import COVERED
from axdup.scanning import report_text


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
    operations: Sequence[Operation | PlannedOperation]
    if applying:
        with terminal.progress_bar(not quiet) as bar:
            clean = cleaning.clean(state, request, approve=_warn, listener=bar)
        plan, summary = clean.done, _outcome(clean)
        operations = clean.cleaned.operations
    else:
        with terminal.progress_bar(not quiet) as bar:
            plan = cleaning.plan(state, request, bar)
        summary, operations = _intention(plan), plan.operations
    write = terminal.after_changes if applying and plan.units else terminal.Output().write
    if not quiet or plan.skipped or plan_text.warnings(plan):
        if style == "json":
            write(list(plan_text.render_json(plan, operations, applied=applying)))
        else:
            write([*(_troubles(plan) if quiet else _lines(plan)), f"{summary}\n"])
    if plan.skipped:
        raise SystemExit(exit_codes.INCOMPLETE)


def _warn(plan: DetailedPlan) -> DetailedPlan:
    """The output comes when all is done, which is too late for Ctrl-C."""
    for warning in plan_text.urgent_warnings(plan):
        terminal.warn(warning)
    return plan


def _intention(plan: DetailedPlan) -> str:
    summary = plan_text.intention(plan)
    return f"{summary}\nNothing was changed. Add --apply to do it." if plan.units else summary


def _outcome(clean: DetailedClean) -> str:
    summary = (
        plan_text.outcome(clean) if clean.planned.units else plan_text.intention(clean.planned)
    )
    if clean.done.units:
        summary += "\n`axdup undo` reverses this."
        if any(operation.reviewed for operation in clean.done.operations):
            summary += " `axdup purge --reviewed` frees the space. A plain purge leaves versions."
        elif clean.done.action == "quarantine":
            summary += " `axdup purge` frees the space."
    return summary


def _lines(plan: DetailedPlan) -> list[str]:
    return [*plan_text.plan_lines(plan), _skipped(plan)]


def _troubles(plan: DetailedPlan) -> list[str]:
    return [*(f"Warning: {warning}\n" for warning in plan_text.warnings(plan)), _skipped(plan)]


def _skipped(plan: DetailedPlan) -> str:
    return "".join(report_text.skipped_lines(plan.skipped)).lstrip() + "\n" if plan.skipped else ""
