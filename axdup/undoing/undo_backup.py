"""What the undo of a backup needs besides its operations."""

import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from axdup.backups.mirror_plan import FileStamp, MirrorPlan, MirrorStep
from axdup.backups.run_mirror import run_mirrors
from axdup.catalogue.state_folder import State
from axdup.change.quarantine import Quarantine
from axdup.display import quote
from axdup.fs.errors import Refused
from axdup.fs.opened import digest_at, status_at
from axdup.fs.statuses import clamped
from axdup.fs.tree import walk_tree
from axdup.model.journal import Intent, QuarantineIntent
from axdup.model.paths import is_within, with_parents
from axdup.model.report import Skipped


def make_way(state: State, folders: Iterable[Quarantine], found: Sequence[Intent]) -> list[Skipped]:
    """Without a journal, what took a quarantined file's name cannot be traced to the archive.

    So it goes to a quarantine of its own. Returns where each such file is now.
    """
    plans = []
    for folder in folders:
        steps = {}
        for intent in found:
            if isinstance(intent, QuarantineIntent) and is_within(
                intent.stored or "", folder.folder
            ):
                with suppress(Refused, OSError):  # the undo will tell of it
                    steps.update({x: _leaving(x, folder.base) for x in _in_the_way(intent)})
        plans.append(MirrorPlan(folder.folder, folder.base, list(steps.values())))
    moved = (operation for done in run_mirrors(state, plans)[1] for operation in done.operations)
    return [Skipped(x.path, f"The newer file was moved to {quote(x.to or '')}") for x in moved]


def _in_the_way(intent: QuarantineIntent) -> Iterator[str]:
    path = next(filter(status_at, with_parents(intent.path)))
    if not stat.S_ISDIR(os.lstat(path).st_mode):
        if path != intent.path or digest_at(path) != intent.digest:
            yield path
    elif path == intent.path:
        yield from (x.path for x in walk_tree(path) if x.is_file(follow_symlinks=False))


def _leaving(path: str, backup: str) -> MirrorStep:
    status = os.lstat(path)
    stamp = FileStamp(status.st_size, clamped(status.st_mtime_ns))
    return MirrorStep("quarantine", os.path.relpath(path, backup), stamp.size, old=stamp)
