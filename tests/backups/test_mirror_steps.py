"""The steps of a backup, apart from the plan that chooses them."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from blake3 import blake3
from hypothesis import example, given, settings
from hypothesis import strategies as st

import axdup
from axdup.backups.mirror_plan import FileStamp, MirrorPlan, MirrorStep
from axdup.backups.run_mirror import run_mirrors
from axdup.catalogue.state_folder import State
from axdup.change import journal, recovery
from axdup.change.file_writes import VerifiedCopy
from axdup.undoing.past_changes import history
from axdup.undoing.undo_text import purged_lines

QUARANTINE = ".axdup-quarantine"


def fill(top, files):
    top.mkdir(exist_ok=True)
    for path, data in files.items():
        (top / path).parent.mkdir(parents=True, exist_ok=True)
        (top / path).write_bytes(data)
        os.utime(top / path, (10**9, 10**9))  # so that only their bytes tell them apart


def tree(top):
    """With the folders, as None."""
    paths = (path for path in top.rglob("*") if QUARANTINE not in path.parts)
    return {str(x.relative_to(top)): x.read_bytes() if x.is_file() else None for x in paths}


def quarantined(top):
    return sorted(path.read_bytes() for path in (top / QUARANTINE).rglob("*") if path.is_file())


def planned(home, old, new):
    archive, backup = home / "archive", home / "backup"
    fill(archive, new)
    fill(backup, old)
    leaving = {path: data for path, data in old.items() if new.get(path) != data}
    stamps = {path: FileStamp(len(data), 10**18) for path, data in old.items()}
    steps, unmatched = [], []
    for path, data in new.items():
        step = MirrorStep("copy", path, len(data), blake3(data).hexdigest())
        if old.get(path) == data:
            continue
        if origin := next((x for x in leaving if leaving[x] == data), None):
            del leaving[origin]
            steps.append(step._replace(action="rename", old=stamps[origin], old_path=origin))
        else:
            unmatched.append(step)
    for step in unmatched:
        if leaving.pop(step.path, None):
            step = step._replace(action="replace", old=stamps[step.path])
        steps.append(step)
    for path, data in leaving.items():
        digest = blake3(data).hexdigest()
        steps.append(MirrorStep("quarantine", path, len(data), digest, stamps[path]))
    return MirrorPlan(str(archive), str(backup), steps)


def run(home, plan):
    with State(home / "state").locked() as state:
        return run_mirrors(state, [plan])[1][0]


def without_files_as_folders(files):
    return {x: data for x, data in files.items() if not any(y.startswith(f"{x}/") for y in files)}


PATHS = st.lists(st.sampled_from(["a", "A", "b.xmp"]), min_size=1, max_size=3).map("/".join)
TREES = st.dictionaries(PATHS, st.sampled_from([b"1", b"2", b"3", b"4", b"5"]), max_size=5).map(
    without_files_as_folders
)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(TREES, TREES)
@example({"a": b"1", "b": b"2"}, {"a": b"2", "b": b"1"})
@example({"a": b"1", "b": b"2"}, {"b": b"1", "c": b"2", "a": b"3"})
@example({"a": b"1", "b/c": b"2"}, {"a/a": b"1", "b": b"2"})
def test_any_tree_becomes_any_other_and_an_undo_brings_it_back(old, new):
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        plan = planned(home, old, new)
        before = tree(home / "backup")
        done = run(home, plan)
        told = sorted((x.action, x.path) for x in done.operations)
        assert told == sorted((x.action, x.path) for x in map(plan.summary, plan.steps))
        placed = [x.path for x in plan.steps if x.action != "quarantine"]
        digests = {path: file.digest for path, file in done.written.items()}
        assert digests == {f"{plan.backup}/{x}": blake3(new[x]).digest() for x in placed}
        assert not done.skipped
        assert tree(home / "backup") == tree(home / "archive")
        gave_way = (x for x in plan.steps if x.action in ("replace", "quarantine"))
        assert quarantined(home / "backup") == sorted(old[step.path] for step in gave_way)
        if plan.steps:
            undone = axdup.undo(state=home / "state")
            assert undone.name == "backup-1"
            assert undone.skipped + undone.lost + undone.kept == ()
            assert tree(home / "backup") == before
            assert not (home / "backup" / QUARANTINE).exists()


@pytest.fixture
def home(tmp_path):
    return tmp_path.resolve()


OLD = {"edited": b"before", "x/deleted": b"deleted", "x/twin": b"twice", "kept": b"twice"}
NEW = {"edited": b"after", "kept": b"twice"}


def test_a_source_that_lacks_its_right_bytes_replaces_nothing_and_the_rest_goes_on(home):
    plan = planned(home, {"a": b"good"}, {"a": b"edit", "b": b"new"})
    fill(home / "archive", {"a": b"ed1t"})
    done = run(home, plan)
    assert tree(home / "backup") == {"a": b"good", "b": b"new"}
    assert done.unequal == [item.path for item in done.skipped] == [str(home / "archive/a")]


def test_a_file_that_changed_on_the_backup_since_the_plan_is_left(home):
    plan = planned(home, {"a": b"1", "b": b"2", "c": b"3"}, {"a": b"4", "d": b"2", "e": b"5"})
    theirs = dict.fromkeys("abce", b"someone's")
    fill(home / "backup", theirs)
    done = run(home, plan)
    assert (done.operations, len(done.skipped), tree(home / "backup")) == ([], 4, theirs)


def test_a_copy_keeps_its_time_and_privacy(home):
    plan = planned(home, {}, {"private/a": b"1"})
    (home / "archive/private").chmod(0o750)
    (home / "archive/private/a").chmod(0o640)
    done = run(home, plan)
    copy = home / "backup/private/a"
    assert (copy.stat().st_mode & 0o777, copy.parent.stat().st_mode & 0o777) == (0o640, 0o750)
    assert copy.stat().st_mtime_ns == done.written[str(copy)].mtime_ns == 10**18


def test_an_undo_keeps_what_the_archive_no_longer_has(home):
    run(home, planned(home, {"a": b"old"}, {"a": b"edit", "b": b"new"}))
    shutil.rmtree(home / "archive")
    undone = axdup.undo(state=home / "state")
    assert (len(undone.kept), undone.awaits_sources) == (2, True)
    assert tree(home / "backup") == {"a": b"edit", "b": b"new"}
    assert quarantined(home / "backup") == [b"old"]


@pytest.mark.parametrize("has_journal", [True, False])
def test_a_purge_names_the_last_copies_and_deletes_them_only_when_told_to(home, has_journal):
    run(home, planned(home, OLD, NEW))
    backup = home / "backup"
    state, path = (home / "state", None) if has_journal else (home / "other", backup)
    recent = axdup.purge(path, apply=True, last_copies=True, older_than="1d", state=state)
    assert (len(recent.recent), recent.operations) == (3, ())

    purged = axdup.purge(path, apply=True, state=state)
    assert [item.keeper for item in purged.operations] == [str(backup / "kept")]
    assert "".join(purged_lines(purged, applied=True, quiet=False)).count("(last copy)") == 2
    planned_purge = axdup.purge(path, last_copies=True, state=state)
    assert "last copies" in "".join(purged_lines(planned_purge, applied=False, quiet=True))
    assert quarantined(backup) == [b"before", b"deleted"]

    assert axdup.purge(path, apply=True, last_copies=True, state=state).reclaimable_bytes == 13
    assert sorted(os.listdir(backup)) == sorted(NEW)


def test_an_undo_after_a_purge_keeps_the_edit_and_tells_what_is_lost(home):
    run(home, planned(home, {"a": b"old", "b": b"deleted"}, {"a": b"edit"}))
    axdup.purge(apply=True, last_copies=True, state=home / "state")
    undone = axdup.undo(state=home / "state")
    assert [item.path for item in undone.lost] == [str(home / "backup/b")]
    assert tree(home / "backup") == {"a": b"edit"}


def test_a_purge_of_one_backup_leaves_the_other_of_the_same_run(home):
    (home / "second").mkdir()
    with State(home / "state").locked() as state:
        run_mirrors(state, [planned(top, OLD, NEW) for top in (home, home / "second")])
    axdup.purge(home / "backup", apply=True, last_copies=True, state=home / "state")
    assert (quarantined(home / "backup"), len(quarantined(home / "second/backup"))) == ([], 3)


def test_without_a_journal_a_quarantine_is_restored_and_the_newer_file_is_kept(home):
    run(home, planned(home, OLD, {**NEW, "x": b"a file in the folder's place"}))
    undone = axdup.undo(str(home / "backup"), state=home / "other")
    assert (undone.restored, undone.skipped) == (3, ())
    assert tree(home / "backup") == {**OLD, "x": None}
    assert quarantined(home / "backup") == [b"a file in the folder's place", b"after"]


def test_an_undo_tells_of_a_file_that_decayed_in_quarantine(home):
    plan = planned(home, {"a": b"good"}, {})
    Path(run(home, plan).operations[0].to).write_bytes(b"g00d")
    undone = axdup.undo(state=home / "state")
    assert [item.path for item in undone.incomplete] == [str(home / "backup/a")]


def test_a_kill_in_a_replacement_is_cleared_up_once_and_stays_in_the_history(home):
    plan, journals = planned(home, {"a": b"old"}, {"a": b"edit"}), State(home / "state").journals
    if not (child := os.fork()):
        try:
            VerifiedCopy.name = lambda *_: os._exit(0)
            run(home, plan)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
    assert "a" not in tree(home / "backup")
    recovery.recover(journals)
    assert tree(home / "backup") == {"a": b"old"}
    assert journal.load_interrupted(journals) == journal.load_all(journals) == []
    (told,) = history(State(home / "state")).cleans
    assert (told.name, told.status) == ("backup-1", "interrupted")
