"""`clean`, `undo` and `purge`, as commands."""

import json
import os
import re
import shutil
import subprocess

import pytest

from tests.support.helpers import (
    ODD_NAMES,
    UNPRIVILEGED,
    ax_run,
    content,
    edit_in_place,
    mounted,
    need,
    small_disk,
    snapshot,
    wait_for,
    write,
)

PAIR = {"a/1.jpg": 1, "backup/1.jpg": 1}


def scanned(axdup, root, files, *options):
    write(root, files)
    axdup("scan", root, *options)
    return snapshot(root)


def names(root):
    return sorted(name for name in snapshot(root) if ".axdup-quarantine" not in name)


@pytest.mark.parametrize("action", ["quarantine", "trash", "delete", "hardlink", "symlink"])
def test_each_action_is_planned_applied_and_undone(axdup, root, tmp_path, action):
    axdup.environment = {"HOME": str(tmp_path), "XDG_DATA_HOME": str(tmp_path / "data")}
    longest = "x" * (240 if action == "trash" else 251) + ".jpg"  # the trash adds a suffix
    copies = [f"backup/{name}" for name in (*ODD_NAMES, longest, "b ")]
    write(root, {"a.jpg": 1, "backup/b": 2, **dict.fromkeys(copies, 1)})
    os.utime(root / copies[0], (5, 7))
    os.setxattr(root / copies[0], "user.xdg.origin.url", b"5")
    os.link(root / copies[1], root / "backup/twin.jpg")
    before = scanned(axdup, root, {}, "--all-files")

    assert re.search("11 files.*, freeing 97.7 KiB", axdup("clean", "--action", action))
    assert snapshot(root) == before
    axdup("clean", "--action", action, "--apply")
    if "link" in action:
        assert all((root / name).samefile(root / "a.jpg") for name in copies)
    else:
        assert names(root) == ["a.jpg", "backup/b"]
    assert len(list(tmp_path.glob("data/Trash/files/*"))) == (11 if action == "trash" else 0)
    assert "Nothing to clean" in axdup("clean", "--action", action, "--apply")

    assert "Restored 11 files" in axdup("undo")
    assert snapshot(root) == before
    assert sorted(os.listdir(root)) == ["a.jpg", "backup"]
    assert os.getxattr(root / copies[0], "user.xdg.origin.url") == b"5"
    assert (root / copies[1]).samefile(root / "backup/twin.jpg")
    assert "no clean to undo" in axdup.refuses("undo")


def link_to_the_copy(path):
    path.unlink()
    path.symlink_to(path.parent.parent / "backup/1.jpg")


def folder_to_the_copy(path):
    shutil.rmtree(path.parent)
    path.parent.symlink_to("backup")


@pytest.mark.parametrize(
    ("name", "change", "code"),
    [
        ("a/1.jpg", edit_in_place, 3),
        ("backup/1.jpg", edit_in_place, 3),
        ("a/1.jpg", os.unlink, 3),
        ("a/1.jpg", link_to_the_copy, 3),
        ("a/1.jpg", folder_to_the_copy, 0),
    ],
)
def test_a_change_after_the_scan_stops_the_removal(axdup, root, name, change, code):
    scanned(axdup, root, PAIR)
    change(root / name)
    before = snapshot(root)
    axdup("clean", "--action", "delete", "--apply", expect=code)
    assert snapshot(root) == before


def test_reports_from_ax_run_and_edited_ones(axdup, project, root, tmp_path):
    write(root, PAIR)
    report = ax_run(project, root).report
    assert "1 file" in axdup("clean", "--report", project.path / "results/duplicates.json")
    path = tmp_path / "report.json"
    for text in "", "[]", json.dumps(report)[:-9], json.dumps({**report, "version": 2}):
        path.write_text(text)
        assert "report.json" in axdup.refuses("clean", "--report", path, "--apply")
    path.write_text(json.dumps(report).replace('"exact"', '"Exact"'))
    assert "'Exact' is no kind" in axdup.refuses("clean", "--report", path, "--apply")
    report["groups"][0]["files"][0]["keep"] = False
    path.write_text(json.dumps(report), encoding="utf-16")
    assert "keeps no file" in axdup("clean", "--report", path, "--apply", expect=3)
    assert names(root) == sorted(PAIR)


