"""`axdup retire`. Most tests leave out the scan, which only says where to look for copies."""

import errno
import os
import resource
import subprocess
from pathlib import Path
from unittest.mock import patch

import pytest
from blake3 import blake3
from hypothesis import given
from hypothesis import strategies as st

import axdup as api
from axdup.catalogue.state_folder import State
from axdup.change import journal
from axdup.display import command_line
from axdup.retiring import retire, retire_operations
from axdup.retiring.retire_planner import Scanned, plan_retirement
from axdup.undoing import purge as purging
from axdup.undoing import undo as undoing
from tests.support import mounts
from tests.support.helpers import (
    ODD_NAMES,
    UNPRIVILEGED,
    content,
    edit_in_place,
    mounted,
    need,
    small_disk,
    snapshot,
    write,
)


@pytest.fixture
def state(tmp_path):
    with State(tmp_path / "state").locked() as created:
        pass
    return created


def claimed_in(roots):
    """In place of a scan. It is taken in by symlinks and second mounts, and enters snapshots."""
    paths = (Path(top, name) for root in roots for top, _, names in os.walk(root) for name in names)
    contents = {str(path): path.read_bytes() for path in paths if path.is_file()}
    return {path: Scanned(len(data), blake3(data).hexdigest()) for path, data in contents.items()}


def plan(state, root, folder="old", archive="archive"):
    folders, archives = [str(root / folder)], [str(root / archive)]
    known = claimed_in([*folders, *archives])
    return plan_retirement(folders, archives, known, journal.load_all(state.journals))


def carry_out(state, planned):
    retired = retire.as_planned(planned, "/archive", [])
    return retire.carry_out(state, planned, retired) if retired.safe else retired


def in_the_way(state, root, **places):
    retired = carry_out(state, plan(state, root, **places))
    assert not retired.applied
    return {os.path.relpath(item.path, root): item.reason for item in retired.left}


def whole(top):
    """With the folders, which a snapshot leaves out."""
    statuses = {path: os.stat(path) for path, _, _ in os.walk(top)}
    folders = {path: (s.st_mode, s.st_mtime_ns, os.listxattr(path)) for path, s in statuses.items()}
    return snapshot(top), folders


def backup(root):
    files = {"a/1.jpg": 1, "a/1.xmp": 2, "b.jpg/2.jpg": 3, "b.jpg/again.jpg": 3, "will.pdf": 4}
    litter = {".DS_Store": 5, "MISC/AUTPRINT.MRK": 6, ".Spotlight-V100/x/store.db": 7, "nil": b""}
    write(root / "old", files | litter | dict.fromkeys(ODD_NAMES, 1) | {".Trashes/5/x.jpg": 3})
    write(root / "archive", {"x.jpg": 1, "x.xmp": 2, "y/2.jpg": 3, "will": 4})
    (root / "old/empty/too").mkdir(0o700, parents=True)
    (root / "old/link").symlink_to("../archive/y")
    (root / "old/broken").symlink_to("nowhere")
    os.link(root / "old/a/1.jpg", root / "old/a/twin.jpg")
    for number, (folder, _, _) in enumerate(os.walk(root / "old")):
        os.utime(folder, (10**9 + number, 10**9 + number))


def test_the_command_refuses_then_retires_and_undo_gives_the_folder_back_whole(axdup, root):
    root /= "it's $here"
    backup(root)
    (root / "archive/will").rename(root / "will")
    before, arguments = whole(root / "old"), ["retire", root / "old", "--in", root / "archive"]
    shown = axdup(*arguments, "--apply", expect=1)
    assert "will.pdf: It has no copy" in shown
    words = ["import", root / "old", "--into", root / "archive", "--all-files", "--apply"]
    assert words_of(shown.splitlines()[-1]) == ["axdup", *map(str, words)]
    assert whole(root / "old") == before

    (root / "will").rename(root / "archive/will")
    planned = api.retire(root / "old", root / "archive", state=axdup.state)
    assert (planned.safe, planned.applied, whole(root / "old")) == (True, False, before)
    done = axdup.json(*arguments, root / "old/a", "--apply")
    assert (done["applied"], done["left"]) == (True, [])
    assert sorted(os.listdir(root)) == [".axdup-quarantine", "archive"]
    assert len(done["operations"]) == len(planned.operations)
    files = len(before[0]) + 1  # and the symlink to a folder
    assert axdup.json("history")["cleans"][0]["files"] == files
    assert f"Restored {files} files" in axdup("undo")
    assert whole(root / "old") == before
    assert (root / "old/a/1.jpg").samefile(root / "old/a/twin.jpg")
    assert sorted(os.listdir(root)) == ["archive", "old"]


