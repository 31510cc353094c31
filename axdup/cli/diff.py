import os

import click

from axdup.cli import options, terminal
from axdup.engine import history
from axdup.engine.state import State
from axdup.errors import AxdupError
from axdup.report import changes


@click.command("diff")
@click.argument("old", required=False)
@click.argument("new", required=False)
@options.output("text", "json")
@options.state
def command(old: str | None, new: str | None, style: str, output: str | None, state: State) -> None:
    """Show what changed between two scans.

    OLD and NEW are numbers or times from `axdup history`. By default NEW is the latest scan,
    and OLD the one before it of the same folders.
    """
    out = terminal.Output(output)
    with terminal.locked(state):
        after = history.find(state, new)
        before = history.find(state, old) if old else _previous(state, after)
        full = before.full and after.full
        catalogues = [_catalogue(before), _catalogue(after)] if full else None
        found = changes.compare(before.report(), after.report(), catalogues)
    if style == "json":
        out.write(changes.render_json(found, before.number, after.number))
        return
    title = " to ".join(f"scan {s.number} ({s.timestamp[:19]})" for s in (before, after))
    hint = "" if full else "\nBetween two scans made with --full, every file is followed too.\n"
    out.write([f"From {title}.\n", *changes.render_text(found), hint])


def _previous(state: State, latest: history.Session) -> history.Session:
    for scan in reversed(history.sessions(state)):
        if scan.number < latest.number and scan.roots == latest.roots:
            return scan
    raise AxdupError(
        "No earlier scan of the same folders. Scan again, or name two from `axdup history`."
    )


def _catalogue(scan: history.Session) -> dict[str, changes.Version]:
    rows = scan.rows("name", "digest", "size", "mtime_ns")
    files = {os.fsdecode(name): changes.Version(*rest) for name, *rest in rows}
    for first, others in scan.inventory()["links"].items():
        if first in files:
            files.update(dict.fromkeys(others, files[first]))
    return files
