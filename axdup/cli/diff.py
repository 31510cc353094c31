import click

from axdup.catalogue.catalogue import Catalogue
from axdup.cli import options, terminal
from axdup.engine import history
from axdup.engine.state import State
from axdup.model.errors import AxdupError
from axdup.query import changes
from axdup.query.coverage import Coverage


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
    with terminal.locked(state):
        after = history.find(state, new)
        before = history.find(state, old) if old else _previous(state, after)
        full = before.full and after.full
        found = changes.compare(*(_side(scan, full, allow_empty) for scan in (before, after)))
    if style == "json":
        out.write(changes.render_json(found, before.number, after.number))
    else:
        title = " to ".join(f"scan {s.number} ({s.timestamp[:19]})" for s in (before, after))
        hint = "" if full else "\nBetween two scans made with --full, every file is followed too.\n"
        out.write([f"From {title}.\n", *changes.render_text(found), hint])
    if found.unplugged:
        raise SystemExit(3)


def _side(scan: history.Session, full: bool, allow_empty: bool) -> changes.Side:
    report, inventory = scan.report(), scan.inventory()
    unread = {item.path for item in report.skipped}
    unplugged = [item.path for item in scan.unplugged]
    if allow_empty:
        unread.difference_update(unplugged)
        unplugged = []
    coverage = Coverage(scan.settings, [*unread, *inventory.left_out])
    with Catalogue(str(scan.workdir)) as catalogue:
        versions = changes.versions_of(catalogue, inventory) if full else None
    return changes.Side(report, coverage, versions, unplugged)


def _previous(state: State, latest: history.Session) -> history.Session:
    for scan in reversed(history.sessions(state)):
        if scan.number < latest.number and scan.roots == latest.roots:
            return scan
    raise AxdupError(
        "No earlier scan of the same folders. Scan again, or name two from `axdup history`."
    )
