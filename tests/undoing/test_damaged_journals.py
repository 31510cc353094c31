"""`undo` and `purge` work with a damaged or lost journal, and on a disk that has moved."""

import os
import shutil
from unittest.mock import patch

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import axdup as api
from axdup.catalogue.state_folder import State
from axdup.change import journal
from axdup.change.journal_file import JournalFile
from axdup.model.errors import AxdupError
from axdup.model.journal import RmdirIntent
from axdup.undoing.past_changes import past_changes
from tests.cleaning.test_carrying import Copies
from tests.support.helpers import Axdup, content, snapshot, write
from tests.support.mounts import loop_disk
from tests.support.sidecars import xmp

FILES = {f"{folder}/{number}.jpg": number for folder in "ab" for number in range(6)}


def cleaned(axdup, root, *options):
    write(root, FILES)
    before = snapshot(root)
    axdup("scan", root, "--keep", root / "a")
    axdup("clean", "--apply", *options)
    return before


def zeroed(data, start, length=2048):
    return data[:start] + bytes(len(data[start : start + length])) + data[start + length :]


def without_line(data, number):
    lines = data.splitlines(keepends=True)
    return b"".join(lines[:number] + lines[number + 1 :])


DAMAGE = {
    "zeroed": lambda data: zeroed(data, 1000),
    "header zeroed": lambda data: zeroed(data, 0),
    "a name garbled": lambda data: data.replace(b"b/3.jpg", b"b/7.jpg", 1),
    "a line missing": lambda data: without_line(data, 4),
    "cut short": lambda data: b"".join(data.splitlines(keepends=True)[:4]),
    "emptied": lambda data: b"",
}


def damage(axdup, how, pattern="1.*"):
    for file in (axdup.state / "cleans").glob(pattern):
        file.write_bytes(DAMAGE[how](file.read_bytes()))


@pytest.mark.parametrize("how", DAMAGE)
def test_undo_tells_of_damage_to_a_journal_and_its_spare_and_strands_nothing(axdup, root, how):
    before = cleaned(axdup, root)
    damage(axdup, how)
    assert "1.jsonl is damaged" in axdup("undo", expect=1)
    assert snapshot(root) == before
    assert not (root / ".axdup-quarantine").exists()


def test_the_spare_fills_a_hole_so_that_deleted_files_come_back(axdup, root):
    before = cleaned(axdup, root, "--action", "delete")
    damage(axdup, "header zeroed", "1.jsonl")
    assert axdup.json("history")["cleans"][0]["status"] == "damaged"
    assert "spare copy had all" in axdup.json("undo", expect=1)["damage"]
    assert snapshot(root) == before


def test_a_damaged_journal_blocks_nothing_and_purge_proves_what_it_deletes(axdup, root):
    before = cleaned(axdup, root)
    damage(axdup, "emptied")
    write(root, {"c/x.jpg": 9, "c/y.jpg": 9})
    axdup("scan", root)
    axdup("clean", "--apply")
    (root / "a/2.jpg").rename(root.parent / "2.jpg")
    purged = axdup.json("purge", "--apply", "--last-copies", expect=1)
    assert len(purged["operations"]) == 6
    assert [os.path.basename(x["path"]) for x in purged["skipped"]] == ["2.jpg"]
    assert "1.jsonl is damaged" in purged["damage"]
    (root.parent / "2.jpg").rename(root / "a/2.jpg")
    axdup("undo", "clean-1", expect=1)
    shutil.rmtree(root / "c")
    assert snapshot(root) == before


