"""`axdup lines`, as a Python function."""

import os
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass

from axdup.fs.cores import usable_cores
from axdup.fs.progress import Listener
from axdup.lines.budget import DEFAULT_MEMORY, Budget
from axdup.lines.inputs import total_size
from axdup.lines.kernel import Kernel
from axdup.lines.output import Destination
from axdup.lines.sorter import Sorter
from axdup.model.arguments import StrPath, as_paths, as_strings
from axdup.model.display import counted, quote
from axdup.model.errors import AxdupError


@dataclass(frozen=True)
class LineCounts:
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
) -> LineCounts:
    """Write the inputs' unique lines in byte order, as `axdup lines` does.

    `-` reads standard input, and no `output` writes to standard output. After an AxdupError,
    the output file is as it was.
    """
    destination = Destination(None if output is None else os.fspath(output), append, force)
    return run(as_paths(inputs), destination, as_strings(skip_patterns), memory, tmp_dir, raw)


def run(
    paths: Sequence[str],
    destination: Destination,
    patterns: Sequence[str],
    memory: int,
    tmp_dir: StrPath | None,
    raw: bool,
    listener: Listener | None = None,
) -> LineCounts:
    if memory < 1:
        raise AxdupError("The memory budget must be above 0.")
    if tmp_dir and not os.path.isdir(tmp_dir):
        raise AxdupError(f"No folder {quote(os.fspath(tmp_dir))} for temporary files.")
    # /tmp is often held in memory, which would defeat the purpose.
    on_disk = "/var/tmp" if os.access("/var/tmp", os.W_OK) else "/tmp"
    folder = os.fspath(tmp_dir or os.environ.get("TMPDIR") or on_disk)
    size = total_size(paths)
    budget = Budget.of(memory, usable_cores(), size)
    with closing(Sorter(kernel_for(budget, patterns), budget, folder, raw, listener)) as sorter:
        sorter.read(paths, size)
        with destination.open() as file:
            written = sorter.write(file.write)
    return LineCounts(sorter.lines_read, sorter.lines_skipped, written)


def kernel_for(budget: Budget, patterns: Sequence[str]) -> Kernel:
    if not budget.vectorised:
        return Kernel(patterns)
    from axdup.lines.vectorised import VectorisedKernel

    return VectorisedKernel(patterns)
