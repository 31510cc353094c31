"""All that the campaign knows of axdup's insides. Each function does what its command does."""

import ctypes
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace

from blake3 import blake3

from axdup import AxdupError, Group, Member, Report, Stats
from axdup.app import cleaning
from axdup.change import journal, proof
from axdup.engine.state import State
from axdup.fs import atomic
from axdup.model.plan import Request
from bench.faults.calls import Calls
from bench.faults.reports import Claim

# The command tells these in one line. Any other exception would be a traceback.
EXPLAINED = (AxdupError, OSError)

_LIBC = ctypes.CDLL(None, use_errno=True)


def remove_the_proof() -> None:
    """Take out what shows that a keeper is another file than its copy."""
    for name in "require_two_files", "require_keeper_apart":
        assert hasattr(proof, name)
        setattr(proof, name, lambda *_, **__: None)


def watch_renames(calls: Calls, *, has_renameat2: bool) -> None:
    """Make renameat2 a step, which Python's `os` lacks; or act as a system without it."""

    def rename(source: bytes, target: bytes, here: int, flags: int) -> None:
        if _LIBC.renameat2(here, source, here, target, flags):
            raise OSError(ctypes.get_errno(), "renameat2")

    def renameat2(here: int, source: bytes, _: int, target: bytes, flags: int) -> int:
        try:
            calls.step("renameat2", rename, source, target, here, flags)
        except OSError as error:
            ctypes.set_errno(error.errno or 0)
            return -1
        return 0

    library = SimpleNamespace(renameat2=renameat2) if has_renameat2 else SimpleNamespace()
    assert hasattr(atomic, "_libc")
    vars(atomic).update(_libc=lambda: library)


class Axdup:
    def __init__(self, state: str) -> None:
        with State(Path(state)).locked() as created:  # as a scan leaves it
            self._state = created

    def clean(
        self, roots: Sequence[str], claims: Sequence[Claim], action: str, to: str | None
    ) -> None:
        groups = []
        for claim in claims:
            files = tuple(Member(path, len(claim.content), keep) for path, keep in claim.files)
            groups.append(Group("exact", blake3(claim.content).hexdigest(), 0, files))
        report = Report(tuple(roots), Stats(0, 0, 0), tuple(groups), ())
        request = Request(report, action, to)
        cleaning.clean(self._state, request, approve=lambda plan: plan)

    def purge(self) -> None:
        cleaning.purge(self._state, apply=True)

    def undo(self) -> None:
        cleaning.undo(self._state, None)

    def can_undo(self) -> bool:
        return any(log.can_be_undone for log in journal.load_all(self._state.journals))