@patch("os.fsync", lambda _: None)  # the damage is made by hand
@settings(max_examples=150, deadline=None, derandomize=True, phases=[Phase.generate])
@given(
    batches=st.lists(st.integers(1, 3), min_size=1, max_size=3),
    how=st.sampled_from(["zero", "flip", "remove", "cut", "tear"]),
    place=st.floats(0, 1, exclude_max=True),
    length=st.integers(1, 400),
    spare_too=st.booleans(),
)
def test_no_line_is_missed_or_changed_unsaid(
    tmp_path_factory, batches, how, place, length, spare_too
):
    folder = tmp_path_factory.mktemp("journal")
    log = journal.begin(folder, "quarantine")
    files = [folder / "1.jsonl", folder / "1.spare"]
    for size in batches:
        synced, spare = list(log.intents), files[1].read_bytes()
        names = [f"/{len(synced) + n}" for n in range(size)]
        log.add([RmdirIntent(path=name, size=0, temporary=f"{name}.tmp") for name in names], ())
    if how == "tear":  # any part of the last batch may be lost, and the spare never got it
        data = files[0].read_bytes()
        start = len(spare) + int(place * (len(data) - len(spare)))
        files[0].write_bytes(zeroed(data, start, length) if spare_too else data[:start])
        files[1].write_bytes(spare)
        journal.load_all(folder)[0].note("purged")
        (loaded,) = journal.load_all(folder)
        assert not loaded.is_damaged
        assert loaded.intents[: len(synced)] == synced
        return
    log.note("finished")
    data = files[0].read_bytes()
    first = data.index(b"\n")
    start = first + int(place * (len(data) - first))
    damaged = {
        "zero": zeroed(data, start, length),
        "flip": data[:start] + bytes([data[start] ^ 1]) + data[start + 1 :],
        "remove": data[:start] + data[start + length :],
        "cut": data[:start],
    }[how]
    for file in files[: 1 + spare_too]:
        file.write_bytes(damaged)
    (loaded,) = journal.load_all(folder)
    assert all(intent in log.intents for intent in loaded.intents)
    if not spare_too:
        assert loaded.intents == log.intents
        assert loaded.is_damaged == bool(set(data.splitlines()[:-1]) - {b"", *damaged.splitlines()})
    elif loaded.intents != log.intents:
        assert loaded.has_hole or loaded.status == "interrupted"


def test_a_journal_that_the_disk_cannot_read_is_filled_from_its_spare(tmp_path):
    log = journal.begin(tmp_path, "quarantine")
    log.add([RmdirIntent(path="/a", size=0, temporary="/a.tmp")], ())
    (tmp_path / "1.jsonl").unlink()
    (tmp_path / "1.jsonl").symlink_to("/proc/self/mem")  # whose start gives EIO
    contents = JournalFile(tmp_path, 1).read()
    assert (contents.is_damaged, contents.has_hole) == (True, False)
    assert log.intents[0] in contents.lines


@pytest.mark.parametrize("garbled", [["1.jsonl"], ["1.spare"], ["1.jsonl", "1.spare"]])
def test_a_journal_is_newer_only_if_its_spare_agrees(tmp_path, garbled):
    log = journal.begin(tmp_path, "quarantine")
    log.add([RmdirIntent(path="/a", size=0, temporary="/a.tmp")], ())
    for file in (tmp_path / name for name in garbled):
        file.write_text(file.read_text().replace('"version": ', '"version": 9'))
    if len(garbled) == 2:
        with pytest.raises(AxdupError, match="newer axdup"):
            journal.load_all(tmp_path)
        return
    (loaded,) = journal.load_all(tmp_path)
    assert (loaded.intents, loaded.is_damaged) == (log.intents, garbled == ["1.jsonl"])


def test_a_hole_that_hides_what_was_carried_keeps_a_file_with_no_exact_copy(root, tmp_path):
    state, files = tmp_path / "state", {"a/1.jpg": 1, "a/1.xmp": xmp(), "b/1.jpg": 1}
    Copies(root, state).clean(files | {"b/1.xmp": xmp('xmp:Rating="5"')})
    for file in (state / "cleans").glob("1.*"):
        file.write_text(file.read_text().replace('"write"', '"wr1te"'))
    (skipped,) = api.purge(apply=True, last_copies=True, state=state).skipped
    assert "its journal is damaged" in skipped.reason
    assert skipped.path.endswith("b/1.xmp") and os.path.exists(skipped.path)