def words_of(command):
    shell = [need("bash"), "-c", f"printf '%s\\0' {command}"]
    printed = subprocess.run(shell, capture_output=True, check=True).stdout
    return [os.fsdecode(word) for word in printed.split(b"\0")[:-1]]


@given(st.lists(st.binary(min_size=1).filter(lambda word: 0 not in word), max_size=20))
def test_a_shell_reads_back_the_words_of_a_command(names):
    words = [*ODD_NAMES, "$'x'", "$(true)", " *", *map(os.fsdecode, names)]
    assert command_line(words).isprintable()
    assert words_of(command_line(words)) == words


def test_purge_keeps_a_file_whose_copy_is_gone_and_undo_works_after_it(state, root):
    backup(root)
    files, folders = whole(root / "old")
    retired = carry_out(state, plan(state, root))
    (root / "archive/will").rename(root / "will")
    (kept,) = purging.purge(state=state, apply=True).skipped
    assert Path(kept.path).read_bytes() == content(4)
    assert Path(kept.path).with_name(".DS_Store").exists()
    (root / "will").rename(root / "archive/will")
    would = purging.purge(state=state, apply=False)
    assert purging.purge(state=state, apply=True) == would
    assert os.listdir(root) == ["archive"]
    undone = api.undo(retired)
    assert not undone.skipped + undone.lost
    files_now, folders_now = whole(root / "old")
    litter = {".DS_Store", "MISC/AUTPRINT.MRK", ".Spotlight-V100/x/store.db"}
    assert files_now.pop("broken")[0] == files.pop("broken")[0]
    assert files_now == {name: file for name, file in files.items() if name not in litter}
    assert folders_now == folders


def test_what_was_written_to_after_it_passed_for_litter_is_not_purged(state, root):
    write(root, {"old/download.jpg": b"", "archive/1.jpg": 1})
    with open(root / "old/download.jpg", "wb") as download:
        assert carry_out(state, plan(state, root)).applied
        download.write(b"a photo")
    assert len(purging.purge(state=state, apply=True).skipped) == 1
    undoing.undo(state=state)
    assert (root / "old/download.jpg").read_bytes() == b"a photo"


def test_a_rating_on_a_file_that_needs_no_copy_keeps_its_folder(state, root):
    write(root, {"old/Thumbs.db": 1, "old/nil": b"", "old/plain": b"", "archive/1.jpg": 3})
    rated = [f"{root}/old/Thumbs.db", f"{root}/old/nil"]
    for path in rated:
        os.setxattr(path, "user.baloo.rating", b"10")
    refused = plan(state, root)
    assert ([item.path for item in refused.obstacles], refused.unit) == (rated, [])


def test_an_undo_tells_of_litter_that_decayed_in_quarantine(state, root):
    write(root, {"old/Thumbs.db": 1, "old/.DS_Store": 2, "archive/1.jpg": 3})
    carry_out(state, plan(state, root))
    edit_in_place(next(root.rglob("Thumbs.db")))
    assert [item.path for item in undoing.undo(state=state).incomplete] == [f"{root}/old/Thumbs.db"]


