from datetime import timedelta

import click

from axdup.catalogue.state_folder import State
from axdup.cli import exit_codes, options, terminal
from axdup.display import command_line, counted, quote, size
from axdup.model.cleaning import Purged
from axdup.scanning import report_text
from axdup.undoing import purge as purging
from axdup.undoing.undo_json import render_purged


@click.command("purge")
@click.argument("quarantine", required=False)
@click.option("--apply", is_flag=True, help="Do it. Without this, nothing changes.")
@click.option(
    "--reviewed",
    is_flag=True,
    help="Also the versions of photos that a review or --versions dropped. That cannot be undone.",
)
@click.option(
    "--older-than",
    type=options.Duration(),
    metavar="AGE",
    help="Only what has been in quarantine this long, as in 30d.",
)
@options.quiet
@options.style("text", "json")
@options.state
def command(
    quarantine: str | None,
    apply: bool,
    reviewed: bool,
    older_than: timedelta | None,
    quiet: bool,
    style: str,
    state: State,
) -> None:
    """Empty the quarantine, to get the space back.

    A file is deleted only if it still has a copy outside, compared byte by byte.

    QUARANTINE is a .axdup-quarantine folder. Name it to purge only that, or if its journal is lost.
    """
    with terminal.progress_bar(not quiet) as bar:
        purged = purging.purge(
            state,
            apply=apply,
            reviewed=reviewed,
            older_than=older_than,
            listener=bar,
            path=quarantine,
        )
    write = terminal.after_changes if apply and purged.operations else terminal.Output().write
    if not quiet or purged.skipped or purged.damage:
        if style == "json":
            write(render_purged(purged, applied=apply))
        else:
            listed = () if quiet else purged.operations
            lines = [f"delete  {quote(operation.path)}\n" for operation in listed]
            lines += report_text.skipped_lines(purged.skipped)
            write([*lines, "\n" if lines else "", _summary(purged, apply), "\n"])
    if purged.damage:
        raise SystemExit(exit_codes.ANSWER_IS_NO)
    if purged.skipped:
        raise SystemExit(exit_codes.INCOMPLETE)


def _summary(purged: Purged, apply: bool) -> str:
    gone, versions = purged.operations, purged.versions
    amount = f"{counted(len(gone), 'file')}, freeing {size(purged.reclaimable_bytes)}"
    if not gone:
        summary = "Nothing to purge."
    elif apply:
        summary = f"Deleted {amount}."
    else:
        summary = f"Would delete {amount}.\nNothing was changed. Add --apply to do it."
    if versions:
        summary += (
            f"\nLeft in quarantine: {_versions_in_words(purged)} with no exact copy,"
            f" {size(sum(item.size for item in versions))}. --reviewed deletes those for good."
        )
    if purged.recent:
        summary += (
            f"\nLeft in quarantine as too recent: {counted(len(purged.recent), 'file')},"
            f" {size(sum(item.size for item in purged.recent))}."
        )
    for folder in purged.unknown:
        summary += (
            "\nLeft alone: a quarantine that this state folder does not know. To list it, run: "
            + command_line(["axdup", "purge", folder])
        )
    return f"{summary}\n{purged.damage}" if purged.damage else summary


def _versions_in_words(purged: Purged) -> str:
    by_rule = len(purged.by_rule)
    counts = {"reviewed photo": len(purged.versions) - by_rule, "lesser version": by_rule}
    return " and ".join(counted(count, noun) for noun, count in counts.items() if count)
