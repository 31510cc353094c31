"""Nothing is called safe from memory. Bytes decay here beneath a mounted file system."""

import os
import re
import shutil
import subprocess
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import axdup as api
from axdup.fs.volumes import disk_of, lasting_disk_of
from axdup.importing import import_files
from tests.support.disk_images import overwrite
from tests.support.helpers import content, edit_in_place, mounted, need, settle, write
from tests.support.keepers import photo, saved, xmp
from tests.support.mounts import loop_disk, sshfs
from tests.support.reviewing import jpeg, reviewing

PHOTO = content("photo", 20_000)


@pytest.fixture(autouse=True)
def state(tmp_path, monkeypatch):
    monkeypatch.setenv("AXDUP_STATE", str(tmp_path / "state"))


@pytest.fixture
def disk(tmp_path):
    def decay(path):
        """The page cache keeps the good bytes, and the file keeps all its times."""
        with path.open("rb") as file:
            os.fsync(file.fileno())
            good = file.read()
        overwrite(tmp_path / "disk.ext4", good[-600:-300], b"rotten")
        assert path.read_bytes() == good

    with loop_disk("ext4", tmp_path / "disk") as top:
        (top / "archive").mkdir()
        yield SimpleNamespace(archive=top / "archive", top=top, decay=decay)


def imported(card, disk, data=PHOTO):
    write(card, {"1.jpg": data})
    (copy,) = api.import_files(card, disk.archive, apply=True).operations
    settle()
    assert api.missing(card, disk.archive).safe
    return Path(copy.to)


def calls_it_safe(command, card, archive):
    if command == "folders":
        found = api.folders(card, references=archive).folders
        return any(folder.relation != "overlap" for folder in found)
    ask = {"missing": api.missing, "import": api.import_files, "retire": api.retire}[command]
    return bool(ask(card, archive).safe)


@pytest.mark.parametrize("command", ["missing", "import", "retire", "folders"])
def test_a_decayed_copy_is_found_recorded_and_made_good_by_an_import(command, root, disk):
    copy = imported(root, disk)
    assert calls_it_safe(command, root, disk.archive)
    disk.decay(copy)
    assert not api.missing(root, disk.archive, quick=True).missing
    assert not calls_it_safe(command, root, disk.archive)
    (known,) = api.missing(root, disk.archive, quick=True).missing
    assert known.reason == "Its only copy is damaged"
    done = api.import_files(root, disk.archive, apply=True)
    assert done.safe and [Path(x.to).read_bytes() for x in done.operations] == [PHOTO]
    assert b"rotten" in copy.read_bytes()
    assert calls_it_safe(command, root, disk.archive)


def test_a_good_copy_comes_once_and_no_scan_keeps_the_damaged_one_in_its_place(root, disk):
    copy = imported(root, disk)
    disk.decay(copy)
    assert api.import_files(root, disk.archive, apply=True).operations
    again = api.import_files(root, disk.archive, apply=True)
    assert (again.safe, again.operations, again.possibly_corrupt) == (True, (), (str(copy),))
    report = api.scan(disk.archive)
    assert (report.groups, [item.path for item in report.skipped]) == ((), [str(copy)])


def test_the_next_copy_is_tried_and_verify_knows_of_the_bad_one(root, disk):
    write(root, {"1.jpg": PHOTO})
    write(disk.archive, {"a.jpg": PHOTO})
    api.add_drive("d", disk.archive)
    disk.decay(disk.archive / "a.jpg")
    write(disk.archive, {"b.jpg": PHOTO})
    report = api.missing(root, disk.archive)
    assert (report.safe, report.possibly_corrupt) == (True, (f"{disk.archive}/a.jpg",))
    disk.archive.rename(disk.top / "away")
    assert api.missing(root, "d").missing[0].reason == "Its only copy is damaged"


def test_a_fresh_copy_that_the_disk_stored_wrongly_is_no_backup(root, disk):
    write(root, {"1.jpg": PHOTO})
    shutil.copy(root / "1.jpg", disk.archive)
    disk.decay(disk.archive / "1.jpg")
    assert len(api.missing(root, disk.archive).missing) == 1


