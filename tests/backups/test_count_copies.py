"""The count of copies, on catalogues that are made up, against the obvious way to count."""

import os
import shutil
import tempfile
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from axdup import copies
from axdup.backups.copies import find_copies
from axdup.backups.copies_text import render_text
from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.drive_store import DriveStore, Run
from axdup.catalogue.state_folder import State
from axdup.model.drives import Lapse
from axdup.model.paths import is_within
from tests.support.helpers import small_disk

FOLDERS = ["", "a/", "a/b/", "ab/", "\udce9/"]


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    """On a disk, making each catalogue would wait for a sync."""
    with small_disk(tmp_path_factory.mktemp("counting") / "memory", "256m") as folder:
        empty = State(folder / "empty")
        with empty.locked():
            Catalogue(str(empty.workdir)).close()
        yield folder


def digest_of(number):
    """Contents 0 to 2 differ only in their last byte, and so share a key. Content 0 is empty."""
    return bytes([number // 3]) * 31 + bytes([number % 3])


def make_state(folder, drives):
    """Each drive is its disk and {(prefix, name): (content, health)}. All are away."""
    state, ids = State(tempfile.mkdtemp(dir=folder)), count(1)
    shutil.copytree(folder / "empty", state.path, symlinks=True, dirs_exist_ok=True)
    with Catalogue(str(state.workdir)) as catalogue:
        store = DriveStore(catalogue)
        for number, (disk, files) in enumerate(drives):
            drive = store.add(f"d{number}", f"uuid:{disk}", "/", f"/away/d{number}", disk)
            runs = {}
            for (prefix, name), (content, _) in sorted(files.items()):
                file = next(ids)
                store.db.execute(
                    "INSERT INTO files VALUES (?, 1, ?, 1, ?, 1, 1, NULL, ?, 1, NULL)",
                    (file, name.encode(), content, digest_of(content)),
                )
                run = runs.get(prefix, Run(drive.id, file, file, os.fsencode(prefix), None))
                runs[prefix] = run._replace(last_file=file)
            store.set_files(drive, runs.values(), 86400)
            health = {"".join(key): value[1] for key, value in files.items()}
            for file in list(store.files(drive)):
                if health[file.path] == "damaged":
                    store.mark_damaged(file, "rot")
                elif health[file.path] != "sound":
                    store.save_lapses([file._replace(lapse=health[file.path])])
    return state.path


def test_the_count_is_that_of_a_naive_one(memory):
    places = st.tuples(st.sampled_from(FOLDERS), st.sampled_from(["1.jpg", "2.txt", "Thumbs.db"]))
    health = st.sampled_from(["sound", "sound", "sound", "damaged", Lapse.UNREAD, Lapse.GONE])
    files = st.dictionaries(places, st.tuples(st.integers(0, 7), health), max_size=10)
    drives = st.lists(st.tuples(st.sampled_from("xyz"), files), min_size=1, max_size=4)

    @settings(max_examples=30)
    @given(drives, st.sampled_from([None, 1, 2, 3]), st.sampled_from([None, *FOLDERS]))
    def check(drives, fewer_than, prefix):
        everything = [
            (f"/away/d{number}/{''.join(place)}", disk, content, health)
            for number, (disk, files) in enumerate(drives)
            for place, (content, health) in files.items()
        ]
        top = "/away" if prefix is None else f"/away/d0/{prefix}".rstrip("/")
        asked = [file for file in everything if is_within(file[0], top)]
        if prefix and not asked:
            return
        expected = {}
        for path, _, content, its_health in asked:
            same = [file for file in everything if file[2] == content]
            disks = {disk for _, disk, _, health in same if health == "sound"}
            has_bytes = content or its_health == "damaged"
            if has_bytes and not path.endswith("Thumbs.db") and len(disks) < (fewer_than or 9):
                expected[digest_of(content).hex()] = content, len(disks), sorted(x[0] for x in same)

        paths = [] if prefix is None else [top]
        answer = copies(paths, fewer_than=fewer_than, state=make_state(memory, drives))
        assert sorted(
            (x.digest, (x.size, x.copies, sorted(file.path for file in x.files)))
            for x in answer.contents
        ) == sorted(expected.items())
        sound = {path for path, _, _, health in everything if health == "sound"}
        for content in answer.contents:
            assert all((x.problem is None) == (x.path in sound) for x in content.files)
            assert [x.drive for x in content.files] == sorted(x.path[6:8] for x in content.files)
        assert answer.too_few == bool(fewer_than and expected)
        assert bool(answer.commands or answer.advice) == answer.too_few
        assert sum(x.files for x in answer.folders) == len(expected)
        assert sum(x.bytes for x in answer.folders) == sum(x[0] for x in expected.values())
        assert all(is_within(folder.path, top) for folder in answer.folders)

    check()


@pytest.mark.parametrize(
    ("years", "listed", "largest"), [(1, 30, "p/0/29"), (3, 3, "p/2"), (25, 25, "p/24")]
)
def test_many_folders_make_a_short_list_with_the_largest_first(memory, years, listed, largest):
    prefixes = [f"p/{year}/{day}/" for year in range(years) for day in range(30)]
    files = {(prefix, "1.jpg"): (size, "sound") for size, prefix in enumerate(prefixes, start=1)}
    with find_copies(State(make_state(memory, [("x", files)])), [], 2) as (answer, _):
        text = "".join(render_text(answer))
    assert (len(answer.folders), answer.folders[0].path) == (listed, f"/away/d0/{largest}")
    assert text.count("/away/") == min(listed, 20)
    assert (f"in {listed - 20} more folders" in text) == (listed > 20)
    assert f"d0 is away, and has {len(files)} of them (as of 1970-01-02)" in text
    assert "There is no drive on another disk" in text
