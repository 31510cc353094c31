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


def make_way(
    state: State, folders: Iterable[Quarantine], intents: Sequence[Intent]
) -> list[Skipped]:
    """Without a whole journal, what took a quarantined file's name cannot be traced.

    So it goes to a quarantine of its own. Returns where each such file is now.
    """
    plans = []
    for folder in folders:
        steps = {}
        for intent in intents:
            if (stored := held_at(intent)) and is_within(stored, folder.folder):
                with suppress(Refused, OSError):  # the undo will tell of it
                    for path in _in_the_way(stored, intent.path):
                        steps[path] = _leaving(path, folder.base)
        plans.append(MirrorPlan(folder.folder, folder.base, list(steps.values())))
    moved = (operation for done in run_mirrors(state, plans)[1] for operation in done.operations)
    return [Skipped(x.path, f"The newer file was moved to {quote(x.to or '')}") for x in moved]


def _in_the_way(stored: str, origin: str) -> Iterator[str]:
    path = next(filter(status_at, with_parents(origin)))
    if not stat.S_ISDIR(os.lstat(path).st_mode):
        if path != origin or digest_at(path) != digest_at(stored):
            yield path
    elif path == origin:
        yield from (x.path for x in walk_tree(path) if x.is_file(follow_symlinks=False))


def _leaving(path: str, backup: str) -> MirrorStep:
    stamp = FileStamp.of(os.lstat(path))
    return MirrorStep("quarantine", os.path.relpath(path, backup), stamp.size, old=stamp)