def test_a_source_is_taken_as_its_disk_has_it(root, disk):
    write(root, {"1.jpg": PHOTO})
    write(disk.top, {"card/1.jpg": PHOTO, "zipped/2.jpg": 2})
    write(root, {"2.jpg": 2})
    pack = Path(shutil.make_archive(disk.top / "card", "tar", disk.top / "zipped"))
    shutil.rmtree(disk.top / "zipped")
    sources = [disk.top / "card", pack]
    assert api.missing(sources, root).safe
    disk.decay(disk.top / "card/1.jpg")
    with pack.open("rb") as file:
        os.fsync(file.fileno())
        file.read()
    for _ in range((disk.top.parent / "disk.ext4").read_bytes().count(content(2)[:300])):
        overwrite(disk.top.parent / "disk.ext4", content(2)[:300], b"rotten")
    assert len(api.missing(sources, root).missing) == 2


def test_the_copy_of_a_zips_member_is_read_too(root, disk, tmp_path):
    copy = imported(root, disk)
    with zipfile.ZipFile(tmp_path / "card.zip", "w") as pack:
        pack.writestr("1.jpg", PHOTO)
    assert api.missing(tmp_path / "card.zip", disk.archive).safe
    disk.decay(copy)
    done = api.import_files(tmp_path / "card.zip", disk.archive, apply=True)
    assert (done.safe, len(done.operations), done.possibly_corrupt) == (True, 1, (str(copy),))


def test_a_version_is_read_too(root, disk):
    write(root, {"1.jpg": saved(photo(1), quality=90)})
    write(disk.archive, {"rated.jpg": saved(photo(1), quality=90, xmp=xmp(rating=4))})
    assert api.missing(root, disk.archive, similar=True).safe
    disk.decay(disk.archive / "rated.jpg")
    assert len(api.import_files(root, disk.archive, similar=True).operations) == 1


def rewrite(path, data):
    before = path.stat()
    with path.open("r+b") as file:
        file.write(data)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_a_new_photo_with_the_last_ones_name_size_and_time_is_imported(root, tmp_path):
    with loop_disk("exfat", tmp_path / "card") as card:
        write(card, {"DCIM/1.jpg": 1})
        os.utime(card / "DCIM/1.jpg", (10**9, 10**9))
        assert api.import_files(card, root, apply=True, ignore_inodes=True).safe
        assert api.missing(card, root, ignore_inodes=True).safe
        rewrite(card / "DCIM/1.jpg", content(2))
        assert not api.missing(card, root, quick=True, ignore_inodes=True).missing
        done = api.import_files(card, root, apply=True, ignore_inodes=True)
    assert done.safe and [Path(x.to).read_bytes() for x in done.operations] == [content(2)]


def test_an_edit_that_kept_its_size_and_time_is_seen_and_is_no_damage(root, tmp_path):
    rated = [saved(photo(1), xmp=xmp(rating=rating)) for rating in (3, 4)]
    write(tmp_path, {"photos/1.jpg": rated[0], "nas/1.jpg": rated[0]})
    os.utime(tmp_path / "nas/1.jpg", (10**9, 10**9))
    with sshfs(tmp_path / "nas", tmp_path / "share") as share:
        assert api.missing(root, share).safe
        rewrite(tmp_path / "nas/1.jpg", rated[1])
        report = api.missing(root, share)
        assert [file.reason for file in report.missing] == [None]
        assert not report.possibly_corrupt
        write(root, {"1.jpg": rated[1]})
        assert not api.missing(root, share, quick=True).missing


_NAMES = [f"{side}/{number}.txt" for side in ("card", "nas") for number in range(3)]


