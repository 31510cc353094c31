"""One folder is cleaned directly, and also through a share that remembers files as they were."""

import os

import pytest

from axdup.catalogue.state_folder import State
from axdup.change import removals
from axdup.cleaning import clean as cleaning
from axdup.cleaning.clean_options import Request
from axdup.undoing import purge as purging
from axdup.undoing import undo as undoing
from tests.change.test_found_by_faults import clean, report_of, undo_last
from tests.support.helpers import snapshot, write
from tests.support.mounts import bindfs, sshfs

REMEMBERS = "attr_timeout=600", "entry_timeout=600"
MOUNTS = {
    "sshfs": lambda *where: sshfs(*where, "follow_symlinks", *REMEMBERS, hidden=True),
    "bindfs": lambda *where: bindfs(*where, "-o", ",".join(REMEMBERS)),
}


def test_a_file_that_was_a_link_a_moment_ago_comes_back_with_its_own_time(root, tmp_path):
    write(root, {"a/1.jpg": 1, "b/2.jpg": 1})
    os.utime(root / "a/1.jpg", (1, 1))
    os.utime(root / "b/2.jpg", (2, 2))
    before = snapshot(root)
    with MOUNTS["sshfs"](root, tmp_path / "view") as view:
        clean(report_of([root], root / "a/1.jpg", root / "b/2.jpg"), "symlink", tmp_path)
        assert (view / "b/2.jpg").stat().st_mtime == 1
        undo_last(tmp_path)
        report = report_of([root, view], root / "a/1.jpg", view / "b/2.jpg")
        assert clean(report, "delete", tmp_path).done
        undo_last(tmp_path)
    assert snapshot(root) == before


@pytest.mark.parametrize("kind", MOUNTS)
def test_the_journal_has_the_mode_and_time_that_the_server_has_now(root, tmp_path, kind):
    write(root, {"a/1.jpg": 1, "b/2.jpg": 1})
    with MOUNTS[kind](root, tmp_path / "view") as view:
        (view / "b/2.jpg").stat()
        os.utime(root / "b/2.jpg", (2, 2))
        os.chmod(root / "b/2.jpg", 0o600)
        before = snapshot(root)
        report = report_of([root, view], root / "a/1.jpg", view / "b/2.jpg")
        assert clean(report, "delete", tmp_path).done
        undo_last(tmp_path)
    assert snapshot(root) == before


@pytest.mark.parametrize("name", ["2.jpg", "2.xmp"])
@pytest.mark.parametrize("action", ["Quarantine", "Delete"])
def test_one_undo_mends_a_killed_clean_that_had_a_file_twice(
    root, tmp_path, monkeypatch, action, name
):
    keeper = root / f"a/1{os.path.splitext(name)[1]}"
    write(root, {keeper: 1, f"b/{name}": 1})
    before, kind = snapshot(root), getattr(removals, action)
    do = kind.do

    def die_after(operation):
        do(operation)
        raise SystemExit

    with MOUNTS["sshfs"](root, tmp_path / "view") as view:
        report = report_of([root, view], keeper, root / "b" / name, view / "b" / name)
        monkeypatch.setattr(kind, "do", die_after)
        with pytest.raises(SystemExit):
            clean(report, action.lower(), tmp_path)
        assert os.listdir(root / "b") == []
        undone = undo_last(tmp_path)
    assert (undone.restored, undone.skipped, undone.lost) == (1, (), ())
    assert snapshot(root) == before


@pytest.mark.parametrize("kind", MOUNTS)
def test_one_quarantine_under_two_paths_is_purged_and_undone(root, tmp_path, kind):
    write(root, {"a/1.jpg": 1, "b/2.jpg": 1, "b/3.jpg": 1})
    os.utime(root / "b/3.jpg", (3, 3))  # sshfs has only whole seconds
    before = snapshot(root)
    with State(tmp_path / "state").locked() as state:
        pass
    with MOUNTS[kind](root, tmp_path / "view") as view:
        report = report_of([root, view], root / "a/1.jpg", root / "b/2.jpg", view / "b/3.jpg")
        assert len(clean(report, "quarantine", state.path).done) == 2
        purged = purging.purge(state=state, apply=True)
        assert (len(purged.operations), purged.skipped, purged.damage) == (2, (), "")
        undone = undoing.undo(state=state)
        assert (undone.restored, undone.skipped, undone.damage) == (2, (), "")
    assert snapshot(root) == before


def test_a_symlink_that_no_journal_knows_keeps_its_target_behind_a_mount(root, tmp_path):
    write(root, {"1.jpg": 1, "2.jpg": 1})
    (root / "link.jpg").symlink_to(root / "2.jpg")
    before = snapshot(root)
    with MOUNTS["sshfs"](root, tmp_path / "view") as view:
        request = Request(report_of([root, view], root / "1.jpg", view / "2.jpg"), "delete")
        done = cleaning.clean(State(tmp_path / "state"), request, approve=lambda plan: plan)
    assert "target of a symlink" in done.cleaned.skipped[0].reason
    assert snapshot(root) == before
