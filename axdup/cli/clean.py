from pathlib import Path

import click

from axdup.change.apply import apply
from axdup.change.prepare import plan_for, resolve_only
from axdup.change.recovery import recover
from axdup.cli import options, terminal
from axdup.engine import history
from axdup.engine.state import State
from axdup.formats import as_text, plans
from axdup.fs.spelling import true_path
from axdup.model.display import quote
from axdup.model.errors import AxdupError
from axdup.model.keeper import Protection
from axdup.model.plan import ACTIONS


@click.command("clean")
@options.report
@click.option(
    "--action", type=click.Choice(ACTIONS), default=ACTIONS[0], help="Default: quarantine."
)
@click.option("--to", type=options.FOLDER, metavar="DIR", help="Put the quarantine in this folder.")
@click.option(
    "--only",
    multiple=True,
    type=click.Path(readable=False),
    metavar="PATH",
    help="Change only the copies under this path. Repeats.",
)
@click.option("--apply", "applying", is_flag=True, help="Do it. Without this, nothing changes.")
@options.state
def command(
    report: Path | None,
    action: str,
    to: str | None,
    only: tuple[str, ...],
    applying: bool,
    state: State,
) -> None:
    """Remove or link the copies that a scan found.

    Prints the plan, and changes nothing until --apply. Each copy is then compared byte by byte
    with the file that stays. `axdup undo` reverses any action. Follows the choices that you made
    in `axdup review`.
    """
    if to and action != "quarantine":
        raise AxdupError("--to goes with the quarantine action only.")
    to = to and true_path(to)
    out = terminal.Output()
    with terminal.locked(state):
        found = history.report_from(state, report)
        if to and (why := Protection(found.roots, found.references).of(f"{to}/")):
            raise AxdupError(f"The quarantine cannot be {why}: {quote(to)}.")
        if applying:
            recover(state.journals)
        plan = plan_for(found, action, state, resolve_only(only, found))
        skipped, summary, changed = plan.skipped, plans.intention(plan), False
        if plan.units and applying:
            with terminal.progress_bar() as bar, state.explaining():
                result = apply(plan, state.journals, to, bar)
            skipped = skipped + result.skipped
            summary = plans.outcome(plan, result)
            done = {intent.path for intent in result.done}
            plan.units = [[step for step in unit if step.path in done] for unit in plan.units]
            plan.staying += result.staying
            if changed := bool(result.done):
                summary += "\n`axdup undo` reverses this."
                summary += " `axdup purge` frees the space." if action == "quarantine" else ""
        elif plan.units:
            summary += "\nNothing was changed. Add --apply to do it."
    problems = "".join(as_text.skipped_lines(skipped)).lstrip()
    write = terminal.after_changes if changed else out.write
    write([*plans.plan_lines(plan), problems and f"{problems}\n", summary, "\n"])
    if skipped:
        raise SystemExit(3)
