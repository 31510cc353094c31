import os
import shutil
import sqlite3
import tempfile
import unicodedata
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from axdup.catalogue.library_store import LibraryStore
from axdup.libraries.lookup import Libraries
from axdup.libraries.read_ahead import ReadAhead
from axdup.libraries.reader import all_readers
from axdup.libraries.tables import RowsById
from axdup.model.errors import AxdupError
from axdup.model.landmarks import Landmark, marked_by
from axdup.model.libraries import Item
from tests.support.helpers import content, mounted, snapshot, write
from tests.support.libraries import change, items_of, lightroom
from tests.support.picasa import picasa_ini


@pytest.fixture
def look(tmp_path):
    (tmp_path / "workdir").mkdir()
    with ExitStack() as stack:

        def look(*roots, named=(), landmarks=(), with_tags=True):
            paths = str(tmp_path / "workdir"), [str(root) for root in roots], map(str, named)
            return stack.enter_context(Libraries(*paths, landmarks, with_tags=with_tags))

        yield look


def listed(libraries, folder):
    paths = (path for path in folder.rglob("*") if libraries.entries(str(path)))
    return sorted(str(path.relative_to(folder)) for path in paths)


@pytest.mark.parametrize("reader", all_readers(), ids=lambda reader: reader.program)
def test_a_walk_notices_each_readers_catalogue(reader):
    for pattern in reader.catalogues:
        name = os.path.basename(pattern).replace("*", "x")
        assert "library" in [landmark.kind for landmark in marked_by("/", [name], ())]


def test_libraries_are_found_in_each_way(tmp_path, root, look, monkeypatch):
    monkeypatch.setenv("AXDUP_LIBRARY_HOME", str(tmp_path / "ho[m]e"))
    places = {
        "inside": root / "deep/in/c.lrcat",
        "above": tmp_path / "c.LRCAT",
        "usual": tmp_path / "ho[m]e/Pictures/Lightroom/c.lrcat",
        "named": tmp_path / "far/c.lrcat",
    }
    for path in *places.values(), tmp_path / "far/other.lrcat", root / "deep/in/._c.lrcat":
        lightroom(path, root, ["a.jpg"])
    mark = Landmark("library", str(root / "deep/in"), "Lightroom")
    libraries = look(root, named=[places["named"]], landmarks=[mark])
    assert sorted((x.found, Path(x.path)) for x in libraries.all) == sorted(places.items())
    assert libraries.replaces(mark) and not libraries.warnings
    places["above"].unlink()
    assert sorted(x.found for x in look().all) == ["known", "known", "usual"]


def test_a_library_of_one_folder_is_remembered_only_near_it(root, tmp_path, look):
    write(root, {"a/1.jpg": 1}, settled=False)
    picasa_ini(root / "a", {"1.jpg": {"star": "yes"}})
    look(root / "a")
    assert listed(look(root), root) == ["a/1.jpg"]
    assert not look(tmp_path / "other").all


def test_a_name_that_is_no_library_is_refused(root, look):
    write(root, {"notes.txt": 1}, settled=False)
    with pytest.raises(AxdupError, match="is not there"):
        look(named=[root / "c.lrcat"])
    for path in root, root / "notes.txt":
        with pytest.raises(AxdupError, match=r"no library that axdup can read.*\*\.lrcat"):
            look(named=[path])


@pytest.mark.parametrize(
    ("written", "relative", "now"),
    [
        ("/Users/a/Shots", "../../Renamed/", "Renamed"),
        ("D:/Shots", None, "Shots"),
        (r"D:\My\Shots", None, "my/shots"),
        ("//nas/share/Shots", None, "Shots"),
        ("/Volumes/Old/Shots", None, "elsewhere/Shots"),
        ("C:/Users/a/lr/Shots", None, "lr/Shots"),
    ],
)
def test_files_are_found_after_a_move(root, look, written, relative, now):
    write(root, {f"{now}/2020/a.jpg": 1, f"{now}/2020/b.jpg": 2, "old/a.jpg": 1}, settled=False)
    catalogue = lightroom(root / "lr/cat/c.lrcat", written, ["2020/a.jpg"], relative)
    assert listed(look(root, root / "elsewhere", named=[catalogue]), root) == [f"{now}/2020/a.jpg"]


