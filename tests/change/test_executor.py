"""The executor and the journal serve an operation that is no removal, and never saw it before."""

import errno
import os
from pathlib import Path

import pytest

from axdup.change import executor, journal, journal_file, recovery
from axdup.change.executor import execute
from axdup.change.operation import Planned
from axdup.fs.atomic import rename_new, temporary_name
from axdup.model.journal import Intent
from axdup.model.plan import DetailedPlan, PlannedOperation
from axdup.undoing import purge, undo
from tests.support.helpers import snapshot, write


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


def test_a_mixed_plan_is_done_read_back_purged_and_undone(root, plan, tmp_path):
    before = snapshot(root)
    done = execute(plan, tmp_path / "cleans").done
    assert [operation.action for operation in done] == ["note", "quarantine"]
    assert (root / "a/1.txt").read_text() == "1.jpg"
    journals = journal.load_all(tmp_path / "cleans")
    assert len(purge.purge_journals(journals, apply=True).operations) == 1
    assert undo.undo_journal(journals[0], journals).restored == 2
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
