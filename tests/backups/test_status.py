"""`axdup status` on real disks, and that the command beside each problem mends it."""

import os
import shlex
import shutil
import tempfile
import time
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from axdup import add_drive, backup, import_files, scan, status, undo, update_drive, verify
from axdup.backups.backlog import Backlog
from axdup.backups.backup_advice import ANOTHER_DISK
from axdup.catalogue.state_folder import State
from tests.support.helpers import content, small_disk, write
from tests.support.mounts import loop_disk

pytestmark = pytest.mark.usefixtures("state")


@pytest.fixture
def disk(tmp_path):
    with loop_disk("ext4", tmp_path / "disk") as top:
        yield top


@pytest.fixture
def mirror(root, disk):
    write(root, {"a/1.txt": 1, "a/2.txt": 2, "b/3.txt": 3, "b/4.txt": 4})
    backup(root, disk / "mirror", apply=True)
    return disk / "mirror"


def mend(axdup, *words, folder=None):
    """There is one problem, which has these words, and its command is all that it takes."""
    (problem,) = status().problems
    assert all(word in problem.what for word in words), problem
    command = shlex.split(problem.command)[1:]
    if folder:
        command[command.index(ANOTHER_DISK)] = folder
        command.append("--apply")
    axdup(*command)
    assert status().problems == ()


def test_it_leads_from_nothing_to_a_first_backup(axdup, root, disk, state):
    assert "no archive" in axdup("status", "--quiet", expect=1)
    assert not state.exists()
    write(root, {"1.jpg": 1})
    scan(root)
    mend(axdup, "no archive", folder=disk / "mirror")
    assert axdup("status", "--quiet") + axdup.err == ""
    answer = axdup.json("status")
    assert (answer["ok"], answer["problems"]) == (True, [])
    assert [(x["name"], x["archive"]) for x in answer["drives"]] == [
        ("photos", None),
        ("mirror", "photos"),
    ]


def test_an_imported_archive_needs_a_backup_on_another_disk(axdup, root, tmp_path, disk):
    write(root, {"1.jpg": 1})
    archive = tmp_path / "it's \n an archive"
    import_files(root, archive, apply=True)
    assert "has no backup" in status().problems[0].what
    assert axdup("status", expect=1).replace("\n", "").isprintable()
    backup(archive, tmp_path / "beside", apply=True)
    mend(axdup, "on the same disk", folder=disk / "mirror")


def test_an_archive_that_was_thrown_away_can_be_forgotten(axdup, root, mirror, tmp_path):
    write(tmp_path / "card", {"9.jpg": 9})
    import_files(tmp_path / "card", tmp_path / "trial", apply=True)
    shutil.rmtree(tmp_path / "trial")
    (problem,) = status().problems
    axdup(*shlex.split(problem.what.split("`")[1])[1:])
    assert status().ok


def test_respelled_names_and_hard_links_count_as_backed_up(axdup, root, tmp_path):
    write(root, {"a:b.txt": 1, "x.txt": 2, "X.txt": 3, "why?/4.txt": 4})
    os.link(root / "x.txt", root / "y.txt")
    with loop_disk("exfat", tmp_path / "stick") as stick:
        backup(root, stick / "mirror", apply=True)
        assert status().problems == ()
        (root / "a:b.txt").unlink()
        update_drive("photos")
        mend(axdup, ": 1 deleted.")


@pytest.mark.parametrize("updated", [False, True])
def test_changes_are_told_until_they_are_backed_up(axdup, root, mirror, updated):
    (root / "a").rename(root / "c")
    (root / "b/3.txt").unlink()
    write(root, {"b/4.txt": b"edited", "5.txt": 5, "b/Thumbs.db": 6})
    if updated:
        update_drive("photos", accept=root / "b")
    else:
        os.utime(root / "b/4.txt", (2e9, 2e9))
    mend(axdup, "2 moved, 1 edited, 1 new, 1 deleted")
    assert any("has 2 files" in x.what and "purge" in x.command for x in status().reminders)


def test_files_that_were_copied_home_or_swapped_names_are_not_edited(axdup, root, mirror):
    (root / "a/1.txt").unlink()
    backup(root, mirror, apply=True)
    undo()
    shutil.copytree(mirror / "a", root / "a", dirs_exist_ok=True)
    assert status().drives[1].backlog == Backlog(touched=2)
    write(root, {"b/4.txt": b"longer"})
    os.utime(root / "b/4.txt", (2e9, 2e9))
    mend(axdup, ": 1 edited.", "2 files were touched or put back")
    for old, new in ("3.txt", "spare"), ("4.txt", "3.txt"), ("spare", "4.txt"):
        (root / "b" / old).rename(root / "b" / new)
    mend(axdup, ": 2 moved.")


