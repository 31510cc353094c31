"""One file under two paths is never its own duplicate, keeper or backup."""

import fcntl
import json
import os
import shutil

import pytest

from tests.support import standins
from tests.support.helpers import content, snapshot, wait_for, write
from tests.support.mounts import bindfs, loop_disk, sshfs

ACTIONS = ("quarantine", "trash", "delete", "hardlink", "symlink", "reflink")
SECOND_MOUNTS = {
    "bindfs": bindfs,
    "bindfs, renamed": lambda *where: bindfs(*where, "-o", "fsname=photos", "--ctime-from-mtime"),
    "sshfs": sshfs,
    "sshfs, options": lambda *where: sshfs(
        *where, "kernel_cache", "attr_timeout=600", "entry_timeout=600"
    ),
    "sshfs, hidden": lambda *where: sshfs(*where, "disable_hardlink", "dir_cache=no", hidden=True),
}


def report_of(path, root, *pairs):
    """As an earlier release would have written it, or a person."""
    groups = [
        {
            "kind": "exact",
            "digest": str(number),
            "reclaimable_bytes": 10_000,
            "files": [{"path": str(p), "size": 10_000, "keep": p == pair[0]} for p in pair],
        }
        for number, pair in enumerate(pairs)
    ]
    stats = {"files": 2, "bytes": 0, "reclaimable_bytes": 0}
    fields = {"roots": [str(root)], "stats": stats, "groups": groups, "skipped": []}
    path.write_text(json.dumps({"format": "axdup-report", "version": 1, **fields}))
    return path


def survives_every_action(axdup, report, folder):
    axdup.environment["HOME"] = str(report.parent)
    before = snapshot(folder)
    for action in ACTIONS:
        axdup("clean", "--report", report, "--action", action, "--apply", expect={0, 3})
        assert snapshot(folder) == before, action


@pytest.mark.parametrize("kind", SECOND_MOUNTS)
def test_a_second_mount_is_no_duplicate_no_keeper_and_no_backup(axdup, root, tmp_path, kind):
    write(root, {"1.jpg": 1, "2.jpg": 2})
    with SECOND_MOUNTS[kind](root, tmp_path / "view") as view:
        report = axdup.json("scan", root, view)
        assert (report["groups"], report["stats"]["files"]) == ([], 2)
        for source, archive in (root, view), (view, root):
            assert not axdup.json("missing", source, "--in", archive, expect=1)["safe"]
        pairs = (view / "1.jpg", root / "1.jpg"), (root / "2.jpg", view / "2.jpg")
        survives_every_action(axdup, report_of(tmp_path / "report", tmp_path, *pairs), root)


@pytest.mark.parametrize("kind", ["bindfs", "sshfs", "sshfs, hidden"])
def test_a_true_copy_behind_a_mount_is_a_backup_and_a_keeper(axdup, root, tmp_path, kind):
    write(root, {"1.jpg": 1, "2.jpg": 2})
    before = snapshot(root)
    shutil.copytree(root, tmp_path / "backup")
    with SECOND_MOUNTS[kind](tmp_path / "backup", tmp_path / "view") as view:
        assert axdup.json("missing", root, "--in", view)["safe"]
        axdup("scan", root, view, "--keep", root)
        axdup("clean", "--action", "delete", "--apply")
        wait_for(lambda: not os.listdir(tmp_path / "backup"))  # FUSE closes files late
        axdup("undo")
    assert [value[0] for value in snapshot(tmp_path / "backup").values()] == [
        value[0] for value in before.values()
    ]


def test_where_two_shares_cannot_be_told_apart_only_the_clean_can_know(axdup, root, tmp_path):
    write(root, {"1.jpg": 1})
    with (
        sshfs(root, tmp_path / "a", hidden=True) as one,
        sshfs(root, tmp_path / "b", hidden=True) as other,
    ):
        result = axdup.json("missing", one, "--in", other, expect=1)
        assert not result["safe"]
        assert "cannot tell" in result["verdict"]
        report = report_of(tmp_path / "report", tmp_path, (one / "1.jpg", other / "1.jpg"))
        survives_every_action(axdup, report, root)
        assert "same file" in axdup("clean", "--report", report, "--apply", expect=3)


