"""`axdup copies` on real disks: its answers, and that the commands it prints mend what it lists."""

import os
import shutil
import subprocess
from contextlib import ExitStack

import pytest

from axdup import AxdupError, add_drive, backup, copies, update_drive, verify
from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.drive_store import DriveStore
from tests.support.disk_images import overwrite
from tests.support.helpers import ODD_NAMES, content, exact_path, mounted, snapshot, write
from tests.support.mounts import loop_disk, sshfs
from tests.support.packs import packed, takeout_json

pytestmark = pytest.mark.usefixtures("state")


@pytest.fixture
def disk(tmp_path):
    """Mounts a new disk, and adds it as a drive with these files."""

    def plug_in(name, files):
        top = stack.enter_context(loop_disk("ext4", tmp_path / name))
        write(top, files)
        add_drive(name, top)
        return top

    with ExitStack() as stack:
        yield plug_in


def run_printed(axdup, text):
    """bash reads each command, and hands back its words."""
    lines = [line for line in text.splitlines() if line.startswith("  axdup ")]
    assert lines, text
    for line in lines:
        words = subprocess.check_output(
            ["bash", "-c", f"axdup() {{ printf '%s\\0' \"$@\"; }}\n{line}"]
        )
        axdup(*os.fsdecode(words).split("\0")[:-1])


def test_the_printed_commands_mend_every_kind_of_file(axdup, tmp_path, state, disk, monkeypatch):
    root = tmp_path / "it's $(touch x) \n\udce9"
    names = [
        *("notes.txt", "no extension", ".hidden", "a/x.jpg", "a/X.JPG", "a/x.jpg.xmp", "a/x.mov"),
        *("a/x.cr2", "a/x.aae", "lone/y.xmp", "L.photoslibrary/originals/1.jpg", "~/{year}/1.jpg"),
        *("old/p.jpg", "old/p.jpg.xmp", "old/p.mov", "taken.jpg", "Thumbs.db", "DCIM/100.CTG"),
        *(f"odd/{name}" for name in ODD_NAMES),
    ]
    write(root, {name: ascii(name) for name in names})
    write(root, {"twin/x.jpg": ascii("a/x.jpg"), "twin/x.jpg.xmp": "another sidecar", "empty": b""})
    write(root, {"t.zip": packed("zip", {"in.jpg": content(1)}), "a/x.jpg.json": takeout_json(1)})
    os.link(root / "notes.txt", root / "link.txt")
    add_drive("laptop", root)
    other = disk("my backup", {"p.jpg": ascii("old/p.jpg"), "p.jpg.xmp": 1, "taken.jpg": 2})
    before = snapshot(root)

    monkeypatch.delenv("AXDUP_STATE")
    axdup.state = tmp_path / "unused"  # so the commands have to name the state folder
    text = axdup("copies", "--fewer-than", 2, "--quiet", "--state", state, expect=1)
    assert "axdup backup laptop " in text
    assert text.replace("\n", "").isprintable()
    run_printed(axdup, text)
    quietly = "--quiet", "--format", "json", "--state", state
    assert axdup("copies", root, "--fewer-than", 2, *quietly) + axdup.err == ""
    rest = copies(fewer_than=2, state=state)  # which are not to be put into the archive
    assert (len(rest.contents), rest.commands) == (2, ())
    assert "axdup backup 'my backup' /path" in rest.advice[0]
    assert axdup("drives", "update", "laptop", *quietly) + axdup.err == ""
    copied = other / "Backup of laptop/~/{year}/1.jpg"
    assert copied.read_bytes() == content(ascii("~/{year}/1.jpg"))
    assert before.items() <= snapshot(root).items()


@pytest.mark.parametrize("by_hand", [False, True])
def test_no_advice_brings_back_a_deleted_photo(axdup, root, disk, by_hand):
    files = {f"a/{n}.jpg": n for n in range(6)}
    write(root, files)
    add_drive("laptop", root)
    second = disk("second", files if by_hand else {})
    if not by_hand:
        backup("laptop", "second", apply=True)
    third = disk("third", {})
    (root / "a/0.jpg").unlink()
    write(root, {"new.jpg": 9})
    update_drive("laptop")
    text = axdup("copies", "--fewer-than", 3, expect=1)
    assert [x[2:4] for x in copies(fewer_than=3).commands] == [
        ("laptop", "second"),
        ("laptop", "third"),
    ]
    run_printed(axdup, text)
    assert not any((top / "a/0.jpg").exists() for top in (root, second, third))
    assert not copies(fewer_than=3).too_few


def test_a_photo_that_was_moved_to_another_drive_still_counts(root, disk):
    write(root, {"1.jpg": 1, "2.jpg": 2})
    add_drive("laptop", root)
    disk("attic", {"old/1.jpg": 1})
    (root / "1.jpg").unlink()
    update_drive("laptop")
    answer = copies(fewer_than=2)
    assert len(answer.contents) == 2
    assert [x[2] for x in answer.commands] == ["laptop"]


def test_what_is_on_no_drive_is_imported_and_then_backed_up(axdup, root, tmp_path, disk):
    write(root, {"1.jpg": 1})
    add_drive("laptop", root)
    disk("second", {})
    write(tmp_path / "card", {"2.jpg": 2})
    run_printed(axdup, axdup("copies", tmp_path / "card", "--fewer-than", 2, expect=1))
    assert not copies(tmp_path / "card", fewer_than=2).too_few