def test_it_opens_no_photo_and_waits_for_nobody(root, mirror, state):
    write(root, {"5.txt": 5})
    files = [*root.rglob("*.txt"), *mirror.rglob("*.txt")]
    for path in files:
        os.utime(path, ns=(0, path.stat().st_mtime_ns))
    with State(state).locked():
        assert not status().ok
    assert {path.stat().st_atime_ns for path in files} == {0}


def test_a_backup_that_lost_files_is_not_current(axdup, root, mirror):
    shutil.rmtree(mirror / "a")
    write(mirror, {"theirs.txt": 9})
    mend(axdup, "has lost 2 files")
    write(root, {"5.txt": 5})
    undo(backup(apply=True).name)
    mend(axdup, "mirror", " 1 ")


def test_damage_and_a_damaged_record_are_mended(axdup, root, mirror, home):
    for name in "abc":
        axdup("drives", "forget", name)
    home.decay(mirror / "a/1.txt", content(1)[:-1] + b"x")
    assert verify().damaged
    mend(axdup, "1 damaged file")
    (root / ".axdup/record.jsonl").write_text("?")
    mend(axdup, "record", "damaged")


def test_one_current_backup_is_enough_also_while_it_is_away(axdup, root, mirror, tmp_path):
    write(root, {"5.txt": 5})
    with loop_disk("ext4", tmp_path / "drawer") as drawer:
        backup(root, drawer / "second", apply=True)
    answer = status()
    assert answer.ok
    assert answer.reminders[0].command == "axdup backup photos mirror --apply"
    write(root, {"6.txt": 6})
    assert "Plug in second" in status().problems[-1].what


def test_a_great_loss_is_not_passed_on_by_pasting(root, disk):
    write(root, {f"a/{n}.txt": bytes([n]) for n in range(30)})
    backup(root, disk / "mirror", apply=True)
    shutil.rmtree(root / "a")
    assert [x.command for x in status().problems] == ["axdup backup photos mirror"]


@pytest.mark.parametrize("first", ["photos", "mirror"])
def test_a_new_computer_is_led_to_the_other_side(axdup, root, mirror, state, first):
    shutil.rmtree(state.resolve())
    add_drive(first, root if first == "photos" else mirror)
    mend(axdup, "has not seen")


def test_a_drive_needs_no_backup_if_another_disk_has_its_files(root, mirror, tmp_path):
    write(tmp_path / "old", {"x.txt": 1})
    add_drive("old", tmp_path / "old")
    assert status().ok
    write(tmp_path / "old", {"y.txt": 9})
    assert "old has no backup, and 1 file" in status().problems[0].what


def test_the_backlog_is_that_of_comparing_the_folders(tmp_path):
    """No content is there twice, and each has a size of its own."""
    paths = st.sampled_from(["1", "2", "a/1", "a/2", "a/b/1", "\udce9/1"])
    steps = st.lists(
        st.tuples(st.sampled_from(["put", "move", "delete"]), paths, paths), max_size=4
    )

    @settings(max_examples=12)
    @given(steps, steps)
    def check(before_update, after_update):
        folder = Path(tempfile.mkdtemp(dir=memory))
        archive, state, sizes = folder / "archive", folder / "state", iter(range(1, 99))
        held = {path: next(sizes) for path in ("stays", "1", "a/1", "a/2")}
        write(archive, {path: b"x" * size for path, size in held.items()}, settled=False)
        backup(archive, folder / "mirror", apply=True, state=state)
        now = dict(held)
        for some in before_update, after_update:
            for action, path, other in some:
                if action == "put" and path not in now:
                    now[path] = next(sizes)
                    write(archive, {path: b"x" * now[path]}, settled=False)
                elif action == "move" and path in now and other not in (*now, *held):
                    now[other] = now.pop(path)
                    os.renames(archive / path, archive / other)
                elif action == "delete" and now.pop(path, None):
                    (archive / path).unlink()
            if some is before_update:
                update_drive("archive", accept=archive, state=state)
        came = {path for path in now if now[path] != held.get(path)}
        moved = {path for path in came if now[path] in held.values()}
        edited = came & held.keys()
        deleted = [x for x in held if x not in now and held[x] not in now.values()]
        expected = Backlog(len(came - moved - edited), len(edited), len(moved), len(deleted))
        assert status(state=state).drives[1].backlog == expected

    with small_disk(tmp_path / "memory", "64m") as memory:
        check()


def test_verifying_is_due_half_a_year_after_the_first_backup(mirror, monkeypatch):
    assert status().reminders == ()
    later = time.time() + 181 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    (reminder,) = status().reminders
    assert reminder.what.endswith("Not verified in half a year: mirror, photos.")


def test_the_suggested_purge_is_a_plan_that_empties_the_quarantine(axdup, root, mirror):
    (root / "b/3.txt").unlink()
    backup(apply=True)
    (reminder,) = status().reminders
    command = shlex.split(reminder.command)[1:]
    assert "No undo brings" in axdup(*command)
    assert status().reminders == (reminder,)
    axdup(*command, "--apply")
    assert status().reminders == ()