def test_an_undo_overwrites_nothing_and_new_litter_does_not_hold_it_up(state, root):
    write(root, {"old/1.jpg": 1, "old/.DS_Store": 2, "old/nil": b"", "archive/1.jpg": 1})
    carry_out(state, plan(state, root))
    write(root, {"old/.DS_Store": 3, "old/nil": 4})
    assert [item.path for item in undoing.undo(state=state).skipped] == [f"{root}/old/nil"]
    found = {name: file[0] for name, file in snapshot(root / "old").items()}
    assert found == {"1.jpg": content(1), ".DS_Store": content(3), "nil": content(4)}


CHANGES = {
    "a file appears": (lambda root: write(root, {"old/a/new.jpg": 9}), "old/a"),
    "a file is edited": (lambda root: edit_in_place(root / "old/will.pdf"), "old/will.pdf"),
    "a copy is edited": (lambda root: edit_in_place(root / "archive/will"), "old/will.pdf"),
    "a copy goes": (lambda root: (root / "archive/will").unlink(), "old/will.pdf"),
    "an empty file fills": (lambda root: write(root, {"old/nil": 9}), "old/nil"),
}


@pytest.mark.parametrize("after_comparing", [False, True])
@pytest.mark.parametrize("name", CHANGES)
def test_a_change_meanwhile_leaves_the_whole_folder(state, root, name, after_comparing):
    backup(root)
    change, cause = CHANGES[name]
    planned, expected = plan(state, root), []

    def change_once(*_):
        if not expected:
            change(root)
            expected.append(snapshot(root / "old"))

    if not after_comparing:
        change_once()
    time = (root / "old").stat().st_mtime_ns
    with patch.object(retire_operations.NoteFolder, "do", change_once):  # the first step of all
        retired = carry_out(state, planned)
    assert (retired.applied, retired.name) == (False, None)
    assert [item.path for item in retired.left] == [f"{root}/{cause}"]
    assert [snapshot(root / "old")] == expected
    assert (root / "old").stat().st_mtime_ns == time
    assert (root / "old/empty/too").is_dir()
    assert sorted(os.listdir(root)) == ["archive", "old"]


def test_each_thing_in_the_way_is_named(state, root):
    write(root / "old", {f"{number}.jpg": number for number in range(1, 6)})
    write(root / "old", {"MISC/6.jpg": 6, ".Trashes/7.jpg": 7, "A.photoslibrary/5.jpg": 5})
    write(root, {"old/.axdup-quarantine/clean-1/5.jpg": 5, "old/album/5.jpg": 5})
    write(root / "archive", {".snapshots/1.jpg": 1, "4.jpg": 4, "5.jpg": 5})
    os.link(root / "old/2.jpg", root / "archive/2.jpg")
    (root / "archive/3.jpg").symlink_to(root / "old/3.jpg")
    (root / "archive/album").symlink_to(root / "old/album")
    os.mkfifo(root / "old/pipe")
    with small_disk(root / "old/usb", "1m"):
        planned = plan(state, root)
    found = [(os.path.relpath(i.path, root / "old"), i.reason) for i in planned.obstacles]
    wanted = {"3.jpg": "symlink", "album": "symlink", "pipe": "pipe", "usb": "mount point"}
    wanted |= {".Trashes/7.jpg": "trash", "A.photoslibrary": "bundle", ".axdup-quarantine": "Purge"}
    found += [(f"+{os.path.relpath(i.path, root / 'old')}", i.reason) for i in planned.missing]
    wanted |= {"+1.jpg": "snapshot", "+2.jpg": "hard link", "+3.jpg": "no copy"}
    wanted["+MISC/6.jpg"] = "no copy"
    assert sorted(name for name, _ in found) == sorted(wanted)
    assert all(wanted[name] in reason for name, reason in found)
    assert not planned.unit


def test_no_import_is_offered_for_a_folder_inside_the_archive(state, root):
    write(root, {"old/1.jpg": 1})
    planned = plan(state, root, archive="")
    assert retire.as_planned(planned, "/nas", []).import_command.endswith("/nas --apply")
    assert retire.as_planned(planned, str(root), []).import_command is None