def test_a_copy_of_a_folder_is_listed_only_if_it_came_with_the_catalogue(root, look):
    write(root, {"Pictures/2020/a.jpg": 1, "2020/a.jpg": 1}, settled=False)
    catalogue = lightroom(root / "Pictures/c.lrcat", root / "Pictures", ["2020/a.jpg"])
    assert listed(look(root, named=[catalogue]), root) == ["Pictures/2020/a.jpg"]
    shutil.copytree(root / "Pictures", root / "disk/Pictures")
    catalogue.unlink()
    libraries = look(root / "disk/Pictures")
    assert listed(libraries, root) == ["Pictures/2020/a.jpg", "disk/Pictures/2020/a.jpg"]
    for path in listed(libraries, root):
        assert [x.item.original for x in libraries.entries(f"{root}/{path}")] == [f"{root}/{path}"]


def test_another_cards_files_are_not_taken_for_those_of_a_disk_that_is_away(root, look):
    write(root, {"100CANON/IMG_1.JPG": content(1, 500)}, settled=False)
    lightroom(root / "c.lrcat", "E:/DCIM", {"100CANON/IMG_1.JPG": {"size": 501}})
    libraries = look(root)
    (library,) = libraries.all
    assert [item.absent for item in libraries.items(library)] == [("E:/DCIM/100CANON/IMG_1.JPG",)]
    assert not libraries.replaces(library.landmark)
    assert "None of the folders" in libraries.warnings[0]
    write(root, {"100CANON/IMG_1.JPG": content(1, 501)}, settled=False)
    assert listed(look(root), root) == ["100CANON/IMG_1.JPG"]
    assert look(root).key != libraries.key


def test_no_file_stands_in_for_a_lost_one_whose_name_differs_in_case(root, tmp_path):
    write(root, {"a.jpg": 1}, settled=False)
    catalogue = lightroom(tmp_path / "c.lrcat", root, ["A.jpg", "a.jpg"])
    assert [item.absent for item in items_of(catalogue, tmp_path)] == [(f"{root}/A.jpg",), ()]


def test_a_folder_is_known_behind_a_symlink_and_a_second_mount(root, tmp_path, look):
    write(root, {"a.jpg": 1}, settled=False)
    (tmp_path / "link").symlink_to(root)
    (second := tmp_path / "second").mkdir()
    catalogue = lightroom(tmp_path / "c.lrcat", tmp_path / "link", ["a.jpg"])
    with mounted(second, "--bind", root):
        libraries = look(named=[catalogue])
        assert listed(libraries, root) == listed(libraries, second) == ["a.jpg"]


_SPELLINGS = [str, str.upper, lambda name: unicodedata.normalize("NFD", name)]
_FILE = st.tuples(
    st.sampled_from(["å/", "b/", "b/é/", ""]), st.sampled_from(["x.jpg", "ö.jpg", "y z.jpg"])
).map("".join)


@settings(max_examples=15)
@given(st.sets(_FILE), st.dictionaries(_FILE, st.sampled_from(_SPELLINGS)))
def test_a_file_is_listed_however_its_name_is_spelled(on_disk, in_library):
    with tempfile.TemporaryDirectory() as workdir:
        (root := Path(workdir, "photos")).mkdir()
        write(root, dict.fromkeys(on_disk, b""), settled=False)
        lightroom(root / "c.lrcat", root, [spell(path) for path, spell in in_library.items()])
        with Libraries(workdir, [str(root)]) as libraries:
            assert listed(libraries, root) == sorted(on_disk & in_library.keys())
            lost = [item for item in libraries.items(libraries.all[0]) if item.absent]
            assert len(lost) == len(in_library.keys() - on_disk)


@given(st.lists(st.integers(0, 9)), st.sets(st.integers(0, 9)))
@settings(max_examples=30)
def test_rows_are_taken_by_id(ids, wanted):
    rows = sorted((id_, number) for number, id_ in enumerate(ids))
    by_id = RowsById([(None, 0), *rows, ("text", 0)])
    for id_ in sorted(wanted):
        assert by_id.take(id_) == [row[1:] for row in rows if row[0] == id_]


def test_an_open_library_is_read_with_its_log_and_left_as_it_is(root, tmp_path):
    catalogue = lightroom(tmp_path / "live/c.lrcat", root, ["a.jpg"])
    with closing(sqlite3.connect(catalogue, isolation_level=None)) as program:
        program.executescript("PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL")
        for stars in 3, 4:
            program.execute("UPDATE Adobe_images SET rating = ?", (stars,))
            before = snapshot(catalogue.parent)
            assert [item.stars for item in items_of(catalogue, tmp_path)] == [stars]
            assert snapshot(catalogue.parent) == before
    assert sorted(before) == ["c.lrcat", "c.lrcat-wal"]
    assert not (tmp_path / "workdir/library-copy").exists()


