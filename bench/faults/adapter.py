"""All that the campaign knows of axdup's insides. Each function does what its command does."""

import ctypes
import functools
import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

from blake3 import blake3

import axdup
from axdup import AxdupError, Group, Member, Report, Stats
from axdup.backups.mirror_plan import FileStamp, MirrorPlan, MirrorStep
from axdup.backups.run_mirror import run_mirrors
from axdup.catalogue.state_folder import State
from axdup.change import distinct_files, journal, journal_file, recovery
from axdup.change.executor import execute
from axdup.cleaning import carry_plan, prepare_plan
from axdup.cleaning import clean as cleaning
from axdup.cleaning.clean_options import Request
from axdup.cleaning.planner import Dropped
from axdup.cleaning.review_decisions import Decisions
from axdup.comparing.disk_reads import DiskReads
from axdup.fs import aliases, atomic, batches, mounts, plain_batches, volumes
from axdup.importing import import_tags, run_import
from axdup.importing.import_plan import ImportPlan, Move, PlannedFile
from axdup.media.read_assets import sidecars_of
from axdup.model.assets import Assets, Tags, with_sidecars
from axdup.model.plan import Damage, DetailedPlan, PlannedOperation
from axdup.model.source_files import InPack, SourceFile
from axdup.retiring import retire as retiring
from axdup.retiring.retire_planner import Scanned, plan_retirement
from axdup.undoing import purge as purging
from axdup.undoing import undo as undoing
from axdup.undoing.undo_only import removed_by
from bench.faults.backing_up import BACKUP, Change
from bench.faults.calls import Calls
from bench.faults.importing import ARCHIVE, CARD, Step
from bench.faults.repairing import RIGHT, Mending
from bench.faults.reports import Claim, Version
from bench.faults.tags import tags_in

# The command tells these in one line. Any other exception would be a traceback.
EXPLAINED = (AxdupError, OSError)

_LIBC = ctypes.CDLL(None, use_errno=True)


def _remove_the_proof() -> None:
    """Take out what shows that a keeper is another file than its copy."""
    _replace(
        distinct_files, require_two_files=lambda *_: None, require_keeper_apart=lambda *_: None
    )


def _answer_from_memory() -> None:
    """Take out the reading of the files that a verdict rests on."""
    _replace(DiskReads, confirm=lambda _, scanned, answer, *__: (scanned, answer(scanned)))


def _read_through_the_cache() -> None:
    """Take out both ways to read past the page cache."""
    vars(os).update(O_DIRECT=0, posix_fadvise=lambda *_: None)


def _overlook_holes() -> None:
    """Take a journal's sound lines for all that it had."""
    read = journal_file.JournalFile.read
    _replace(
        journal_file.JournalFile,
        read=lambda file: replace(read(file), is_damaged=False, has_hole=False),
    )


def _drop_names() -> None:
    """Take out the carrying of the folder and file names that a person typed."""
    _replace(import_tags, typed_folders_of=lambda _: (), is_typed_file=lambda _: False)


GUARDS = {
    "proof": _remove_the_proof,
    "confirming": _answer_from_memory,
    "uncached-reads": _read_through_the_cache,
    "holes": _overlook_holes,
    "names": _drop_names,
}


def prepare_for_many_runs() -> None:
    """Leave out what takes long and decides nothing."""
    # The compiled calls would pass by the faults.
    _replace(batches, _calls=plain_batches, IS_COMPILED=False)
    _replace(mounts, _table=functools.cache(mounts._table))
    _replace(volumes, _uuid_from_device=functools.cache(volumes._uuid_from_device))
    # To close an inotify descriptor takes 10 ms, so all watchers share one.
    shared = _LIBC.inotify_init1(os.O_NONBLOCK)
    _replace(
        aliases.Watcher,
        __init__=lambda watcher: setattr(watcher, "_descriptor", shared),
        close=lambda _: None,
    )


def note_new_mount() -> None:
    vars(mounts)["_table"].cache_clear()
    vars(volumes)["_uuid_from_device"].cache_clear()


