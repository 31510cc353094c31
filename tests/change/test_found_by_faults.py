"""Faults that the campaign found, each as a plain case."""

import errno
import os
from dataclasses import replace
from itertools import count

import pytest
from blake3 import blake3

from axdup.catalogue.disk_landmarks import places_now
from axdup.change import journal
from axdup.change.distinct_files import require_two_files_to_carry
from axdup.change.executor import execute
from axdup.cleaning.file_facts import DiskFacts
from axdup.cleaning.planner import Planner
from axdup.fs.aliases import Aliases
from axdup.fs.errors import Refused
from axdup.model.plan import Damage, DetailedPlan, PlannedOperation
from axdup.model.report import Group, Member, Report, Stats
from axdup.undoing.quarantines import find_clean
from axdup.undoing.undo import undo_journal
from tests.support.helpers import content, edit_in_place, snapshot, write
from tests.support.mounts import bindfs, loop_disk, sshfs


def report_of(roots, keeper, *copies):
    files = tuple(Member(str(path), 10_000, path == keeper) for path in (keeper, *copies))
    return Report(tuple(map(str, roots)), Stats(0, 0, 0), (Group("exact", "0", 0, files),), ())


def clean(report, action, tmp_path, to=None):
    return execute(
        Planner(report, action, {}, places_now(report.roots, ()), DiskFacts()).plan(),
        tmp_path / "cleans",
        to,
    )


def undo_last(tmp_path):
    journals = journal.load_all(tmp_path / "cleans")
    return undo_journal(find_clean(journals, None), journals)


def test_a_file_of_unknown_type_comes_back_with_its_sidecar(axdup, root):
    write(root, {"a/1.xyz": 1, "a/1.xmp": 2, "backup/1.xyz": 1, "backup/1.xmp": 2})
    before = snapshot(root)
    axdup("scan", root, "--all-files")
    axdup("clean", "--action", "delete", "--apply")
    assert os.listdir(root / "backup") == []
    axdup("undo")
    assert snapshot(root) == before


def test_the_target_of_a_symlink_is_not_removed_through_another_mount(root, tmp_path):
    write(root, {"1.jpg": 1, "2.jpg": 1, "3.jpg": 1})
    with bindfs(root, tmp_path / "view") as view:
        clean(report_of([root, view], view / "1.jpg", root / "2.jpg"), "symlink", tmp_path)
        result = clean(report_of([root], root / "3.jpg", root / "1.jpg"), "delete", tmp_path)
        assert "target of a symlink" in result.skipped[0].reason
        assert (root / "2.jpg").is_symlink()
        assert (root / "2.jpg").read_bytes() == content(1)


def test_no_hard_link_is_made_to_a_symlink_that_a_share_disguises(root, tmp_path):
    write(root, {"a/1.jpg": 1, "b/deep/2.jpg": 1})
    (root / "a/link.jpg").symlink_to("1.jpg")
    os.utime(root / "b/deep/2.jpg", (1, 1))
    before = snapshot(root)
    with sshfs(root, tmp_path / "view", "follow_symlinks") as view:
        report = report_of([view], view / "a/link.jpg", view / "b/deep/2.jpg")
        assert "does not show" in clean(report, "hardlink", tmp_path).skipped[0].reason
    assert snapshot(root) == before


def test_a_symlink_that_was_removed_in_disguise_gets_its_own_time_back(root, tmp_path):
    write(root, {"a/1.jpg": 1, "b/2.jpg": 1})
    os.utime(root / "a/1.jpg", (1, 1))
    os.utime(root / "b/2.jpg", (2, 2))
    before = snapshot(root)
    clean(report_of([root], root / "a/1.jpg", root / "b/2.jpg"), "symlink", tmp_path)
    with sshfs(root, tmp_path / "view", "follow_symlinks", hidden=True) as view:
        clean(report_of([view], view / "a/1.jpg", view / "b/2.jpg"), "delete", tmp_path)
        assert os.listdir(root / "b") == []
        undo_last(tmp_path)
    undo_last(tmp_path)
    assert snapshot(root) == before


def test_a_hard_link_comes_back_though_its_content_is_in_two_groups(root, tmp_path):
    write(root, dict.fromkeys(["1.jpg", "2.jpg", "3.jpg"], 1))
    os.link(root / "2.jpg", root / "link.jpg")
    groups = (
        *report_of([root], root / "2.jpg", root / "1.jpg").groups,
        *report_of([root], root / "3.jpg", root / "link.jpg").groups,
    )
    digest = blake3(content(1)).hexdigest()
    groups = tuple(replace(group, digest=digest) for group in groups)
    clean(Report((str(root),), Stats(0, 0, 0), groups, ()), "delete", tmp_path)
    assert sorted(os.listdir(root)) == ["2.jpg", "3.jpg"]
    undo_last(tmp_path)
    assert (root / "link.jpg").samefile(root / "2.jpg")


def test_an_interrupted_clean_that_moved_nothing_leaves_no_folder(root, tmp_path, monkeypatch):
    write(root, {"a/1.jpg": 1, "b/1.jpg": 1})
    take_back = journal.Journal.take_back

    def refuse(*_):
        raise PermissionError

    def die_after(log, intents):
        take_back(log, intents)
        raise SystemExit

    monkeypatch.setattr("axdup.change.removals.Quarantine.do", refuse)
    monkeypatch.setattr(journal.Journal, "take_back", die_after)
    with pytest.raises(SystemExit):
        clean(report_of([root], root / "a/1.jpg", root / "b/1.jpg"), "quarantine", tmp_path)
    assert sorted(os.listdir(root)) == ["a", "b"]