@settings(max_examples=15)
@given(
    st.fixed_dictionaries(dict.fromkeys(_NAMES, st.integers(0, 2))),
    st.dictionaries(st.sampled_from(_NAMES), st.integers(0, 3), min_size=1),
)
def test_no_stale_digest_keeps_a_file_off_the_list(tmp_path_factory, in_memory, before, changes):
    top = tmp_path_factory.mktemp("stale")
    options = {"ignore_inodes": True, "state": in_memory / top.name}
    write(top, before)
    api.missing(top / "card", top / "nas", **options)
    for name, seed in changes.items():
        rewrite(top / name, content(seed))
    now = before | changes
    archived = {now[name] for name in _NAMES[3:]}
    lacking = {str(top / name) for name in _NAMES[:3] if now[name] not in archived}
    report = api.missing(top / "card", top / "nas", **options)
    assert lacking <= {file.path for file in report.missing}
    assert not (lacking and report.safe)


def test_quick_never_says_safe(root, tmp_path, axdup):
    write(tmp_path, {"photos/1.jpg": 1, "nas/1.jpg": 1})
    arguments = ["missing", root, "--in", tmp_path / "nas", "--quick"]
    answer = axdup.json(*arguments)
    assert (answer["safe"], answer["missing"]) == (False, [])
    assert axdup.json(*arguments)["run"]["bytes_read"] == 0
    assert axdup.json(*arguments[:-1])["run"]["files_hashed"] == 2
    progress = r"Reading from the disk.*/9.77k \[00:00<"  # the bytes, and the time left
    assert re.search(progress, axdup.on_terminal(*arguments[:-1]))
    write(root, {"2.jpg": 2})
    for verdict in answer["verdict"], axdup.json(*arguments, expect=1)["verdict"]:
        assert "safe" not in verdict and "backed up" not in verdict and "--quick" in verdict


def test_the_verdict_agrees_with_a_move_that_found_a_difference(root, disk, monkeypatch):
    copy, carry_out = imported(root, disk), import_files.carry_out

    def after_decay(*arguments):
        disk.decay(copy)
        return carry_out(*arguments)

    monkeypatch.setattr(import_files, "carry_out", after_decay)
    done = api.import_files(root, disk.archive, move=True, apply=True)
    assert "no longer equals its keeper" in done.skipped[0].reason
    assert not done.safe and done.missing[0].reason == "Its only copy is damaged"
    assert api.missing(root, disk.archive, quick=True).missing


def test_the_page_remembers_what_a_clean_found(axdup, root, disk):
    write(root, {"edited.jpg": jpeg(1), "decayed.jpg": jpeg(2)})
    write(disk.archive, {"edited.jpg": jpeg(1), "decayed.jpg": jpeg(2)})
    axdup("scan", root, "--reference", disk.archive)
    edit_in_place(disk.archive / "edited.jpg", 2_000)
    disk.decay(disk.archive / "decayed.jpg")
    with reviewing(axdup) as review:
        plan = review.get("plan")
        assert (plan["files"], review.work("apply", key=plan["key"])["result"]["left"]) == (2, 2)
        assert "remove" not in review.fates().values()
    assert not api.plan().operations


def test_two_partitions_of_one_disk_are_one_disk(tmp_path):
    def run(*command, **options):
        return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout

    (tmp_path / "image").write_bytes(bytes(2**23))
    with loop_disk("ext4", tmp_path / "other") as other:
        device = run("losetup", "--find", "--show", "--partscan", tmp_path / "image").strip()
        try:
            for number in 1, 2:
                run(need("addpart"), device, str(number), str(number * 4096), "4096")
                numbers = Path(f"/sys/class/block/{os.path.basename(device)}p{number}/dev")
                run("mknod", tmp_path / f"p{number}", "b", *numbers.read_text().strip().split(":"))
                run("mkfs.ext4", tmp_path / f"p{number}")
                (tmp_path / f"m{number}").mkdir()
            with (
                mounted(tmp_path / "m1", tmp_path / "p1") as one,
                mounted(tmp_path / "m2", tmp_path / "p2") as two,
            ):
                for top in one, two, other:
                    write(top, {"photos/1.jpg": 1})
                assert "same disk" in api.missing(one / "photos", two / "photos").verdict
                for name_of in disk_of, lasting_disk_of:
                    assert name_of(str(one)) == name_of(str(two)) != name_of(str(other))
        finally:
            run("losetup", "--detach", device)
