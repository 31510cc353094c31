"""Tell by their bytes the copies that a killed backup left, where no journal knows of them."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from axdup.backups.mirror_plan import MirrorPlan
from axdup.fs.errors import Refused
from axdup.fs.opened import CHUNK, Opened

_FIRST_BYTES = 512  # which rule out most pairs


def unfinished_copies(plan: MirrorPlan, working_files: Iterable[str]) -> set[str]:
    """Those that hold only the start, or all, of a file that is still to be copied beside them.

    Any other may have the last bytes of something, as an `.aside` file always may.
    """
    by_folder, found = defaultdict(set), set[str]()
    for path in working_files:
        if path.endswith(".tmp"):
            by_folder[os.path.dirname(path)].add(path)
    starts = {x: _start_of(os.path.join(plan.backup, x)) for xs in by_folder.values() for x in xs}
    for step in plan.steps if by_folder else ():
        paths = by_folder.get(os.path.dirname(step.path))
        if not paths or step.action not in ("copy", "replace"):
            continue
        source = plan.source_of(step)
        start = _start_of(source)
        alike = (x for x in paths if start.startswith(starts[x]))
        found.update(x for x in alike if _begins_with(source, os.path.join(plan.backup, x)))
        paths -= found
    return found


def _start_of(path: str) -> bytes:
    with suppress(Refused, OSError), Opened(path) as file:
        return os.pread(file.descriptor, _FIRST_BYTES, 0)
    return b""


def _begins_with(source: str, copy: str) -> bool:
    with suppress(Refused, OSError), Opened(source) as whole, Opened(copy) as part:
        offsets = range(0, part.status.st_size, CHUNK)
        return all(whole.read(x).startswith(_chunk_of(part, x)) for x in offsets)
    return False


def _chunk_of(file: Opened, offset: int) -> bytes:
    """A short read must not pass for the end of the file."""
    chunk = file.read(offset)
    if len(chunk) != min(CHUNK, file.status.st_size - offset):
        raise Refused("It has changed")
    return chunk