def _replace(owner: object, **values: object) -> None:
    for name, value in values.items():
        assert hasattr(owner, name)
        setattr(owner, name, value)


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
    assert hasattr(atomic, "libc")
    vars(atomic).update(libc=lambda: library)


def _report(roots: Sequence[str], claims: Sequence[Claim]) -> Report:
    groups = []
    for claim in claims:
        files = tuple(Member(path, len(claim.content), keep) for path, keep in claim.files)
        groups.append(Group("exact", blake3(claim.content).hexdigest(), 0, files))
    return Report(tuple(roots), Stats(0, 0, 0), tuple(groups), ())


def _member(path: str, content: bytes) -> Member:
    return Member(path, len(content), True, digest=blake3(content).hexdigest())


def _read_tags(path: str) -> Tags:
    return Tags(keywords=tuple(sorted(tags_in(Path(path).read_bytes()))))


def _read_assets(path: str, digest: str) -> Assets:
    tags = _read_tags(path)
    return with_sidecars(Assets(tags, tags), map(_read_tags, sidecars_of(path)))


def claimed_in(roots: Sequence[str]) -> dict[str, Scanned]:
    """In place of a scan. It is taken in by symlinks and second mounts, and enters snapshots."""
    paths = (Path(top, name) for root in roots for top, _, names in os.walk(root) for name in names)
    contents = {str(path): path.read_bytes() for path in paths if path.is_file()}
    return {path: Scanned(len(data), blake3(data).hexdigest()) for path, data in contents.items()}