def test_a_share_that_remembers_a_quarantined_file_does_not_stop_an_undo(root, tmp_path):
    write(root, {"a/1.jpg": 1, "b/1.jpg": 1})
    before = snapshot(root)
    with sshfs(root, tmp_path / "view") as view:
        result = clean(
            report_of([view], view / "a/1.jpg", view / "b/1.jpg"), "quarantine", tmp_path
        )
        (stored,) = (operation.to for operation in result.done)
        os.stat(stored)
        os.rename(stored.replace(str(view), str(root)), root / "b/1.jpg")
        assert undo_last(tmp_path).skipped == ()
    assert snapshot(root) == before


@pytest.mark.parametrize(("action", "left"), [("delete", []), ("symlink", ["1.jpg"])])
def test_a_share_that_hears_late_of_a_close_keeps_no_deleted_file(
    root, tmp_path, monkeypatch, action, left
):
    write(root, {"a/1.jpg": 1, "b/1.jpg": 1})
    close, statvfs, unlink, unheard = os.close, os.statvfs, os.unlink, set()

    def close_unheard(descriptor):
        unheard.add(os.fstat(descriptor).st_ino)
        close(descriptor)

    def hear(path):
        unheard.clear()
        return statvfs(path)

    def unlink_or_hide(path):
        if os.lstat(path).st_ino in unheard:
            os.rename(path, root / "b/.fuse_hidden01")
        else:
            unlink(path)

    with bindfs(root, tmp_path / "view") as view, monkeypatch.context() as share:
        share.setattr(os, "close", close_unheard)
        share.setattr(os, "statvfs", hear)
        share.setattr(os, "unlink", unlink_or_hide)
        clean(report_of([view], view / "a/1.jpg", view / "b/1.jpg"), action, tmp_path)
    assert os.listdir(root / "b") == left


def test_a_hard_link_that_came_back_as_a_copy_gets_its_own_time_again(root, tmp_path):
    write(root, {"1.jpg": 1, "2.jpg": 1, "3.jpg": 1})
    os.utime(root / "2.jpg", (1, 1))
    before = snapshot(root)
    with bindfs(root, tmp_path / "view") as view:
        clean(report_of([root], root / "1.jpg", root / "2.jpg"), "hardlink", tmp_path)
        clean(report_of([root, view], root / "3.jpg", view / "2.jpg"), "delete", tmp_path)
        for _ in range(2):
            undo_last(tmp_path)
    assert snapshot(root) == before


def test_nothing_is_carried_from_the_keeper_itself_under_another_spelling(tmp_path):
    with loop_disk("exfat", tmp_path / "card") as card, Aliases() as aliases:
        write(card, {"Photos/1.jpg": 1, "Other/1.jpg": 1})
        keeper = f"{card}/Photos/1.jpg"
        require_two_files_to_carry(f"{card}/Other/1.jpg", keeper, aliases)
        with pytest.raises(Refused, match="same file"):
            require_two_files_to_carry(f"{card}/photos/1.jpg", keeper, aliases)


def test_the_undo_of_a_repair_keeps_the_right_bytes_if_the_damaged_ones_decayed(root, tmp_path):
    write(root, {"a/1.jpg": 2, "backup/1.jpg": 1})
    path, good = f"{root}/a/1.jpg", f"{root}/backup/1.jpg"
    digests = (blake3(content(seed)).hexdigest() for seed in (1, 2))
    damage = Damage(*digests, os.stat(path).st_mtime_ns, ())
    planned = PlannedOperation(journal.REPAIR, path, good, 10_000, str(root))
    unit = [planned._replace(sources=(good,), damage=damage)]
    execute(DetailedPlan(journal.REPAIR, [unit]), tmp_path / "cleans")
    edit_in_place(next((root / ".axdup-quarantine").rglob("1.jpg")))
    (kept,) = undo_last(tmp_path).kept
    assert "changed in quarantine" in kept.reason
    assert (root / "a/1.jpg").read_bytes() == content(1)


def test_a_hard_link_leaves_the_quarantine_without_being_read_again(root, tmp_path, monkeypatch):
    write(root, {"1.jpg": 1, "2.jpg": 1})
    os.link(root / "2.jpg", root / "3.jpg")
    before = snapshot(root)
    clean(report_of([root], *sorted(root.iterdir())), "quarantine", tmp_path)
    reads, preadv = count(1), os.preadv

    def fail_once(*arguments):
        if next(reads) == 2:
            raise OSError(errno.EIO, "Input/output error")
        return preadv(*arguments)

    monkeypatch.setattr(os, "preadv", fail_once)
    undo_last(tmp_path)
    assert snapshot(root) == before


def test_a_name_that_a_stale_mount_cannot_read_at_first_comes_back(root, tmp_path, monkeypatch):
    write(root, {"1.jpg": 1, "2.jpg": 1})
    before = snapshot(root)
    clean(report_of([root], root / "1.jpg", root / "2.jpg"), "symlink", tmp_path)
    looks, lstat = count(1), os.lstat

    def stale_once(path, **options):
        if str(path) == f"{root}/2.jpg" and next(looks) == 1:
            raise OSError(errno.EIO, "Input/output error")
        return lstat(path, **options)

    monkeypatch.setattr(os, "lstat", stale_once)
    assert not undo_last(tmp_path).skipped
    assert snapshot(root) == before
