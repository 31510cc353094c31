"""The executor and the journal serve an operation that is no removal, and never saw it before."""

import errno
import os
from pathlib import Path

import pytest

from axdup.catalogue.state_folder import State
from axdup.change import executor, journal, journal_file, recovery, removals
from axdup.change.executor import execute
from axdup.change.operation import Planned
from axdup.fs.atomic import rename_new, temporary_name
from axdup.fs.opened import Opened
from axdup.model.journal import Intent
from axdup.model.plan import DetailedPlan, PlannedOperation
from axdup.undoing import purge, undo
from tests.support.helpers import edit_in_place, snapshot, write

FAMILY = "jpg", "xmp"


class NoteIntent(Intent, frozen=True, kw_only=True, tag="note"):
    text: str


class WriteNote(Planned):
    """Makes a new file beside a photo, with the photo's name in it."""

    def check(self, batch):
        path, text = self.planned.path, os.path.basename(self.planned.keeper)
        self.intent = NoteIntent(
            path=path, size=len(text), temporary=temporary_name(path), text=text
        )
        return self.intent

    def do(self):
        Path(self.intent.temporary).write_text(self.intent.text)
        self.name_it()

    def name_it(self):
        rename_new(self.intent.temporary, self.intent.path)

    @classmethod
    def undo(cls, intent, restorer):
        recovery.put_back(intent)
        note = Path(intent.path)
        if not note.exists() or note.read_text() != intent.text:
            return False
        note.unlink()
        return True


@pytest.fixture
def state(tmp_path):
    with State(tmp_path / "state").locked() as created:
        pass
    return created


@pytest.fixture
def plan(root, monkeypatch):
    """A note for the keeper, and then its copy goes: both or neither."""
    for kinds in executor.KINDS, undo.KINDS:
        monkeypatch.setitem(kinds, "note", WriteNote)
    monkeypatch.setattr(journal_file, "Line", journal_file.Line | NoteIntent)
    write(root, {"a/1.jpg": 1, "b/1.jpg": 1})
    keeper = f"{root}/a/1.jpg"
    unit = [
        PlannedOperation("note", f"{root}/a/1.txt", keeper, 0, str(root)),
        PlannedOperation("quarantine", f"{root}/b/1.jpg", keeper, 10_000, str(root)),
    ]
    return DetailedPlan("quarantine", [unit])


def test_a_mixed_plan_is_done_read_back_purged_and_undone(root, plan, state):
    before = snapshot(root)
    done = execute(plan, state.journals).done
    assert [operation.action for operation in done] == ["note", "quarantine"]
    assert (root / "a/1.txt").read_text() == "1.jpg"
    assert len(purge.purge(state=state, apply=True).operations) == 1
    assert undo.undo(state=state).restored == 2
    assert snapshot(root) == before


def test_a_failure_takes_back_the_rest_of_its_unit(root, plan, tmp_path, monkeypatch):
    def fail(self):
        assert (root / "a/1.txt").exists()
        raise OSError(errno.EIO, "Input/output error")

    before = snapshot(root)
    monkeypatch.setattr("axdup.change.removals.Quarantine.do", fail)
    executed = execute(plan, tmp_path / "cleans")
    assert (executed.done, len(executed.skipped)) == ([], 2)
    assert snapshot(root) == before


def test_ctrl_c_keeps_the_units_that_are_done_and_takes_back_the_rest(root, state, monkeypatch):
    write(
        root,
        {f"{side}/{n}.{kind}": f"{n}{kind}" for side in "ab" for n in "123" for kind in FAMILY},
    )
    before, do = snapshot(root), removals.Delete.do

    def interrupt(operation):
        do(operation)
        if operation.path.endswith("2.xmp"):
            raise KeyboardInterrupt

    def deleting(name):
        return PlannedOperation("delete", f"{root}/b/{name}", f"{root}/a/{name}", 0, str(root))

    units = [[deleting(f"{n}.{kind}") for kind in FAMILY] for n in "123"]
    monkeypatch.setattr(removals.Delete, "do", interrupt)
    with pytest.raises(KeyboardInterrupt):
        execute(DetailedPlan("delete", units), state.journals)
    assert sorted(os.listdir(root / "b")) == ["2.jpg", "2.xmp", "3.jpg", "3.xmp"]
    (log,) = journal.load_all(state.journals)
    assert (log.status, [x.path for x in log.intents]) == (
        "interrupted",
        [x.path for x in units[0]],
    )
    assert undo.undo(state=state).restored == 2
    assert snapshot(root) == before


@pytest.mark.parametrize(
    "step", ["executor.sync_all_disks", "removals.Delete.check", "removals.Delete.do"]
)
def test_after_ctrl_c_an_undo_leaves_the_change_before_alone(root, plan, state, monkeypatch, step):
    def interrupt(*_):
        raise KeyboardInterrupt

    write(root, {"a/2.jpg": 2, "b/2.jpg": 2})
    before = snapshot(root)
    execute(plan, state.journals)
    cleaned = snapshot(root)
    deleting = PlannedOperation("delete", f"{root}/b/2.jpg", f"{root}/a/2.jpg", 0, str(root))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(f"axdup.change.{step}", interrupt)
        execute(DetailedPlan("delete", [[deleting]]), state.journals)
    undone = undo.undo(state=state)
    assert (undone.name, undone.restored, snapshot(root)) == ("clean-2", 0, cleaned)
    assert undo.undo(state=state).name == "clean-1"
    assert snapshot(root) == before


def test_an_undo_reads_a_changed_file_in_quarantine_only_once(root, plan, state, monkeypatch):
    before, read, digest = snapshot(root), [], Opened.digest
    stored = execute(plan, state.journals).done[-1].to
    edit_in_place(Path(stored))
    monkeypatch.setattr(Opened, "digest", lambda x, *more: read.append(x.path) or digest(x, *more))
    (told,) = undo.undo(state=state).incomplete
    assert f"is still at {stored}" in told.reason
    assert (read.count(stored), read.count(f"{root}/a/1.jpg")) == (1, 1)
    assert snapshot(root)["b/1.jpg"] == before["b/1.jpg"]


def test_what_a_kill_leaves_is_cleared_up(root, plan, tmp_path, monkeypatch):
    def die(self):
        raise SystemExit

    before = snapshot(root)
    monkeypatch.setattr(WriteNote, "name_it", die)
    with pytest.raises(SystemExit):
        execute(plan, tmp_path / "cleans")
    assert len(os.listdir(root / "a")) == 2
    recovery.recover(tmp_path / "cleans")
    assert os.listdir(root / "a") == ["1.jpg"]
    assert snapshot(root) == before


def test_a_journal_is_not_overwritten_when_its_folder_cannot_be_listed(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))

    first = journal.begin(tmp_path, "delete")
    before = first.file.path.read_bytes()
    with monkeypatch.context() as patch, pytest.raises(PermissionError):
        patch.setattr(os, "listdir", refuse)
        patch.setattr(os, "scandir", refuse)
        journal.begin(tmp_path, "quarantine")
    assert first.file.path.read_bytes() == before