def test_opposite_reports_at_once_on_two_states_leave_a_copy(axdup, root, tmp_path):
    write(root, {f"{side}/{n}.jpg": content(n, 100) for side in "ab" for n in range(1500)})
    for side in "ab":
        axdup("scan", root, "--keep", root / side, "--format", "json", "-o", tmp_path / side)
    options = ["--action", "delete", "--apply"]
    cleans = [
        axdup.start("clean", *options, "--report", tmp_path / s, "--state", tmp_path / f"{s}.state")
        for s in "ab"
    ]
    assert all(b"Traceback" not in clean.communicate()[1] for clean in cleans)
    assert len({name[2:] for name in names(root)}) == 1500


def test_links_that_cannot_be_made_leave_both_files(axdup, root):
    with small_disk(root / "other", "1m"):
        write(root, {"a.jpg": 1, "other/a.jpg": 1, "private.jpg": 1, "shut/a.jpg": 1})
        (root / "private.jpg").chmod(0o600)
        (root / "shut").chmod(0o555)
        before = scanned(axdup, root, {}, "--keep", f"{root}/a.jp?")
        axdup.prefix = UNPRIVILEGED
        shown = axdup("clean", "--action", "hardlink", "--apply", expect=3)
        assert snapshot(root) == before
    for reason in "another file system", "owner or mode differs", "Permission denied":
        assert reason in shown


@pytest.mark.parametrize(
    ("files", "left"),
    [
        ({"a/1.CR2": 1, "b/1.CR2": 1, "b/1.xmp": 2}, ["b/1.CR2", "b/1.xmp"]),
        ({"a/1.HEIC": 1, "b/1.HEIC": 1, "b/1.MOV": 2}, ["b/1.HEIC", "b/1.MOV"]),
        ({"a/1.CR2": 1, "a/1.xmp": 2, "b/2.CR2": 1, "b/2.CR2.xmp": 2}, ["a/1.CR2", "a/1.xmp"]),
        ({"a/1.CR2": 1, "a/1.xmp": 2, "b/1.CR2": 1, "b/1.xmp": 3}, None),
        ({"1.jpg": 1, "1.xmp": 3, "2.jpg": 2, "2.xmp": 3}, None),
        ({"x.photoslibrary/1.jpg": 1, "y.lrdata/1.jpg": 1, "z.app/1.jpg": 1, "1.jpg": 1}, None),
        ({"p/.git/1.jpg": 1, "q/.git/1.jpg": 1}, None),
    ],
)
def test_companions_move_as_one_and_bundles_stay(axdup, root, files, left):
    scanned(axdup, root, files, *(["--all-files"] if "2.xmp" in files else []))
    axdup("clean", "--apply")
    assert names(root) == (left or sorted(files))


def test_a_hard_linked_photo_keeps_its_companions(axdup, root):
    write(root, {"a/1.CR2": 1, "a/1.jpg": 2, "b/1.CR2": 1})
    os.link(root / "a/1.jpg", root / "b/1.jpg")
    before = scanned(axdup, root, {})
    axdup("clean", "--apply")
    assert snapshot(root) == before


def test_undo_puts_no_sidecar_beside_another_photo(axdup, root):
    scanned(axdup, root, {"a/1.CR2": 1, "a/1.xmp": 2, "backup/1.CR2": 1, "backup/1.xmp": 2})
    axdup("clean", "--apply")
    write(root, {"backup/1.CR2": 3})
    axdup("undo", expect=3)
    assert not (root / "backup/1.xmp").exists()


def test_a_hardlink_is_undone_after_a_later_clean_was(axdup, root):
    before = scanned(axdup, root, PAIR)
    axdup("clean", "--action", "hardlink", "--apply")
    scanned(axdup, root, {"best/1.jpg": 1}, "--keep", "*/best/*")
    axdup("clean", "--action", "delete", "--apply")
    axdup("undo")
    axdup("undo")
    assert snapshot(root).items() >= before.items()


def test_the_most_specific_root_decides_what_is_a_reference(axdup, root, tmp_path):
    write(root, {"out.jpg": 1, "ref/inbox/1.jpg": 1, "ref/1.jpg": 1, "ref/backup/1.jpg": 1})
    report = axdup.json("scan", root, root / "ref/inbox", "--reference", root / "ref")
    report["groups"][0]["files"][1]["keep"] = False
    (tmp_path / "edited").write_text(json.dumps(report))
    assert "reference" in axdup.refuses("clean", "--quarantine", root / "ref")
    axdup("clean", "--apply", "--report", tmp_path / "edited")
    assert names(root) == ["ref/1.jpg", "ref/backup/1.jpg"]


