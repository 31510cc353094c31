import json
from collections.abc import Iterator
from dataclasses import asdict

import click

from axdup.cli import options, terminal
from axdup.display import quote, size
from axdup.engine.history import Session, sessions
from axdup.engine.state import State
from axdup.report import as_json


@click.command("history")
@options.output("text", "json")
@options.state
def command(style: str, output: str | None, state: State) -> None:
    """List earlier scans, oldest first."""
    state.check()
    scans = sessions(state)
    terminal.Output(output).write(_json(scans) if style == "json" else _text(scans))


def _text(scans: list[Session]) -> Iterator[str]:
    if not scans:
        yield "No scans yet. Run `axdup scan FOLDER`.\n"
        return
    row = "{:>4}  {:19}  {:5}  {:>9}  {:>7}  {:>10}  {}\n".format
    yield row("Scan", "Time (UTC)", "Mode", "Files", "Groups", "To reclaim", "Folders")
    for scan in scans:
        yield row(
            scan.number,
            scan.timestamp[:19],
            "full" if scan.full else "quick",
            f"{scan.stats.files:,}",
            f"{scan.groups:,}",
            size(scan.stats.reclaimable_bytes),
            "  ".join(map(quote, scan.roots)),
        )


def _json(scans: list[Session]) -> Iterator[str]:
    items = (
        {
            "id": scan.number,
            "time": f"{scan.timestamp}Z",
            "mode": "full" if scan.full else "quick",
            **as_json.root_fields(scan.roots),
            "stats": asdict(scan.stats),
            "groups": scan.groups,
            "skipped": scan.skipped,
            "run": asdict(scan.run),
        }
        for scan in scans
    )
    return as_json.document({"scans": map(json.dumps, items)}, "axdup-history")
