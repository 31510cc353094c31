"""`axdup lines`: sort lines and drop repeats."""

import os
import re
import signal
import sys
from typing import Any

import click

from axdup.cli import interrupts, options, terminal
from axdup.lines import dedup
from axdup.lines.budget import DEFAULT_MEMORY
from axdup.lines.inputs import STDIN, expand
from axdup.lines.options import LineOptions
from axdup.lines.output import Destination


class _GoFlags(options.Command):
    """Go's flags also take a value for a switch: `-append=true`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        args = [a for a in args if not re.fullmatch(r"--?append=(0|f|false)", a, re.IGNORECASE)]
        args = [re.sub(r"(?i)\A--?append=(1|t|true)\Z", "--append", a) for a in args]
        return super().parse_args(ctx, args)


@click.command(
    "lines", cls=_GoFlags, examples=["axdup lines monday.log tuesday.log.gz -o unique.txt"]
)
@click.argument("files", nargs=-1, type=click.Path(readable=False), metavar="[FILE...]")
@click.option("--in", "-in", "globs", multiple=True, metavar="GLOB", help="More input. Repeats.")
@click.option("-o", "--out", "-out", "--output", "out", type=click.Path(), help="A new file.")
@click.option("--append", "-append", is_flag=True, help="Add the result to the end of the file.")
@click.option("--force", is_flag=True, help="Replace the file, even if it is an input.")
@click.option(
    "--memory",
    "--tmp-file-bytes",
    "-tmp-file-bytes",
    "memory",
    type=options.SIZE,
    default=DEFAULT_MEMORY,
    help="The memory budget, as in 1G. Default: 250MB.",
)
@click.option(
    "--skip-pattern",
    "-skip-pattern",
    "patterns",
    multiple=True,
    metavar="RE2",
    help="Drop lines that match anywhere. Repeats.",
)
@click.option("--tmp-dir", type=options.FOLDER, help="Default: $TMPDIR, or /var/tmp.")
@click.option("--raw", is_flag=True, help="Take the input's bytes as they are, even if compressed.")
@click.option("--keep-order", is_flag=True, help="Keep the order in which lines first appear.")
@click.option("--count", is_flag=True, help="Put before each line how often it appeared.")
@click.option(
    "--not-in",
    multiple=True,
    type=click.Path(readable=False),
    metavar="FILE",
    help="Leave out the lines of this file. Repeats.",
)
@click.option("--key", type=int, metavar="N", help="Keep the first line for each value of field N.")
@click.option("--delimiter", metavar="C", help="What parts the fields. Default: a tab.")
@click.option("-z", "--zero-terminated", is_flag=True, help="Lines end with NUL.")
@options.quiet
def command(
    files: tuple[str, ...],
    globs: tuple[str, ...],
    out: str | None,
    append: bool,
    force: bool,
    quiet: bool,
    **asked: Any,
) -> None:
    """Sort lines and drop repeats, in files larger than memory.

    Reads standard input and writes standard output, unless told otherwise. Files may be
    compressed with gzip, zstd, xz or bzip2.
    """
    paths = [*files, *expand(globs)] or [STDIN]
    destination = Destination(None if out == "-" else out, append, force)
    # Unwinding removes an unfinished file. A stream has none, and a full pipe would hold us up.
    if destination.is_stream():
        interrupts.exit_at_once()
    for number in signal.SIGTERM, signal.SIGHUP:
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, _exit_now if destination.is_stream() else _exit)
    wanted = LineOptions(**asked)
    # A bar would mix with lines that go to the same terminal.
    to_terminal = not destination.path and sys.stdout.isatty()
    with terminal.progress_bar(wanted=not (to_terminal or quiet)):
        counts = dedup.run(paths, destination, wanted, terminal.warn)
    if not quiet:
        terminal.say(str(counts))


def _exit(number: int, _frame: object) -> None:
    raise SystemExit(128 + number)


def _exit_now(number: int, _frame: object) -> None:
    os._exit(128 + number)
