from pathlib import Path

import click

from axdup.catalogue.state_folder import State
from axdup.cleaning import clean as cleaning
from axdup.cleaning import plan_text
from axdup.cleaning.clean_options import Request
from axdup.cli import exit_codes, next_steps, options, terminal
from axdup.model.plan import ACTIONS, DEFAULT_ACTION, DetailedPlan


@click.command(
    "clean", cls=options.Command, examples=["axdup clean", "axdup clean --similar --carry --apply"]
)
@options.report
@click.option(
    "--action", type=click.Choice(ACTIONS), default=DEFAULT_ACTION, help="Default: quarantine."
)
@click.option(
    "--quarantine", type=options.FOLDER, metavar="DIR", help="Put the quarantine in this folder."
)
@click.option(
    "--only",
    multiple=True,
    type=click.Path(readable=False),
    metavar="PATH",
    help="Take only duplicates under this path, even on a drive or in a synced folder. Repeats.",
)
@click.option(
    "--similar", is_flag=True, help="Also quarantine photos that are a lesser version of another."
)
@click.option(
    "--videos", is_flag=True, help="Also quarantine videos that are a lesser version of another."
)
@click.option(
    "--lossless",
    is_flag=True,
    help="Limit --similar and --videos to versions with the very same picture and sound.",
)
@click.option(
    "--carry",
    is_flag=True,
    help="First give the file that stays the tags, sidecars or clip that it lacks.",
)
@click.option("--apply", "applying", is_flag=True, help="Do it. Without this, nothing changes.")
@options.quiet
@options.output("text", "json")
@options.state
def command(
    report: Path | None,
    action: str,
    quarantine: str | None,
    only: tuple[str, ...],
    similar: bool,
    videos: bool,
    lossless: bool,
    carry: bool,
    applying: bool,
    quiet: bool,
    style: str,
    output: str | None,
    state: State,
) -> None:
    """Remove or link the duplicates that a scan found.

    Prints the plan, and changes nothing until --apply. Each duplicate is then compared byte by
    byte with the file that stays. `axdup undo` reverses any action. Follows the choices that you
    made in `axdup review`.
    """
    request = Request(
        report=str(report) if report else None,
        action=action,
        quarantine=quarantine,
        only=only,
        similar=similar,
        videos=videos,
        lossless=lossless,
        carry=carry,
    )
    out = terminal.Output(output, quiet)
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
    changed = applying and bool(plan.units)
    if not out.is_quiet or plan.skipped or plan_text.warnings(plan):
        if style == "json":
            out.write(plan_text.render_json(plan, operations, applied=applying), changed=changed)
        else:
            out.write(plan_text.render_text(plan, summary, quiet=out.is_quiet), changed=changed)
    if plan.skipped:
        next_steps.suggest("see to the skipped files, and scan again.")
        raise SystemExit(exit_codes.INCOMPLETE)
    if not plan.units:
        next_steps.suggest_status()


def _warn(plan: DetailedPlan) -> DetailedPlan:
    """The output comes when all is done, which is too late for Ctrl-C."""
    for warning in plan_text.urgent_warnings(plan):
        terminal.warn(warning)
    return plan