def test_a_second_mount_of_the_folder_is_no_archive(state, root):
    write(root, {"old/1.jpg": 1, "old/same.jpg": 1})
    before = snapshot(root / "old")
    (root / "bound").mkdir()
    with (
        mounted(root / "bound", "--bind", root / "old"),
        mounts.bindfs(root / "old", root / "fuse"),
    ):
        for archive in "bound", "fuse":
            assert len(in_the_way(state, root, archive=archive)) == 2
    assert snapshot(root / "old") == before


def test_earlier_cleans_keep_their_keepers_or_find_the_archives(state, root):
    write(root, {"old/1.jpg": 1, "old/2.jpg": 2, "archive/1.jpg": 1, "archive/2.jpg": 2})
    write(root, {"other/1.jpg": 1, "other/2.jpg": 2})
    before = snapshot(root)
    for number, action in (1, "quarantine"), (2, "symlink"):
        data = content(number)
        kept = api.Member(f"{root}/old/{number}.jpg", len(data), True)
        copy = api.Member(f"{root}/other/{number}.jpg", len(data), False)
        group = api.Group("exact", blake3(data).hexdigest(), 0, (kept, copy))
        report = api.Report((str(root),), api.Stats(0, 0, 0), (group,), ())
        api.apply(api.plan(report, action=action, state=state.path))
    assert list(in_the_way(state, root)) == ["old/2.jpg"]
    undoing.undo(state=state)
    assert carry_out(state, plan(state, root)).applied
    assert len(purging.purge(state=state, apply=True).operations) == 3
    for name in "1", "3":
        undoing.undo(name, state=state)
    assert snapshot(root) == before


def test_a_folder_in_the_archive_with_more_files_than_can_be_open(state, root):
    write(root, {"1.jpg": b"photo", **{f"old/{number}.jpg": b"photo" for number in range(300)}})
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (200, limits[1]))
    try:
        assert carry_out(state, plan(state, root, archive="")).reclaimable_bytes == 1500
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert sorted(os.listdir(root)) == [".axdup-quarantine", "1.jpg"]


def test_what_cannot_be_read_or_changed_is_in_the_way(axdup, root):
    write(root / "old", {"1.jpg": 1, "locked/1.jpg": 1, "fixed/1.jpg": 1})
    write(root, {"archive/1.jpg": 1})
    for name, mode in {"1.jpg": 0, "locked": 0, "fixed": 0o555}.items():
        (root / "old" / name).chmod(mode)
    axdup.prefix = UNPRIVILEGED
    result = axdup.json("retire", root / "old", "--in", root / "archive", "--apply", expect=1)
    assert [Path(item["path"]).name for item in result["left"]] == ["1.jpg", "fixed", "locked"]
    assert (result["applied"], result.get("import_command")) == (False, None)


def test_a_folder_that_can_never_go_is_refused_at_once(state, root):
    write(root, {"old/archive/1.jpg": 1})
    (root / "link").symlink_to("old")
    write(root, {"archive/1.jpg": 1})
    with small_disk(root / "card", "1m"):
        for folder, archive, own_state, why in [
            ("old", "old/archive", state.path, "The archive"),
            ("old", "old", state.path, "The archive"),
            ("old", "archive", root / "old/state", "The state folder"),
            ("card", "archive", state.path, "mount point"),
            ("link", "archive", state.path, "symlink"),
        ]:
            with pytest.raises(api.AxdupError, match=why):
                api.retire(root / folder, root / archive, apply=True, state=own_state)


def test_a_folder_gets_its_time_back_after_a_retirement_that_stuck_halfway(state, root):
    write(root, {"old/1.jpg": 1, "old/2.jpg": 2, "archive/1.jpg": 1, "archive/2.jpg": 2})
    os.utime(root / "old", (1, 1))
    before, planned = whole(root / "old"), plan(state, root)
    failing = {"side_effect": OSError(errno.EIO, "Input/output error")}
    with (
        patch.object(retire_operations.RemoveFolder, "do", **failing),
        patch("axdup.change.restore.renamed_within_disk", **failing),
    ):
        carry_out(state, planned)
    assert not os.listdir(root / "old")
    api.undo(state=state.path)
    assert whole(root / "old") == before
