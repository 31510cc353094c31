"""`axdup scan`: find duplicates."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import click

from axdup.catalogue.state_folder import State
from axdup.cli import exit_codes, next_steps, options, terminal
from axdup.display import quote
from axdup.model.errors import AxdupError
from axdup.model.report import Report, skipped_lines
from axdup.model.settings import ScanOptions
from axdup.scanning import report_table, report_text

if TYPE_CHECKING:
    from axdup.scanning.scan import FinishedScan


@click.command(
    "scan",
    cls=options.ScanningCommand,
    examples=["axdup scan ~/Archive --similar", "axdup scan ~/Downloads --reference ~/Archive"],
)
@click.argument("paths", nargs=-1, required=True, type=options.FOLDER, metavar="PATH...")
@click.option("--full", is_flag=True, help="Read every file, so that `diff` can follow files.")
@click.option("--similar", is_flag=True, help="Also find resized and edited photos, and bursts.")
@click.option(
    "--thorough", is_flag=True, help="As --similar, and photos inside screenshots and collages."
)
@click.option("--videos", is_flag=True, help="Also find remuxed, re-encoded and trimmed videos.")
@click.option(
    "--reference",
    "references",
    multiple=True,
    type=options.FOLDER,
    metavar="PATH",
    help="Scan this too, keep its files first, and never change it. Repeats.",
)
@click.option(
    "--keep",
    multiple=True,
    metavar="RULE",
    help="Which file stays: oldest, newest, shortest, a folder or a path glob. Repeats.",
)
@options.libraries
@options.filters
@click.option("--scheduler", metavar="ADDRESS", help="Read on this Dask cluster: tcp://host:8786.")
@click.option(
    "--path-map",
    multiple=True,
    metavar="HERE=THERE",
    help="Where the cluster's workers see a folder. Repeats.",
)
@options.allow_empty
@options.quiet
@options.output("text", "json", "csv", "fdupes")
@options.state
def command(
    paths: tuple[str, ...],
    asked: ScanOptions,
    allow_empty: bool,
    quiet: bool,
    style: str,
    output: str | None,
    state: State,
) -> None:
    """Find duplicates. Changes no file.

    Looks at photos, RAW files and videos unless told otherwise. A file is read only if it
    may have a duplicate, and never again while it stays unchanged.
    """
    from axdup.scanning.scan import scanned  # which the help does without

    out = terminal.Output(output)
    with (
        terminal.progress_bar(not quiet) as bar,
        scanned(state, paths, asked, allow_empty=allow_empty) as finished,
    ):
        if bar:
            bar.close()
        summary = finished.summary
        if style != "text" or out.file or quiet:
            terminal.say_lines(report_text.corrupt_lines(summary.possibly_corrupt))
        reporting = not quiet or out.file or (style == "json" and not summary.all_is_well)
        parts = list(_render(finished, style, out)) if reporting else []
        # A table has listed them already.
        if quiet and summary.skipped and not (reporting and style in options.TABLE_STYLES):
            terminal.say_lines(skipped_lines(finished.report(groups=0).skipped))
    out.write(parts)  # without the lock, since a pager may take its time
    if summary.warning:
        terminal.warn(summary.warning)
    for item in summary.unplugged:
        terminal.warn(
            f"{quote(item.path)}: {item.reason}."
            " If you emptied it yourself, scan again with --allow-empty."
        )
    if not quiet and (out.file or (summary.skipped and style in options.TABLE_STYLES)):
        terminal.say(summary.headline)
    next_steps.after_scan(summary)
    if not summary.is_complete:
        raise SystemExit(exit_codes.INCOMPLETE)


def _render(finished: "FinishedScan", style: str, out: terminal.Output) -> Iterator[str]:
    if style == "json":
        return finished.json()
    if style == "text" and out.is_terminal:
        start = finished.report(report_text.SHOWN)
        if chosen := _chosen(finished):
            start = replace(start, groups=chosen.groups[: report_text.SHOWN])
        bold = partial(click.style, bold=True)
        return report_text.render_overview(finished.summary, start, bold, chosen=chosen is not None)
    if style == "text":
        return finished.text(_chosen(finished))
    report = finished.report()
    terminal.say_lines(skipped_lines(report.skipped))
    if style == "csv":
        return report_table.render_csv(report, out.show)
    for warning in report_table.fdupes_warnings(report):
        terminal.warn(warning)
    return report_table.render_fdupes(report, out.show)


def _chosen(finished: "FinishedScan") -> Report | None:
    """A scan changes nothing, so choices that cannot be read need not stop it."""
    try:
        return finished.chosen()
    except AxdupError as error:
        terminal.warn(f"Your review choices are not shown. {error}")
        return None
