from collections.abc import Iterator
from typing import Any

import click

from axdup.cli import options, terminal
from axdup.engine.history import Session
from axdup.engine.run import run_scan
from axdup.engine.state import State
from axdup.formats import as_json, as_table, as_text
from axdup.model.display import counted, quote, size
from axdup.scanning.cluster_settings import resolve_cluster
from axdup.scanning.settings import resolve_roots, resolve_rules

_SHOWN = 10


@click.command("scan", cls=options.FilteringCommand)
@click.argument("paths", nargs=-1, required=True, type=options.FOLDER, metavar="PATH...")
@click.option("--full", is_flag=True, help="Hash every file, so that `diff` can follow files.")
@click.option("--similar", is_flag=True, help="Also find resized, converted and edited photos.")
@click.option(
    *("--reference", "references"),
    multiple=True,
    type=options.FOLDER,
    metavar="PATH",
    help="Scan this too, keep its copies first, and never change it. Repeats.",
)
@click.option(
    "--keep",
    multiple=True,
    metavar="RULE",
    help="oldest, newest, shortest or a path glob. Repeats.",
)
@options.filters
@click.option("--scheduler", metavar="ADDRESS", help="Read on this Dask cluster: tcp://host:8786.")
@click.option(
    "--path-map",
    multiple=True,
    metavar="HERE=THERE",
    help="Where the cluster's workers see a folder. Repeats.",
)
@options.allow_empty
@options.output("text", "json", "csv", "fdupes")
@options.state
def command(
    paths: tuple[str, ...],
    full: bool,
    allow_empty: bool,
    style: str,
    output: str | None,
    state: State,
    **rest: Any,
) -> None:
    """Find duplicates. Changes no file.

    Looks at photos, RAW files and videos unless told otherwise. A file is read only if it
    may have a copy, and never again while it stays unchanged.
    """
    references = rest.pop("references")
    rest.update(
        references=references and resolve_roots(references),
        keep=resolve_rules(rest["keep"]),
        cluster=resolve_cluster(rest.pop("scheduler"), rest.pop("path_map")),
    )
    settings = options.settings_from([*paths, *references], quick=not full, **rest)
    out = terminal.Output(output)
    with terminal.locked(state):
        with terminal.progress_bar() as bar:
            session = run_scan(state, settings, bar, allow_empty=allow_empty)
        parts = list(_render(session, style, out))
    out.write(parts)  # without the lock, since a pager may take its time
    if session.warning:
        terminal.say(f"Warning: {session.warning}")
    for item in session.unplugged:
        terminal.say(
            f"Warning: {quote(item.path)}: {item.reason}."
            " If you emptied it yourself, scan again with --allow-empty."
        )
    if out.path or (session.skipped and style in ("csv", "fdupes")):
        terminal.say(session.summary)
    # A drive below a root may come and go, but a scan of a bare mount point has missed its aim.
    if session.skipped or any(item.path in session.roots for item in session.unplugged):
        raise SystemExit(3)


def _render(session: Session, style: str, out: terminal.Output) -> Iterator[str]:
    corrupt = "".join(as_text.corrupt_lines(session.possibly_corrupt))
    if corrupt and (style != "text" or out.path):
        terminal.say(corrupt.strip())
    if style == "json":
        stored = session.file("duplicates", "duplicates.json").read_text()
        if session.unplugged:  # which only the history shows, and so the stored report lacks
            report = session.report()
            stored = "".join(as_json.render(report, map(as_json.render_group, report.groups)))
        yield from as_json.with_run(stored, session.run, session.possibly_corrupt)
    elif style == "text" and out.is_terminal:
        yield from _overview(session, corrupt)
    elif style == "text":
        yield session.file("duplicates", "duplicates.txt").read_text("utf-8") + corrupt
    else:
        yield from _tabular(session, style, out)


def _tabular(session: Session, style: str, out: terminal.Output) -> Iterator[str]:
    report = session.report()
    if report.skipped:
        terminal.say("".join(as_text.skipped_lines(report.skipped)).strip())
    if style == "csv":
        return as_table.render_csv(report, out.show)
    groups = [
        [file.path for file in group.files] for group in report.groups if group.kind == "exact"
    ]
    if len(groups) < len(report.groups):  # its readers take a group's files for interchangeable
        terminal.say("Warning: this format lists exact duplicates only.")
    if any("\n" in path for paths in groups for path in paths):
        terminal.say("Warning: a name holds a newline, which this format cannot show. Use JSON.")
    return as_table.render_fdupes(groups, out.show)


def _overview(session: Session, corrupt: str) -> Iterator[str]:
    report, run = session.report(), session.run
    cut = False
    for group in report.groups[:_SHOWN]:
        yield as_text.render_group(group, most=_SHOWN) + "\n"
        cut |= len(group.files) > _SHOWN
    if len(report.groups) > _SHOWN:
        yield f"... and {counted(len(report.groups) - _SHOWN, 'smaller group')}.\n\n"
    if remarks := "".join(as_text.skipped_lines(report.skipped)) + corrupt:
        yield remarks.lstrip() + "\n"
    yield click.style(session.summary, bold=True) + "\n"
    yield f"Read {size(run.bytes_read)} in {run.seconds:.1f} s.\n"
    if len(report.groups) > _SHOWN or cut:
        yield "To list everything, add `| less` or `-o FILE`.\n"
    if report.groups:
        yield "Next: `axdup review` shows them, and `axdup clean` a plan to get the space back.\n"
    elif not report.stats.files and not session.unplugged:
        yield "Nothing matched. `--all-files` takes any file type.\n"