def test_a_damaged_file_is_no_copy_until_the_printed_command_repairs_it(axdup, root, disk, state):
    write(root, {"1.jpg": 1})
    add_drive("laptop", root)
    mirror = disk("backup", {"1.jpg": 1})
    assert not copies(fewer_than=2).too_few
    subprocess.run(["umount", mirror], check=True)
    image = mirror.with_suffix(".ext4")
    overwrite(image, content(1)[:64], b"rot")
    subprocess.run(["mount", "-o", "loop", image, mirror], check=True)
    assert verify().damaged
    assert "on backup: not counted, since it is damaged" in axdup("copies", root / "1.jpg")
    run_printed(axdup, axdup("copies", "--fewer-than", 2, expect=1))
    assert (mirror / "1.jpg").read_bytes() == content(1)
    assert not copies(fewer_than=2).too_few


def test_one_volume_is_one_copy_however_it_is_reached(root, tmp_path):
    write(root, {"a/1.jpg": 1, "b/1.jpg": 1, "c/2.jpg": 2})
    os.link(root / "a/1.jpg", root / "c/1.jpg")
    add_drive("a", root / "a")
    add_drive("all", root)
    (tmp_path / "bound").mkdir()
    with (
        mounted(tmp_path / "bound", "--bind", root / "b") as bound,
        sshfs(root / "c", tmp_path / "one") as one,
        sshfs(root / "c", tmp_path / "two", hidden=True) as two,
    ):
        for top in bound, one, two:
            add_drive(top.name, top)
        answer = copies(fewer_than=2)
    assert [x.copies for x in answer.contents] == [1, 1]
    assert sum(folder.files for folder in answer.folders) == 2
    assert not answer.commands


def test_an_unplugged_drive_answers_with_its_date(axdup, root, tmp_path, state):
    write(root, {"1.jpg": 1})
    add_drive("laptop", root)
    with loop_disk("ext4", tmp_path / "drawer") as drawer:
        write(drawer, {"old/\udce9.jpg": 1, "old/2.jpg": 2})
        add_drive("drawer", drawer)
    with Catalogue(str(state / "workdir")) as catalogue, DriveStore(catalogue).db as db:
        db.execute("UPDATE drives SET updated = 1e9 WHERE name = 'drawer'")

    for path in root / "1.jpg", drawer / "old/\udce9.jpg":
        text = axdup("copies", path, "--fewer-than", 3, expect=1)
        assert "on 2 disks" in text
        assert "on drawer, which is away (as of 2001-09-09)" in text
    (found,) = axdup.json("copies", root / "1.jpg")["contents"]
    assert (found["size"], found["copies"]) == (10_000, 2)
    assert [(x["drive"], exact_path(x), x["online"]) for x in found["files"]] == [
        ("laptop", str(root / "1.jpg"), True),
        ("drawer", str(drawer / "old/\udce9.jpg"), False),
    ]
    for folder in drawer, drawer / "old":
        answer = axdup.json("copies", folder, "--fewer-than", 2, expect=1)
        assert [x["files"][0]["path"] for x in answer["contents"]] == [str(drawer / "old/2.jpg")]
        assert answer["advice"][0].startswith("Plug in drawer first")


def test_what_no_drive_lists_is_read_and_does_not_count_itself(root, tmp_path):
    card = tmp_path / "card"
    write(root, {"1.jpg": 1, "2.jpg": 2, "3.jpg": 3})
    write(card, {"a.jpg": 1, "new/b.txt": 4})
    add_drive("laptop", root)

    def answer(path):
        (found,) = copies(path).contents
        return found.copies, [(os.path.basename(x.path), x.problem) for x in found.files]

    assert answer(card / "a.jpg") == (1, [("1.jpg", None), ("a.jpg", "no drive lists it")])
    assert sorted(x.copies for x in copies(card).contents) == [0, 1]
    (folder,) = copies(card, fewer_than=1).folders
    assert (folder.drive, folder.path, folder.files) == (None, str(card / "new"), 1)

    write(root, {"1.jpg": 2})
    (root / "3.jpg").unlink()
    assert answer(root / "1.jpg") == (1, [("2.jpg", None), ("1.jpg", "no drive lists it")])
    assert answer(card / "a.jpg")[0] == 0
    assert answer(root / "3.jpg") == (0, [("3.jpg", "it is gone")])


def test_a_drive_that_was_not_read_to_the_end_is_not_called_well(axdup, root, state):
    write(root, {"1.jpg": 1})
    add_drive("laptop", root)
    with Catalogue(str(state / "workdir")) as catalogue:
        DriveStore(catalogue).add("begun", "uuid:1", "/", "/away", "uuid:1")
    text = axdup("copies", "--fewer-than", 1, "--quiet", expect=3)
    assert "begun has not been read to the end" in text


def test_bad_questions_are_refused(axdup, root, tmp_path):
    assert "no drives" in axdup.refuses("copies", "--fewer-than", 2, "--quiet")
    write(root, {"a/1.jpg": 1})
    add_drive("laptop", root)
    shutil.rmtree(root / "a")
    update_drive("laptop", allow_empty=True)
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "bare").mkdir()
    for path, cause in [
        (root / "a", "No drive remembers it"),
        (tmp_path / "pipe", "not a regular file"),
        (tmp_path / "bare", "has no files"),
        ("", "not a path"),
    ]:
        with pytest.raises(AxdupError, match=cause):
            copies(path, fewer_than=2)
    with pytest.raises(AxdupError, match="1 or more"):
        copies(fewer_than=0)
