"""A backup that is undone, or that meets an awkward disk."""

import subprocess
import sys
from contextlib import ExitStack

import pytest
from blake3 import blake3

import axdup
from axdup.catalogue.record_file import read_departures
from axdup.change.file_writes import VerifiedCopy
from tests.backups.test_backup import CROPPED, PHOTO, edit, files_in, pair  # noqa: F401
from tests.support.helpers import content, mounted, small_disk, write
from tests.support.mounts import loop_disk


def checksums_fit(top):
    lines = (top / ".axdup/checksums.b3").read_text().splitlines()
    return set(lines) == {f"{blake3(x).hexdigest()}  {name}" for name, x in files_in(top).items()}


def live_in(archive):
    (archive / "trip/b").rename(archive / "b")
    (archive / "trip/c").unlink()
    edit(archive / "2024/a.jpg", CROPPED)
    write(archive, {"new/d": "d"})


def test_after_an_undo_the_checksums_are_true_and_the_next_backup_does_it_again(pair):  # noqa: F811
    pair.mirrors()
    before = files_in(pair.backup)
    live_in(pair.archive)
    undone = axdup.undo(pair.run())
    assert (undone.name, undone.restored, undone.taken_back) == ("backup-2", 3, 1)
    assert files_in(pair.backup) == before
    assert checksums_fit(pair.backup)
    assert pair.mirrors() == {"rename": 1, "quarantine": 1, "replace": 1, "copy": 1}


def test_asking_for_a_photo_by_its_path_in_the_archive_leads_to_the_backup(pair):  # noqa: F811
    pair.mirrors()
    live_in(pair.archive)
    pair.mirrors()
    for name in "trip/c", "trip", "2024/a.jpg":
        with pytest.raises(axdup.AxdupError, match=f"`axdup undo --only {pair.backup / name}`"):
            axdup.undo(only=pair.archive / name, state=pair.state)
    with pytest.raises(axdup.AxdupError, match="no removed file"):
        axdup.undo(only=pair.archive / "trip/b", state=pair.state)  # it was only moved


def test_a_new_computer_finds_and_restores_the_quarantine_of_a_backup(pair):  # noqa: F811
    pair.mirrors()
    live_in(pair.archive)
    pair.mirrors()
    pair.state = pair.state.with_name("another state")
    axdup.add_drive("backup", pair.backup, state=pair.state)
    (folder,) = axdup.purge(state=pair.state).unknown
    assert len(axdup.purge(folder, state=pair.state).last_copies) == 2
    assert axdup.undo(folder, state=pair.state).restored == 2
    restored = files_in(pair.backup)
    assert (restored["2024/a.jpg"], restored["trip/c"]) == (PHOTO, content("c"))
    assert checksums_fit(pair.backup)
    assert pair.mirrors() == {"quarantine": 1, "replace": 1}


def test_a_full_backup_spares_the_other_and_is_finished_once_there_is_room(pair):  # noqa: F811
    small, other = pair.backup.parent, pair.state.with_name("other")
    write(pair.archive, {"film": content(1, 600_000)})
    with small_disk(small, "1m"):
        (small / "ballast").write_bytes(bytes(600_000))
        result = axdup.backup(pair.archive, [pair.backup, other], apply=True, state=pair.state)
        assert {item.reason for item in result.skipped} == {"No space left on device"}
        assert files_in(other) == files_in(pair.archive)
        assert not list(small.rglob("*.tmp"))
        (small / "ballast").unlink()
        assert pair.mirrors()["copy"]


def test_on_exfat_a_folder_changes_its_case_although_a_stray_file_is_in_it(pair):  # noqa: F811
    with loop_disk("exfat", pair.backup.parent):
        pair.mirrors()
        for top in pair.archive, pair.backup:
            (top / "trip/._b").write_bytes(b"what a Mac leaves, and no listing has")
        (pair.archive / "trip").rename(pair.archive / "Trip")
        assert pair.mirrors() == {"rename": 2}


def test_a_pulled_cable_leaves_the_mount_point_empty_and_the_next_run_finishes(pair, monkeypatch):  # noqa: F811
    point, read_back = pair.backup.parent, VerifiedCopy.read_back
    point.mkdir()
    with small_disk(point.with_name("platter"), "4m") as disk, ExitStack() as cable:
        cable.enter_context(mounted(point, "--bind", disk))
        pair.mirrors()
        live_in(pair.archive)
        with monkeypatch.context() as patch:
            patch.setattr(VerifiedCopy, "read_back", lambda *x: cable.close() or read_back(*x))
            assert pair.run().skipped
        assert not list(point.iterdir())
        assert list(disk.rglob("*.tmp"))
        with mounted(point, "--bind", disk):
            assert pair.mirrors() == {"replace": 1, "copy": 1}
        assert not list(disk.rglob("*.tmp"))


KILLED_BACKUP = """
import os, sys, axdup
from axdup.change.file_writes import VerifiedCopy
VerifiedCopy.name = lambda *_: os._exit(9)
axdup.backup(sys.argv[1], sys.argv[2], state=sys.argv[3], apply=True)
"""


def test_with_no_journal_a_killed_backups_copies_go_unless_they_may_be_the_last(pair):  # noqa: F811
    film = content("film", 3_000_000)
    write(pair.archive, {"trip/film": film, "trip/edited": film + b"old"})
    command = [sys.executable, "-c", KILLED_BACKUP, pair.archive, pair.backup, pair.state]
    assert subprocess.run(command, check=False).returncode == 9
    pair.state = pair.state.with_name("another state")
    left = {path.read_bytes(): path for path in pair.backup.rglob("*.tmp")}
    assert len(left) == 6
    left[film].write_bytes(film[:2_500_000])
    (pair.archive / "trip/c").unlink()
    edit(pair.archive / "trip/edited", film + b"new")
    aside = pair.backup / "trip/.axdup-0123456789ab.aside"
    aside.write_bytes(content("b"))
    staying = {aside, left[content("c")], left[film + b"old"]}

    assert set(pair.run(apply=False).backups[0].foreign) == set(map(str, staying))
    assert all(path.exists() for path in left.values())
    assert set(pair.run().backups[0].foreign) == set(map(str, staying))
    assert set(pair.backup.glob("*/.axdup-*")) == staying
    assert (pair.backup / "trip/film").read_bytes() == film


def test_a_backup_records_a_move_once_and_a_new_computer_follows_it_back(pair):  # noqa: F811
    pair.mirrors()
    (pair.archive / "trip").rename(pair.archive / "Rome")
    pair.mirrors()
    recorded = [gone.path for _, part in read_departures(str(pair.backup)) for gone in part]
    assert sorted(recorded) == ["trip/b", "trip/c"]
    pair.state = pair.state.with_name("another state")
    (pair.archive / "Rome").rename(pair.archive / "trip")
    assert pair.mirrors() == {"rename": 2}