@pytest.mark.parametrize("hidden", [False, True])
def test_a_symlink_that_the_server_follows_is_no_keeper(axdup, root, tmp_path, hidden):
    write(root, {"a/1.jpg": 1, "a/2.jpg": 2})
    (root / "b").mkdir()
    (root / "b/best.jpg").symlink_to("../a/1.jpg")
    (root / "c").symlink_to("a")
    with sshfs(root, tmp_path / "view", "follow_symlinks", hidden=hidden) as view:
        for archive in "b", "c":
            result = axdup.json("missing", view / "a", "--in", view / archive, expect=1)
            assert len(result["missing"]) == 2
        pairs = (view / "b/best.jpg", view / "a/1.jpg"), (view / "c/2.jpg", view / "a/2.jpg")
        survives_every_action(axdup, report_of(tmp_path / "report", view, *pairs), root)


def test_two_spellings_on_exfat_are_one_file(axdup, tmp_path):
    with loop_disk("exfat", tmp_path / "card") as card:
        write(card, {"Photos/1.jpg": 1, "Photos/a.jpg": 2})
        assert axdup.json("scan", card, "--reference", card / "photos")["groups"] == []
        result = axdup.json("missing", card / "Photos", "--in", card / "photos", expect=1)
        assert len(result["missing"]) == 2
        pairs = (
            (card / "photos/1.jpg", card / "Photos/1.jpg"),
            (card / "Photos/A.JPG", card / "Photos/a.jpg"),
        )
        survives_every_action(axdup, report_of(tmp_path / "report", card, *pairs), card)


@pytest.mark.parametrize("kind", ["exfat", "xfs", "btrfs"])
def test_true_copies_are_cleaned_and_restored_on(axdup, tmp_path, kind):
    with loop_disk(kind, tmp_path / "disk") as disk:
        write(disk, {"a/1.jpg": 1, "a/1 (1).jpg": 1, "b/1.jpg": 1})
        before = snapshot(disk)
        axdup("scan", disk)
        for action in "quarantine", "delete":
            assert "2 files" in axdup("clean", "--action", action, "--apply")
            axdup("undo")
            assert snapshot(disk) == before


@pytest.mark.parametrize("hidden", [False, True])
def test_files_alike_but_for_their_bytes_on_two_shares_are_two_contents(axdup, tmp_path, hidden):
    for number, side in enumerate("ab"):
        write(tmp_path / side, {"1.jpg": number})
        os.utime(tmp_path / side / "1.jpg", (1e9, 1e9))
    with (
        sshfs(tmp_path / "a", tmp_path / "one", hidden=hidden) as one,
        sshfs(tmp_path / "b", tmp_path / "other", hidden=hidden) as other,
    ):
        assert (one / "1.jpg").stat().st_ino == (other / "1.jpg").stat().st_ino
        axdup("scan", one, "--full")
        report = axdup.json("scan", one, other, "--full")
        assert (report["groups"], report["stats"]["files"]) == ([], 2)
        axdup("missing", one, "--in", other, expect=1)


@pytest.mark.parametrize("kind", ["ext4", "xfs", "btrfs"])
def test_a_digest_survives_a_remount_elsewhere_and_a_moved_folder(axdup, tmp_path, kind):
    image = tmp_path / "image"
    with loop_disk(kind, tmp_path / "here", image) as disk:
        write(disk, {"a/1.jpg": 1, "b/1.jpg": 1})
        assert axdup.json("scan", disk, "--full")["run"]["files_hashed"] == 2
    # Another disk takes its device number.
    with loop_disk("ext4", tmp_path / "other"), loop_disk(kind, tmp_path / "there", image) as disk:
        (disk / "b").rename(disk / "c")
        assert axdup.json("scan", disk, "--full")["run"]["bytes_read"] == 0


