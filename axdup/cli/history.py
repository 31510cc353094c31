import json
from collections.abc import Iterator
from dataclasses import asdict

import click

from axdup.change.journal import Journal, load_all
from axdup.cli import options, terminal
from axdup.engine.history import Session, sessions
from axdup.engine.state import State
from axdup.formats import as_json
from axdup.model.display import quote, size


@click.command("history")
@options.output("text", "json")
@options.state
def command(style: str, output: str | None, state: State) -> None:
    """List earlier scans and cleans, oldest first."""
    state.check()
    scans = sessions(state)
    cleans = load_all(state.journals)
    text = [*_text(scans), *_cleans_text(cleans)]
    terminal.Output(output).write(_json(scans, cleans) if style == "json" else text)


def _cleans_text(cleans: list[Journal]) -> Iterator[str]:
    row = "{:9}  {:19}  {:10}  {:>9}  {:>10}  {}\n".format
    if cleans:
        yield "\n" + row("Clean", "Time (UTC)", "Action", "Files", "Size", "Status")
    for c in cleans:
        total = size(sum(intent.size for intent in c.intents))
        yield row(c.name, c.time, c.action, f"{len(c.intents):,}", total, c.status)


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


def _json(scans: list[Session], cleans: list[Journal]) -> Iterator[str]:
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
    done = (
        dict(id=c.name, time=f"{c.time}Z", action=c.action, files=len(c.intents), status=c.status)
        for c in cleans
    )
    fields = {"scans": map(json.dumps, items), "cleans": map(json.dumps, done)}
    return as_json.document(fields, "axdup-history")