def test_python_purges_a_quarantine_by_its_path(root, tmp_path):
    Copies(root, tmp_path / "lost").clean({"a/1.jpg": 1, "b/1.jpg": 1})
    quarantine, state = root / ".axdup-quarantine", tmp_path / "state"
    assert len(api.purge(quarantine, apply=True, state=state).operations) == 1
    assert list(snapshot(root)) == ["a/1.jpg"]


@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_quarantine_is_restored_and_purged_without_its_state_folder(
    axdup, root, tmp_path, elsewhere
):
    base = tmp_path / "elsewhere" if elsewhere else root
    base.mkdir(exist_ok=True)
    before = cleaned(axdup, root, *(["--quarantine", base] if elsewhere else []))
    quarantine = base / ".axdup-quarantine"
    new = Axdup(tmp_path / "new state")
    write(root, {"b/0.jpg": 99})
    undone = new.json("undo", quarantine, expect=3)
    assert (undone["restored"], len(undone["skipped"])) == (5, 1)
    assert (root / "b/0.jpg").read_bytes() == content(99)

    (root / "b/0.jpg").unlink()
    new("scan", root)
    assert ("axdup purge" in new("purge")) == (not elsewhere)
    assert "Would delete 1 file" in new("purge", quarantine)
    assert "Deleted 1 file" in new("purge", quarantine, "--apply")
    assert not quarantine.exists()
    new("undo")
    assert snapshot(root) == before


def test_undo_checks_the_bytes_in_quarantine(axdup, root):
    before = cleaned(axdup, root)
    cut, rewritten, last = sorted(root.glob(".axdup-quarantine/*/b/*"))[:3]
    os.truncate(cut, 100)
    rewritten.write_bytes(content(99))
    os.truncate(last, 100)
    (root / "a/2.jpg").unlink()
    undone = axdup.json("undo", expect=3)
    assert [item["path"] for item in undone["lost"]] == [f"{root}/b/2.jpg"]
    assert len(undone["incomplete"]) == 2
    after = snapshot(root)
    assert all(after[name] == before[name] for name in ("b/0.jpg", "b/1.jpg"))
    assert (root / "b/2.jpg").read_bytes() == content(2)[:100]
    assert (cut.exists(), rewritten.read_bytes()) == (False, content(99))


def test_a_quarantine_on_a_disk_that_ignores_case_is_not_taken_for_damage(axdup, root, tmp_path):
    write(root, {"B/6.jpg": 0})
    with loop_disk("exfat", tmp_path / "stick") as stick:
        before = cleaned(axdup, root, "--quarantine", stick)
        axdup("undo")
    assert snapshot(root) == before


@pytest.mark.parametrize("kind", ["ext4", "exfat"])
def test_journals_follow_a_disk_to_its_new_mount_point(axdup, tmp_path, kind):
    image, card = tmp_path / "image", tmp_path / "card"
    write(card, {"new.jpg": 50})
    with loop_disk(kind, tmp_path / "Photos", image) as disk:
        before = cleaned(axdup, disk / "all")
        if kind == "ext4":
            axdup("undo")
            axdup("clean", "--action", "symlink", "--only", disk / "all/b/0.jpg", "--apply")
            axdup("clean", "--only", disk / "all/b/1.jpg", "--apply")
        axdup("import", card, "--into", disk / "archive", "--apply")
    with loop_disk(kind, tmp_path / "Photos1", image) as disk:
        imported = past_changes(State(axdup.state))[0]
        assert [(x.path.startswith(f"{disk}/"), x.standing) for x in imported.files] == [
            (True, "stands")
        ]
        assert axdup.json("purge", "--apply")["operations"][0]["path"].startswith(f"{disk}/")
        assert axdup.json("undo")["taken_back"] == 1
        for _ in range(2 if kind == "ext4" else 1):
            axdup("undo")
        assert snapshot(disk / "all") == before
    assert os.listdir(tmp_path / "Photos") == []