def test_undo_overwrites_nothing_and_takes_a_name(axdup, root):
    before = scanned(axdup, root, PAIR)
    axdup("clean", "--apply")
    scanned(axdup, root, {"backup/1.jpg": 2, "best/1.jpg": 1}, "--keep", "*/best/*")
    axdup("clean", "--action", "delete", "--apply")
    axdup("purge", "--apply")  # the first keeper is gone, but its own keeper is known
    assert [clean["status"] for clean in axdup.json("history")["cleans"]] == ["purged", "finished"]
    assert "Another file has this name" in axdup("undo", "clean-1", expect=3)
    assert (root / "backup/1.jpg").read_bytes() == content(2)
    (root / "backup/1.jpg").unlink()
    axdup("undo", "clean-1")
    axdup("undo")
    assert snapshot(root).items() >= before.items()


def test_the_target_of_a_symlink_is_not_cleaned_away_later(axdup, root):
    scanned(axdup, root, PAIR)
    axdup("clean", "--action", "symlink", "--apply")
    (root / "backup").rename(root / "moved")
    scanned(axdup, root, {"best/1.jpg": 1}, "--keep", "*/best/*")
    assert "target of a symlink" in axdup("clean", "--apply")
    assert (root / "moved/1.jpg").read_bytes() == content(1)


def test_purge_keeps_what_has_lost_its_keeper(axdup, root, tmp_path):
    before = scanned(axdup, root, PAIR | {"a/2.jpg": 2, "backup/2.jpg": 2})
    with small_disk(tmp_path / "elsewhere", "1m") as disk:
        axdup("clean", "--apply", "--quarantine", disk)
        edit_in_place(root / "a/1.jpg")
        assert "Would delete 1 file" in axdup("purge", expect=3)
        assert len(snapshot(disk)) == 2
        axdup("purge", "--apply", expect=3)
        assert [os.path.basename(name) for name in snapshot(disk)] == ["1.jpg"]
        axdup("undo")
        assert os.listdir(disk) == []
    assert [snapshot(root)[n] == before[n] for n in sorted(before)] == [False, True, True, True]


def test_a_full_quarantine_disk_leaves_the_file(axdup, root, tmp_path):
    before = scanned(axdup, root, dict.fromkeys(PAIR, content(1, 300_000)))
    with small_disk(tmp_path / "disk", "100k") as disk:
        assert "No space left" in axdup("clean", "--apply", "--quarantine", disk, expect=3)
        assert (snapshot(root), os.listdir(disk)) == (before, [])


def test_reflink_shares_blocks_on_xfs_and_says_where_it_cannot(axdup, root, tmp_path):
    files = dict.fromkeys(PAIR, content(1, 20_000_001))
    with small_disk(tmp_path / "plain", "50m") as disk:
        before = scanned(axdup, disk, files)
        assert "not supported" in axdup("clean", "--action", "reflink", "--apply", expect=3)
        assert snapshot(disk) == before
    with (tmp_path / "image").open("wb") as image:
        image.truncate(320 * 2**20)
    subprocess.run([need("mkfs.xfs"), "-q", "-m", "reflink=1", image.name], check=True)
    with mounted(root, "-o", "loop", image.name):
        before = scanned(axdup, root, files)
        os.sync()
        free = shutil.disk_usage(root).free
        axdup("clean", "--action", "reflink", "--apply")
        assert shutil.disk_usage(root).free > free + 19_000_000
        axdup("undo")
        assert snapshot(root) == before


@pytest.mark.parametrize("action", ["quarantine", "delete", "hardlink", "symlink"])
def test_sigkill_during_a_clean_loses_nothing_and_undo_works(axdup, root, action):
    files = {f"{side}/{n}.jpg": content(n, 100 + n) for side in ("a", "backup") for n in range(900)}
    before = scanned(axdup, root, files)
    first = root / "backup/899.jpg"
    with first.open("rb") as held:  # so that no new file gets its inode number
        inode = os.fstat(held.fileno()).st_ino
        clean = axdup.start("clean", "--action", action, "--apply")
        wait_for(lambda: inode not in [entry.inode() for entry in os.scandir(first.parent)])
    clean.kill()
    clean.communicate()
    assert {v[0] for v in snapshot(root).values()} >= {v[0] for v in before.values()}
    if "link" in action:
        assert all((root / name).read_bytes() == data for name, data in files.items())
    axdup("undo")
    assert snapshot(root) == before
