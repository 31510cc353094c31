"""`axdup lines`, as a Python function."""

import os
import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

from axdup.display import counted
from axdup.fs import progress
from axdup.fs.system import usable_cores
from axdup.lines.budget import DEFAULT_MEMORY, Budget, affords_arrow
from axdup.lines.filtering import Cleaner
from axdup.lines.inputs import STDIN, Reader, name_of, status_of, total_size
from axdup.lines.kernel import IS_COMPILED
from axdup.lines.options import LineOptions
from axdup.lines.output import Destination
from axdup.lines.sorter import Sorter, write_in_first_order
from axdup.model.arguments import StrPath, as_paths, as_strings
from axdup.model.errors import AxdupError


@dataclass(frozen=True)
class LineCounts:
    """The numbers of lines that were `read`, `skipped` by a pattern, and `written`."""

    read: int
    skipped: int
    written: int

    def __str__(self) -> str:
        read = counted(self.read, "line")
        return f"{read} read, {self.skipped:,} skipped, {self.written:,} written."


def dedup_lines(
    inputs: StrPath | Iterable[StrPath],
    output: StrPath | None = None,
    *,
    skip_patterns: Iterable[str] = (),
    memory: int = DEFAULT_MEMORY,
    tmp_dir: StrPath | None = None,
    raw: bool = False,
    append: bool = False,
    force: bool = False,
    keep_order: bool = False,
    count: bool = False,
    not_in: StrPath | Iterable[StrPath] = (),
    key: int | None = None,
    delimiter: str | None = None,
    zero_terminated: bool = False,
) -> LineCounts:
    """Write the inputs' unique lines, in byte order by default, as `axdup lines` does.

    `-` reads standard input, and no `output` writes to standard output. After an AxdupError,
    the output file is as it was. A warning, as about line ends, is a UserWarning.
    """
    destination = Destination(None if output is None else os.fspath(output), append, force)
    options = LineOptions(
        patterns=tuple(as_strings(skip_patterns)),
        memory=memory,
        tmp_dir=None if tmp_dir is None else os.fspath(tmp_dir),
        raw=raw,
        keep_order=keep_order,
        count=count,
        not_in=tuple(as_paths(not_in)),
        key=key,
        delimiter=delimiter,
        zero_terminated=zero_terminated,
    )
    return run(as_paths(inputs), destination, options, warnings.warn)


def run(
    paths: Sequence[str],
    destination: Destination,
    options: LineOptions,
    warn: Callable[[str], object],
    budget: Budget | None = None,
) -> LineCounts:
    """A `budget` takes the place of the one that follows from the options."""
    size = total_size([*paths, *options.not_in])
    _refuse_clashes(paths, destination, options)
    arrow = bool(options.patterns) and affords_arrow(options.memory, size)
    budget = budget or Budget.of(options.memory, usable_cores(), compiled=IS_COMPILED, arrow=arrow)
    if options.keep_order:  # its second sorter needs that room
        budget = replace(budget, widest_range=budget.range)
    cleaner = Cleaner(options.layout, raw=options.raw, patterns=options.patterns, arrow=arrow)
    progress.stage("Reading", size or 0, "B")
    on_keyless = partial(_tell_of_missing_key, destination, options.key, warn)
    reader = Reader(budget.threads + 1, budget.block, options.layout, options.raw, warn, on_keyless)
    with closing(Sorter(options.layout, budget, options.folder)) as sorter:
        if options.not_in:
            unwanted = reader.blocks(options.not_in, sorter.block_size, left_out=True)
            sorter.read(unwanted, Cleaner(options.layout, raw=options.raw))
        taken = sorter.read(reader.blocks(paths, sorter.block_size), cleaner)
        with destination.open(options.layout.end) as file:
            if options.keep_order:
                written = write_in_first_order(sorter, file.write, options.form)
            else:
                written = sorter.write(file.write, options.form)
    return LineCounts(taken.sorted + taken.skipped, taken.skipped, written)


def _refuse_clashes(paths: Sequence[str], destination: Destination, options: LineOptions) -> None:
    if STDIN in paths and STDIN in options.not_in:
        raise AxdupError("Standard input cannot be both an input and a file for --not-in.")
    for path in paths:
        if options.raw and destination.rewrites(status_of(path)) and destination.is_compressed():
            raise AxdupError(
                f"--raw would take the compressed bytes of {name_of(path)} for lines, and so"
                " destroy it. Leave out --raw."
            )


def _tell_of_missing_key(
    destination: Destination, key: int | None, warn: Callable[[str], object], path: str
) -> None:
    """All of its lines then count as one, which is seldom meant."""
    text = (
        f"No line of {name_of(path)} has a field {key}. Say with --delimiter what parts its fields."
    )
    if destination.rewrites(status_of(path)):
        raise AxdupError(text)
    warn(text)