class Axdup:
    def __init__(self, state: str) -> None:
        with State(Path(state)).locked() as created:  # as a scan leaves it
            self._state = created
        self.safe_to_wipe: list[str] = []  # the folders that a verdict has called so
        self.not_restored: set[str] = set()  # the paths that an undo has told of
        self.told_of_damage = False  # to a journal

    def judge(self, command: str, card: str, archive: str) -> None:
        """The whole command, with no stand-in for its scan, its plan or its verdict."""
        state = self._state.path
        if command == "folders":
            found = axdup.folders([card, archive], readers=1, state=state).folders
            self.safe_to_wipe = [folder.path for folder in found if folder.relation != "overlap"]
            return
        if command == "missing":
            safe = axdup.missing(card, archive, readers=1, state=state).safe
        elif command == "retire":
            safe = axdup.retire(card, archive, apply=True, state=state).safe
        else:
            move = "--move" in command
            done = axdup.import_files(card, archive, move=move, readers=1, apply=True, state=state)
            safe = bool(done.safe)
        self.safe_to_wipe = [card] if safe else []

    def clean(
        self, roots: Sequence[str], claims: Sequence[Claim], action: str, to: str | None
    ) -> None:
        request = Request(_report(roots, claims), action, to)
        cleaning.clean(self._state, request, approve=lambda plan: plan)

    def carry(
        self, roots: Sequence[str], claims: Sequence[Claim], action: str, versions: list[Version]
    ) -> None:
        """As if the versions had been dropped in a review."""
        report = _report(roots, claims)
        dropped = [
            Dropped(
                _member(version.path, version.content), [_member(version.keeper, version.original)]
            )
            for version in versions
        ]
        judge = SimpleNamespace(assets=_read_assets)
        with (
            patch.object(Decisions, "applied_to", lambda *_: (report, dropped)),
            patch.object(prepare_plan, "_judge_for", lambda *_: nullcontext(judge)),
            patch.object(carry_plan, "read_sidecar", _read_tags),
        ):
            request = Request(report, action, carry=True)
            cleaning.clean(self._state, request, approve=lambda plan: plan)

    def retire(self, folder: str, archives: Sequence[str]) -> None:
        journals = self._state.journals
        recovery.recover(journals)
        known = claimed_in([folder, *archives])
        plan = plan_retirement([folder], archives, known, journal.load_all(journals))
        planned = retiring.as_planned(plan, archives[0], [])
        if planned.safe:
            retiring.carry_out(self._state, plan, planned)

    def repair(self, mendings: list[Mending], drive: str, backup: str) -> None:
        """`drive` and `backup` are views of the tree. The real planner would need a catalogue."""
        plan = DetailedPlan(journal.REPAIR)
        for mending in mendings:
            path = f"{drive}/{mending.name}"
            sources = tuple(f"{backup}/{name}" for name in mending.sources)
            twins = tuple(f"{drive}/{name}" for name in mending.twins)
            digests = blake3(RIGHT).hexdigest(), blake3(mending.wrong).hexdigest()
            damage = Damage(*digests, os.stat(path).st_mtime_ns, twins)
            planned = PlannedOperation(journal.REPAIR, path, sources[0], len(RIGHT), drive)
            plan.units.append([planned._replace(sources=sources, damage=damage)])
        with self._state.locked():
            recovery.recover(self._state.journals)
            if plan.units:
                execute(plan, self._state.journals)

    def recover(self) -> None:
        recovery.recover(self._state.journals)

    def bring_in(self, families: list[list[Step]], card: str, archive: str, *, move: bool) -> None:
        """`card` and `archive` are views of the tree. The real planner would need a scan."""
        plan = ImportPlan(f"{archive}/{ARCHIVE}")
        for family in families:
            new_files, moves = [], []
            for step in family:
                path, to = f"{card}/{step.source}", f"{archive}/{step.to}"
                packed = None if step.member is None else InPack(path, step.to, step.member)
                mtime = os.stat(path).st_mtime_ns
                source = SourceFile(path, "", len(step.content), mtime, None, packed)
                if step.is_new:
                    new_files.append(PlannedFile(source, to))
                if move and not packed:
                    moves.append(Move(source, to, f"{card}/{CARD}"))
            if new_files:
                plan.families.append(tuple(new_files))
            if moves:
                plan.moves.append(tuple(moves))
        with self._state.locked():
            run_import.carry_out(self._state, plan)

    def back_up(self, changes: list[Change], archive: str, backup: str) -> None:
        """`archive` and `backup` are views of the tree. The real planner would need a catalogue."""
        steps: list[MirrorStep] = []
        plan = MirrorPlan(f"{archive}/{ARCHIVE}", f"{backup}/{BACKUP}", steps)
        for action, name, content, old_name, old_content in changes:
            step = MirrorStep(action, name, len(content), blake3(content).hexdigest())
            if old_name:
                status = os.stat(f"{plan.backup}/{old_name}")
                old, digest = FileStamp(status.st_size, status.st_mtime_ns), blake3(old_content)
                step = step._replace(old=old, old_path=old_name, old_digest=digest.hexdigest())
            steps.append(step)
        with self._state.locked():
            run_mirrors(self._state, [plan])

    def purge(self) -> None:
        purging.purge(state=self._state, apply=True)

    def undo(self, name: str | None = None, only: Sequence[str] | None = None) -> None:
        undone = undoing.undo(name, only=only, state=self._state)
        told = *undone.skipped, *undone.lost, *undone.incomplete
        self.not_restored.update(item.path for item in told)
        self.told_of_damage |= bool(undone.damage)

    def removed(self) -> tuple[str | None, list[str]]:
        """The last change that is not undone, and the paths from which it took a file away."""
        for log in reversed(journal.load_all(self._state.journals, with_backups=True)):
            if log.can_be_undone:
                return log.name, sorted({intent.path for intent in removed_by(log)})
        return None, []

    def journal_files(self) -> dict[str, list[Path]]:
        """Each journal and then its spare, by their number."""
        files = defaultdict(list)
        for file in sorted(self._state.journals.glob("[0-9]*")):
            files[file.stem].append(file)
        return files

    def undoable(self) -> list[str]:
        """The latest first."""
        journals = journal.load_all(self._state.journals, with_backups=True)
        return [log.name for log in reversed(journals) if log.can_be_undone]