def test_an_unchanged_library_is_not_read_again(root, look, monkeypatch):
    write(root, {"a.jpg": 1}, settled=False)
    catalogue = lightroom(root / "c.lrcat", root, ["a.jpg"])
    key = look(root).key
    with monkeypatch.context() as patch:
        patch.delattr(shutil, "copyfile")
        assert (look(root).key, listed(look(root), root)) == (key, ["a.jpg"])
    change(catalogue, "DELETE FROM Adobe_images")
    assert look(root).key != key and listed(look(root), root) == []


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.write_bytes(content(1)), "not a database"),
        (lambda path: os.truncate(path, 20_000), "malformed"),
        (lambda path: os.truncate(path, 0), "it has no table"),
        (lambda path: os.mkfifo(f"{path}-wal"), "not a regular file"),
        (
            lambda path: change(path, "ALTER TABLE AgLibraryFile DROP baseName"),
            "no column baseName",
        ),
        (lambda path: change(path, "UPDATE AgLibraryFile SET baseName = 5"), "makes no sense"),
        (lambda path: change(path, "DELETE FROM AgLibraryFolder"), "folder that it does not have"),
    ],
)
def test_an_unreadable_library_says_why_and_lists_what_it_last_did(root, look, damage, cause):
    write(root, {"a.jpg": 1}, settled=False)
    catalogue = lightroom(root / "c.lrcat", root, ["a.jpg"])
    look(root)
    damage(catalogue)
    libraries = look(root)
    (warning,) = libraries.warnings
    assert cause in warning and str(catalogue) in warning
    assert not libraries.replaces(libraries.all[0].landmark)
    assert listed(libraries, root) == ["a.jpg"]


def test_what_was_read_ahead_is_not_read_again(root, tmp_path, look, monkeypatch):
    write(root, {"a.jpg": 1, "broken.lrcat": 2}, settled=False)
    lightroom(root / "c.lrcat", root, ["a.jpg"])
    monkeypatch.setattr("axdup.libraries.read_ahead._WORTH_A_PROCESS", 0)
    with ReadAhead(str(tmp_path / "workdir"), [str(root)], []) as libraries:
        libraries.begin()
    (root / "broken.lrcat").unlink()
    monkeypatch.delattr(shutil, "copyfile")
    assert listed(look(root, with_tags=False), root) == ["a.jpg"]


def test_tags_are_read_when_first_needed_and_then_serve_all(root, look, monkeypatch):
    write(root, {"a.cr2": 1, "a.jpg": 2}, settled=False)
    said = {"sidecars": "jpg", "size": 5, "rating": 4, "albums": ["Rome"], "title": "Forum"}
    lightroom(root / "c.lrcat", root, {"a.cr2": said})

    def item(with_tags):
        return look(root, with_tags=with_tags).entries(str(root / "a.jpg"))[0].item

    skimmed, whole = item(with_tags=False), item(with_tags=True)
    assert (skimmed.stars, skimmed.tags.title, whole.tags.title) == (4, "", "Forum")
    assert skimmed._replace(tags=whole.tags) == whole
    monkeypatch.delattr(shutil, "copyfile")
    assert item(with_tags=False) == item(with_tags=True) == whole


def test_a_program_with_no_reader_keeps_its_folder(root, look):
    write(root, {"x.imd5": 1}, settled=False)
    libraries = look(root)
    assert "IMatch" in libraries.warnings[0]
    assert not libraries.replaces(libraries.all[0].landmark)


def test_previews_belong_to_their_library(root, look):
    write(root, {"c Previews.lrdata/1/a.jpg": 1, "c.lrcat-data/b": 2, "c.jpg": 3}, settled=False)
    lightroom(root / "c.lrcat", root, [])
    libraries = look(root)
    unowned = [path.name for path in root.rglob("*") if not libraries.owner_of(str(path))]
    assert unowned == ["c.jpg"]


def test_the_store_keeps_any_name_until_the_library_is_gone(tmp_path):
    item, path = Item(os.fsdecode(b"/caf\xe9/\xff.jpg")), str(tmp_path / "gone.db")
    with LibraryStore(str(tmp_path)) as store:
        with store.writing():
            store.replace(path, "key", [item], {})
        assert list(store.items_in(store.folders_of(path)[0].id)) == [item]
        store.forget_those_gone()
        for table in "libraries", "library_folders", "library_files", "library_items":
            assert not store.db.execute(f"SELECT * FROM {table}").fetchall()
