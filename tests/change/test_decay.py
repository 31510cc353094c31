"""Nothing is deleted on the word of bytes that only the page cache has."""

import fcntl
import mmap
import os
import struct
import zipfile

import pytest

import axdup as api
from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.drive_store import DriveStore
from axdup.change import file_writes
from tests.change.test_found_by_faults import clean, report_of
from tests.cleaning.test_carrying import Copies
from tests.support import keepers
from tests.support.helpers import content, snapshot, write
from tests.support.mounts import loop_disk
from tests.support.sidecars import xmp

_FIBMAP = 1


class Disk:
    """A real file system, whose image can be changed beneath it."""

    def __init__(self, top):
        self.top, self._image = top, top.with_suffix(".ext4")

    def decay(self, path):
        """The disk loses the file's first bytes, and the cache keeps them."""
        with open(path, "rb") as file:
            os.fsync(file.fileno())
            data = file.read()
            (block,) = struct.unpack("i", fcntl.ioctl(file, _FIBMAP, bytes(4)))
            with self._image.open("r+b") as image:
                image.seek(block * os.fstatvfs(file.fileno()).f_bsize)
                image.write(bytes(64))
            assert block and os.pread(file.fileno(), len(data), 0) == data


@pytest.fixture
def disk(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sync", lambda: None)  # it would wait for every other test's writes
    with loop_disk("ext4", tmp_path / "disk") as top:
        (top / "photos").mkdir()
        yield Disk(top)


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state"


@pytest.mark.parametrize("action", ["quarantine", "delete", "symlink"])
def test_no_copy_goes_for_a_keeper_that_has_decayed(disk, root, tmp_path, action):
    keeper, copy = disk.top / "1.jpg", root / "1.jpg"
    write(tmp_path, {keeper: 1, copy: 1})
    disk.decay(keeper)
    # A viewer that has the file mapped keeps its pages from being dropped.
    with keeper.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as shown:
        assert shown[:] == content(1)
        result = clean(report_of([disk.top, root], keeper, copy), action, tmp_path)
    assert "no longer equals its keeper" in result.skipped[0].reason
    assert not copy.is_symlink() and copy.read_bytes() == content(1)


@pytest.mark.parametrize("action", ["hardlink", "reflink"])
def test_no_copy_shares_the_blocks_of_a_keeper_that_has_decayed(disk, tmp_path, action):
    keeper, copy = disk.top / "1.jpg", disk.top / "2.jpg"
    write(tmp_path, {keeper: 1, copy: 1})
    disk.decay(keeper)
    result = clean(report_of([disk.top], keeper, copy), action, tmp_path)
    assert "no longer equals its keeper" in result.skipped[0].reason


def test_purge_keeps_the_last_good_copy(disk, root, state):
    keeper, copy = disk.top / "1.jpg", root / "1.jpg"
    write(root, {keeper: 1, copy: 1})
    api.apply(api.plan(report_of([disk.top, root], keeper, copy), state=state))
    disk.decay(keeper)
    purged = api.purge(apply=True, state=state)
    assert purged.operations == () and purged.skipped
    api.undo(state=state)
    assert copy.read_bytes() == content(1)


def test_a_damaged_keeper_on_a_drive_is_named_and_remembered(disk, root, state):
    drive = disk.top / "photos"
    write(root, {drive / "1.jpg": 1, drive / "2.jpg": 1})
    api.add_drive("home", drive, state=state)
    cleaned = api.apply(api.plan(api.scan(drive, state=state), state=state))
    keeper = cleaned.operations[0].keeper
    disk.decay(keeper)
    purged = api.purge(apply=True, state=state)
    assert purged.operations == ()
    assert "is damaged" in {item.path: item.reason for item in purged.skipped}[keeper]
    with Catalogue(str(state / "workdir")) as catalogue:
        assert [str(drive / file.path) for file in DriveStore(catalogue).damaged()] == [keeper]


@pytest.fixture
def storing_wrongly(disk, monkeypatch):
    """The disk takes a copy's bytes, and spoils them."""
    monkeypatch.setattr(file_writes, "sync", lambda fd: disk.decay(f"/proc/self/fd/{fd}"))
    return disk.top / "photos"


def test_a_quarantine_on_another_disk_is_read_back_before_the_file_goes(
    storing_wrongly, root, tmp_path
):
    write(root, {"1.jpg": 1, "2.jpg": 1})
    before = snapshot(root)
    report = report_of([root], root / "1.jpg", root / "2.jpg")
    result = clean(report, "quarantine", tmp_path, str(storing_wrongly))
    assert [item.reason for item in result.skipped] == ["Its copy did not come out equal"]
    assert snapshot(root) == before
    assert not list(storing_wrongly.rglob("*.jpg")) + list(storing_wrongly.rglob("*.tmp"))


def test_an_import_is_read_back_before_it_is_named(storing_wrongly, root, state):
    write(root, {"1.jpg": 1})
    imported = api.import_files([root], into=storing_wrongly, apply=True, state=state)
    assert [item.reason for item in imported.skipped] == ["Its copy did not come out equal"]
    assert not imported.safe and not os.listdir(storing_wrongly)


@pytest.mark.parametrize("name", ["1.jpg", "1.zip"])
def test_the_undo_of_an_import_keeps_a_file_whose_source_has_decayed(disk, root, state, name):
    card = disk.top / "photos"
    if name == "1.zip":
        with zipfile.ZipFile(card / name, "w") as pack:
            pack.writestr("1.jpg", content(1))
    else:
        write(card, {name: 1})
    source = card / name if name == "1.zip" else card
    imported = api.import_files([source], into=root, apply=True, state=state)
    disk.decay(card / name)
    undone = api.undo(state=state)
    assert "may be the only copy" in undone.kept[0].reason
    assert os.path.exists(imported.operations[0].to)


RATED = xmp('xmp:Rating="5"')


@pytest.mark.parametrize(
    ("beside_keeper", "carried", "data"),
    [({"a/1.xmp": xmp()}, "1.xmp", RATED), ({}, "1.xmp", RATED), ({}, "1.mov", content(2))],
    ids=["joined", "moved", "clip"],
)
@pytest.mark.parametrize("mishap", ["decayed", "emptied", "replaced"])
def test_purge_keeps_a_file_once_what_was_carried_from_it_is_spoilt(
    disk, state, beside_keeper, carried, data, mishap
):
    root = disk.top / "photos"
    Copies(root, state).clean({"a/1.jpg": 1, **beside_keeper, "b/1.jpg": 1, f"b/{carried}": data})
    place = root / "a" / carried
    if mishap == "decayed":
        disk.decay(place)
    else:
        place.write_bytes(b"" if mishap == "emptied" else xmp('xmp:Label="Red"'))
    purged = api.purge(apply=True, last_copies=True, state=state)
    assert purged.operations == ()
    assert f"carried to {place}, which has changed or is damaged" in purged.skipped[0].reason


@pytest.mark.parametrize("beside_keeper", [{"a/1.xmp": xmp()}, {}], ids=["joined", "moved"])
def test_a_sidecar_that_was_only_added_to_still_holds_what_was_carried(root, state, beside_keeper):
    Copies(root, state).clean({"a/1.jpg": 1, **beside_keeper, "b/1.jpg": 1, "b/1.xmp": RATED})
    (root / "a/1.xmp").write_bytes(xmp('xmp:Label="Red" xmp:Rating="5"'))
    purged = api.purge(apply=True, last_copies=True, state=state)
    assert "1.jpg" in [os.path.basename(item.path) for item in purged.operations]


@pytest.mark.parametrize("beside_next", [{"0/1.xmp": xmp('xmp:Label="Red"')}, {}])
def test_what_was_carried_is_followed_through_a_later_clean(root, state, beside_next):
    copies = Copies(root, state)
    copies.clean({"a/1.jpg": 1, "a/1.xmp": xmp(), "b/1.jpg": 1, "b/1.xmp": RATED})
    copies.clean({"0/1.jpg": 1, **beside_next, "a/1.jpg": 1})
    assert api.purge(apply=False, last_copies=True, state=state).skipped == ()
    (root / "0/1.xmp").unlink()
    assert api.purge(apply=True, last_copies=True, state=state).operations == ()


def test_purge_keeps_a_sidecar_that_went_because_the_keepers_said_it_all(root, state):
    fuller = xmp('xmp:Label="Red" xmp:Rating="5"')
    Copies(root, state).clean({"a/1.jpg": 1, "a/1.xmp": fuller, "b/1.jpg": 1, "b/1.xmp": RATED})
    assert len(api.purge(apply=False, last_copies=True, state=state).operations) == 2
    (root / "a/1.xmp").write_bytes(xmp('xmp:Label="Red"'))
    (skipped,) = api.purge(apply=True, last_copies=True, state=state).skipped
    assert skipped.path.endswith("b/1.xmp") and os.path.exists(skipped.path)


def test_purge_keeps_a_version_whose_tags_only_the_keepers_sidecar_had(root, state):
    fates = {
        "unchanged": RATED,
        "added to": xmp('xmp:Label="Red" xmp:Rating="5"'),
        "replaced": xmp('xmp:Label="Red"'),
        "emptied": b"",
        "deleted": None,
    }
    for seed, fate in enumerate(fates):
        master = keepers.saved(keepers.photo(seed), quality=95)
        small = keepers.scaled(keepers.opened(master), 0.5)
        version = keepers.saved(small, quality=85, xmp=keepers.xmp(rating=5))
        write(root / fate, {"k.jpg": master, "k.xmp": RATED, "small.jpg": version})
    report = api.scan(root, similar=True, state=state)
    assert len(api.apply(api.plan(report, similar=True, state=state)).operations) == 5
    for fate, data in fates.items():
        (root / fate / "k.xmp").unlink()
        if data is not None:
            write(root / fate, {"k.xmp": data})
    purged = api.purge(apply=True, last_copies=True, state=state)
    assert {item.path.split("/")[-2] for item in purged.operations} == {"unchanged", "added to"}
    assert ["has its rating" in item.reason for item in purged.skipped] == [True] * 3