def test_two_cards_at_one_mount_point_do_not_share_digests(axdup, tmp_path):
    for number, seeds in enumerate([(1, 1), (1, 2)]):
        with loop_disk("exfat", tmp_path / "card", tmp_path / f"image{number}") as card:
            write(card, dict(zip(("1.jpg", "2.jpg"), seeds, strict=True)))
            for path in card.iterdir():
                os.utime(path, (1e9, 1e9))
            report = axdup.json("scan", card, "--full", "--ignore-inodes")
            assert len(report["groups"]) == 1 - number


@pytest.mark.parametrize("share", ["NFS", "SMB"])
def test_a_clean_respects_the_lock_of_another_on(axdup, root, share):
    write(root, {"a/1.jpg": 1, "b/1.jpg": 1})
    axdup("scan", root)
    standins.stand_in(axdup, getattr(standins, share))
    arguments = "clean", "--action", "delete", "--apply"
    for name, mode in ("a/1.jpg", fcntl.LOCK_EX), ("b/1.jpg", fcntl.LOCK_SH):
        with (root / name).open("rb") as held:  # as a clean with the opposite keeper holds them
            fcntl.flock(held, mode)
            assert "locked by another program" in axdup(*arguments, expect=3)
    assert "Deleted 1 file" in axdup(*arguments)


def test_a_lock_that_fails_is_not_taken_as_held(axdup, root):
    write(root, {"a/1.jpg": 1, "b/1.jpg": 1})
    axdup("scan", root)
    standins.stand_in(axdup, standins.NFS_WITHOUT_LOCKS)
    assert "cannot be locked" in axdup("clean", "--action", "delete", "--apply", expect=3)
    assert len(snapshot(root)) == 2


def test_opposite_cleans_at_once_on_nfs_leave_a_copy(axdup, root, tmp_path):
    write(root, {f"{side}/{n}.jpg": n for side in "ab" for n in range(400)})
    standins.stand_in(axdup, standins.NFS)
    cleans = []
    for keepers, copies in "ab", "ba":
        pairs = [(root / f"{keepers}/{n}.jpg", root / f"{copies}/{n}.jpg") for n in range(400)]
        report = report_of(tmp_path / keepers, root, *pairs)
        state = tmp_path / f"{keepers}.state"
        cleans.append(
            ["clean", "--action", "delete", "--apply", "--report", report, "--state", state]
        )
    for process in [axdup.start(*arguments) for arguments in cleans]:
        assert b"Traceback" not in process.communicate()[1]
    left = snapshot(root)
    assert {value[0] for value in left.values()} == {content(n) for n in range(400)}
    assert len(left) < 800


def test_on_smb_another_disk_takes_the_quarantine_and_no_link_goes_missing(axdup, root, tmp_path):
    write(root, {"a/1.jpg": 1, "b/1.jpg": 1})
    os.link(root / "b/1.jpg", root / "b/twin.jpg")
    before = snapshot(root)
    axdup("scan", root)
    standins.stand_in(axdup, standins.SMB)
    with loop_disk("ext4", tmp_path / "disk") as disk:
        for options in ("--quarantine", disk), ("--action", "hardlink"), ("--action", "symlink"):
            assert "2 files" in axdup("clean", *options, "--apply")
            axdup("undo")
            assert snapshot(root) == before


@pytest.mark.parametrize("value", ["", "relative"])
def test_an_unusable_data_home_means_the_home_trash(axdup, root, tmp_path, value):
    write(root, {"a/1.jpg": 1, "b/1.jpg": 1})
    axdup("scan", root)
    axdup.environment = {"HOME": str(tmp_path), "XDG_DATA_HOME": value}
    axdup("clean", "--action", "trash", "--apply", cwd=root)
    assert os.listdir(tmp_path / ".local/share/Trash/files") == ["1.jpg"]
    assert sorted(os.listdir(root)) == ["a", "b"]
