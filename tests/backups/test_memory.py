"""What `.axdup/` remembers outlasts the state folder, and damage to it is told and mended."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from blake3 import blake3
from hypothesis import given, settings
from hypothesis import strategies as st

import axdup
from axdup.backups import refresh_drive as refresh_module
from axdup.backups.compare_drives import differences
from axdup.backups.drives import open_store
from axdup.backups.drives_text import render_update_text
from axdup.backups.memory import drive_at, name_drive, write_memory
from axdup.backups.refresh_drive import refresh_drive
from axdup.catalogue.memory_store import MemoryStore
from axdup.catalogue.record_file import read_checksums
from axdup.catalogue.state_folder import as_state
from axdup.model import stored_json
from axdup.model.drives import Fate, Written
from tests.support.helpers import edit_in_place, need, settle, snapshot


def digest(data):
    return blake3(data).digest()


def put(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)


class Home:
    """An archive and its mirror, which is made by hand."""

    def __init__(self, top):
        self.archive, self.backup = top / "archive", top / "backup"
        self.state = top / "state"

    def open(self):
        return open_store(as_state(self.state), with_unnamed=True)

    def refresh(self, top, **options):
        with self.open() as store:
            return refresh_drive(as_state(self.state), store, drive_at(store, str(top)), **options)

    def remember(self, top, **options):
        with self.open() as store:
            drive = drive_at(store, str(top))
            update = refresh_drive(as_state(self.state), store, drive, **options)
            write_memory(store, drive)
            return update

    def pair(self):
        """Returns the warnings, and which sides were written."""
        with self.open() as store:
            tops, warnings = (str(self.archive), str(self.backup)), []
            drives = [drive_at(store, top) for top in tops]
            for drive, other in zip(drives, reversed(tops), strict=True):
                update = refresh_drive(as_state(self.state), store, drive, other_side=other)
                warnings += update.warnings
            drives = [name_drive(store, store.reread(drive)) for drive in drives]
            MemoryStore(store).add_pair(*drives)
            return warnings, [write_memory(store, drive) for drive in drives]

    def deletions(self):
        with self.open() as store:
            found = MemoryStore(store).deletions(drive_at(store, str(self.archive)))
            return {gone.digest: gone.fate for gone in found.values()}

    def add(self, name):
        return axdup.add_drive(name, getattr(self, name), state=self.state)

    def lose_state(self):
        self.state = self.state.with_name(f"{self.state.name}+")


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path)
    for number in range(4):
        put(home.archive / f"{number % 2}/{number}.bin", b"photo %d" % number)
    shutil.copytree(home.archive, home.backup)
    return home


def test_changes_are_told_as_moved_edited_new_and_deleted(tmp_path):
    home = Home(tmp_path)
    for number in range(80):
        put(home.archive / ("trip" if number < 62 else "rest") / f"{number}.bin", b"%d" % number)
    home.add("archive")
    rest = home.archive / "rest"
    (home.archive / "trip").rename(home.archive / "2009 Wedding")
    for old, new in (62, "x"), (63, 62), ("x", 63), (64, "renamed"):
        (rest / f"{old}.bin").rename(rest / f"{new}.bin")
    for number in range(68, 80):
        (rest / f"{number}.bin").unlink()

    def told():
        return "".join(render_update_text(axdup.update_drive("archive", state=home.state)))

    assert "\n65 moved, 12 deleted." in told()
    (rest / "65.bin").write_bytes(b"retouched")
    os.utime(rest / "65.bin", (1, 1))
    (rest / "new.bin").write_bytes(b"new")
    assert "\n1 edited, 1 new." in told()
    assert "\nNo changes." in told()


def test_deletions_are_what_the_archive_once_had_and_has_no_more(in_memory):
    paths, contents = st.sampled_from(["a/1", "a/2", "b/1", "b/3"]), st.integers(0, 3)
    steps = st.one_of(
        st.tuples(st.just("put"), paths, contents),
        st.tuples(st.just("move"), paths, paths),
        st.tuples(st.just("delete"), paths, st.none()),
        st.tuples(st.sampled_from(["swap folders", "lose state"]), st.none(), st.none()),
    )

    @settings(max_examples=25, derandomize=True, deadline=None)
    @given(st.lists(st.lists(steps, min_size=1, max_size=4), min_size=2, max_size=4))
    def check(rounds):
        with tempfile.TemporaryDirectory(dir=in_memory) as folder:
            home, had, clock = Home(Path(folder)), set(), 0
            top = home.archive
            for path in "a/1", "b/3":
                put(top / path, path.encode())
            for changes in [[], *rounds]:
                for step, path, value in changes:
                    if step == "put":
                        put(top / path, b"content %d" % value)
                        os.utime(top / path, (clock := clock + 7, clock))
                    elif step == "move" and (top / path).exists():
                        (top / path).rename(top / value)
                    elif step == "delete":
                        (top / path).unlink(missing_ok=True)
                    elif step == "swap folders":
                        for old, new in "ac", "ba", "cb":
                            (top / old).rename(top / new)
                    elif step == "lose state":
                        home.lose_state()
                home.remember(top, allow_empty=True, accepted=[str(top)])
                has = {(str(x.relative_to(top)), digest(x.read_bytes())) for x in top.glob("?/*")}
                had |= has
                assert home.deletions().keys() == {x for _, x in had} - {x for _, x in has}
                with home.open() as store:
                    drive = drive_at(store, str(top))
                    assert all(MemoryStore(store).departure(drive, *file) for file in had - has)
                listed = read_checksums(str(top))
                assert {((x + y.name).decode(), y.digest) for x, ys in listed for y in ys} == has

    check()


def test_a_new_computer_learns_digests_pairs_and_deletions(home):
    home.pair()
    (home.archive / "0/0.bin").unlink()
    home.pair()
    home.lose_state()
    (home.archive / "0/2.bin").unlink()
    (home.backup / "1/1.bin").write_bytes(b"")
    (home.backup / "1").rename(home.backup / "one")
    assert [x.path for x in home.add("backup").damaged] == [str(home.backup / "one/1.bin")]
    update = home.add("archive")
    assert (update.new, update.deleted, update.drive.files, update.warnings) == (0, 1, 2, ())
    assert home.deletions() == dict.fromkeys(map(digest, (b"photo 0", b"photo 2")), Fate.DELETED)
    with home.open() as store:
        (pair,) = MemoryStore(store).pairs()
        names = [MemoryStore(store).drive_of(side).name for side in (pair.archive, pair.backup)]
    assert names == ["archive", "backup"]
    axdup.verify(repair=True, apply=True, state=home.state)
    assert (home.backup / "one/1.bin").read_bytes() == b"photo 1"


def test_b3sum_checks_every_file_against_its_right_bytes(home):
    need("b3sum")
    odd = ["-", "back\\slash", "new\nline", " spaces ", "é", "car\rriage"]
    for name in *odd, "\udce9", "Icon\r":
        put(home.archive / name, os.fsencode(name))
    home.remember(home.archive)
    command = ["b3sum", "-c", ".axdup/checksums.b3"]
    done = subprocess.run(command, cwd=home.archive, capture_output=True, check=True)
    assert done.stdout.count(b": OK\n") == 4 + len(odd)
    (home.archive / "0/0.bin").write_bytes(b"")
    put(home.archive / "new", b"new")
    home.remember(home.archive)
    done = subprocess.run(command, cwd=home.archive, capture_output=True, check=False)
    assert (done.stdout.count(b"FAILED"), done.stdout.count(b": OK\n")) == (1, 3 + len(odd) + 1)


def flip(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def garble_both(folder):
    for path in folder.iterdir():
        path.write_bytes(b"\xff{\n" * 9)


DAMAGE = {
    "flipped record": lambda folder: flip(folder / "record.jsonl"),
    "flipped checksums": lambda folder: flip(folder / "checksums.b3"),
    "short record": lambda folder: os.truncate(folder / "record.jsonl", 500),
    "garbled": garble_both,
    "gone": shutil.rmtree,
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("side", ["archive", "backup"])
@pytest.mark.parametrize("keeps_state", [True, False])
def test_a_damaged_memory_is_told_and_mended(home, damage, side, keeps_state):
    top = getattr(home, side)
    home.pair()
    (home.archive / "0/0.bin").unlink()
    home.pair()
    right = (top / ".axdup/checksums.b3").read_bytes()
    if not keeps_state:
        home.lose_state()
    DAMAGE[damage](top / ".axdup")
    (top / "1/3.bin").write_bytes(b"")
    warnings, _ = home.pair()
    assert [str(top / ".axdup") in warning for warning in warnings] == [True]
    assert (top / ".axdup/checksums.b3").read_bytes() == right
    assert home.pair()[0] == []
    home.lose_state()
    assert len(home.add(side).damaged) == 1
    home.refresh(home.archive)
    assert home.deletions().keys() == {digest(b"photo 0")}
    with home.open() as store:
        assert len(MemoryStore(store).pairs()) == 1


def test_the_checksums_alone_keep_rot_from_being_taken_as_right(home):
    home.remember(home.archive)
    home.lose_state()
    (home.archive / ".axdup/record.jsonl").unlink()
    (home.archive / "0/0.bin").write_bytes(b"photo ?")
    update = home.add("archive")
    assert [x.path for x in update.unexplained] == [str(home.archive / "0/0.bin")]
    assert "is damaged" in update.warnings[0]


def test_a_file_that_cannot_be_read_is_no_deletion_and_keeps_its_digest(home, monkeypatch):
    home.remember(home.archive)
    right = (home.archive / ".axdup/checksums.b3").read_bytes()
    home.lose_state()
    with monkeypatch.context() as patch:
        patch.setattr(refresh_module, "foreign_mounts", lambda top: [f"{top}/0"])
        assert home.remember(home.archive).deleted == 0
    assert (home.archive / ".axdup/checksums.b3").read_bytes() == right
    edit_in_place(home.archive / "0/0.bin")
    assert len(home.refresh(home.archive).unexplained) == 1


def test_what_a_later_release_wrote_is_refused_and_left(home):
    home.remember(home.archive)
    header = json.dumps({"format": "axdup-record", "version": 2}).encode()
    (home.archive / ".axdup/record.jsonl").write_bytes(stored_json.with_checksum(header) + b"\n")
    before = snapshot(home.archive)
    for act in home.pair, lambda: home.add("archive"):
        with pytest.raises(axdup.AxdupError, match="newer axdup"):
            act()
    assert (snapshot(home.archive), axdup.drives(state=home.state)) == (before, ())


def test_nothing_is_written_through_a_symlink(home):
    (home.archive / ".axdup").mkdir()
    (home.archive / ".axdup/checksums.b3").symlink_to("../0/0.bin")
    with pytest.raises(axdup.AxdupError, match="symlink"):
        home.remember(home.archive)
    assert (home.archive / "0/0.bin").read_bytes() == b"photo 0"


def test_an_unchanged_pair_is_only_listed(home, monkeypatch):
    settle()
    assert home.pair() == ([], [True, True])
    monkeypatch.setattr(refresh_module, "survey_here", None)
    assert home.pair() == ([], [False, False])


def test_what_axdup_put_on_a_backup_is_neither_read_nor_doubted(home):
    settle()
    home.pair()
    for top in home.archive, home.backup:
        edit_in_place(top / "0/0.bin")
    edited = home.archive / "0/0.bin"
    home.refresh(home.archive, accepted=[str(edited)])
    with home.open() as store:
        sides = differences(store, store.named("archive"), store.named("backup"))
    now = digest(edited.read_bytes())
    assert [[x.digest for x in side] for side in sides] == [[now], [digest(b"photo 0")]]
    copy = home.backup / "0/0.bin"
    shutil.copy2(edited, copy)
    written = {str(copy): Written(now, copy.stat().st_size, copy.stat().st_mtime_ns)}
    update = home.refresh(home.backup, written=written)
    assert (update.bytes_read, update.unexplained) == (0, ())
    copy.write_bytes(b"photo 0")  # as an undo leaves it
    os.utime(copy, ns=(0, edited.stat().st_mtime_ns))
    assert home.refresh(home.backup).unexplained == ()


def test_deleting_a_damaged_file_decides_nothing_about_the_photo(home):
    home.remember(home.archive)
    (home.archive / "0/0.bin").write_bytes(b"")
    assert home.refresh(home.archive).damaged
    (home.archive / "0/0.bin").unlink()
    assert (home.refresh(home.archive).deleted, home.deletions()) == (1, {})


def test_a_kill_between_the_two_files_loses_nothing(home):
    home.remember(home.archive)
    folder = home.archive / ".axdup"
    record = (folder / "record.jsonl").read_bytes()
    (home.archive / "0/0.bin").unlink()
    home.remember(home.archive)
    (folder / "record.jsonl").write_bytes(record)
    (folder / ".axdup-0123456789ab.tmp").write_bytes(b"half")
    home.lose_state()
    assert home.remember(home.archive).deleted == 1
    assert sorted(os.listdir(folder)) == ["checksums.b3", "record.jsonl"]
    assert home.refresh(home.archive).warnings == ()


def test_an_undone_import_is_no_deletion(home):
    home.remember(home.archive)
    for name in "0/0.bin", "0/2.bin":
        (home.archive / name).unlink()
    home.remember(home.archive, undone=[str(home.archive / "0/0.bin")])
    assert home.deletions().keys() == {digest(b"photo 2")}


def test_an_archive_with_no_name_is_no_drive_until_it_is_added(home):
    home.remember(home.archive)
    home.add("backup")
    assert [x.name for x in axdup.drives(state=home.state)] == ["backup"]
    (home.backup / "0/0.bin").write_bytes(b"")
    assert axdup.verify(state=home.state).damaged[0].good == ()
    (home.archive / "1/1.bin").unlink()
    home.refresh(home.archive)
    assert home.add("archive").drive.files == 3
    assert home.deletions().keys() == {digest(b"photo 1")}


def test_a_new_folder_in_the_place_of_an_archive_has_no_deletions(home):
    home.remember(home.archive)
    shutil.rmtree(home.archive)
    home.archive.mkdir()
    home.refresh(home.archive)
    assert home.deletions() == {}


def test_a_copy_of_an_archive_is_not_taken_for_it(home):
    shutil.rmtree(home.backup)
    home.remember(home.archive)
    shutil.copytree(home.archive, home.backup)
    home.pair()
    home.lose_state()
    home.add("backup")
    with home.open() as store:
        (pair,) = MemoryStore(store).pairs()
    assert pair.archive.identity != pair.backup.identity
    assert (pair.archive.name, pair.backup.name) == ("archive", "backup")


def test_the_memory_is_no_file_of_the_archive(home):
    home.remember(home.archive)
    shutil.copytree(home.archive / ".axdup", home.archive / "0/.axdup")
    assert axdup.scan([home.archive], all_files=True, state=home.state).groups == ()
    assert axdup.missing([home.archive], [home.backup], state=home.state).safe
    axdup.retire([home.archive], [home.backup], apply=True, state=home.state)
    assert not home.archive.exists()
