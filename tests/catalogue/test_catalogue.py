"""What the catalogue recalls is true, and it forgets nothing that is."""

import os
import tempfile
from pathlib import Path

import numpy as np
from blake3 import blake3
from hypothesis import given, settings
from hypothesis import strategies as st

from axdup.catalogue import pruning
from axdup.catalogue.catalogue import Catalogue
from axdup.model.settings import Settings
from axdup.scanning import hashing, read_files
from axdup.scanning.survey import survey
from axdup.scanning.walk import walk
from tests.support.helpers import content, settle, write
from tests.support.mounts import sshfs

folders = st.sampled_from("abc")
steps = st.one_of(
    st.tuples(
        st.just("write"), folders, st.sampled_from(["1.jpg", "\udce9.png"]), st.integers(0, 2)
    ),
    st.tuples(st.just("swap"), folders, folders),
    st.tuples(st.just("scan"), st.booleans(), st.sampled_from([("jpg",), ("*",)])),
    st.tuples(st.just("prune")),
)


def scan(catalogue, root, **options):
    def read(files, kind, wanted):
        return hashing.hash_files(files, kind, hashing.to_read(files, kind, wanted), 1, catalogue)

    return survey(Settings((str(root),), **options), catalogue, [read])


def swap(one, other):
    if one != other:
        one.rename(one.with_name("aside"))
        other.rename(one)
        one.with_name("aside").rename(other)


def test_each_scan_stays_as_it_saw_the_files_and_none_is_read_twice(tmp_path, monkeypatch):
    monkeypatch.setattr(read_files, "is_settled", lambda *_: True)

    @settings(max_examples=60)
    @given(st.lists(steps, min_size=6, max_size=20))
    def check(history):
        top = Path(tempfile.mkdtemp(dir=tmp_path))
        root, seen, writes, hashed = top / "photos", {}, 0, 0
        for folder in "abc":
            (root / folder).mkdir(parents=True)
        with Catalogue(str(top)) as catalogue:
            for step, *arguments in history:
                if step == "write":
                    folder, name, seed = arguments
                    (root / folder / name).write_bytes(content(seed))
                    writes += 1
                    os.utime(root / folder / name, (writes, writes))
                elif step == "swap":
                    swap(*(root / folder for folder in arguments))
                elif step == "prune":
                    pruning.prune(catalogue)
                else:
                    quick, extensions = arguments
                    found = scan(catalogue, root, quick=quick, extensions=extensions)
                    hashed += found.tally.files_hashed
                    paths = root.glob(f"*/*.{extensions[0]}")
                    truth = {str(path): blake3(path.read_bytes()).hexdigest() for path in paths}
                    seen[found.inventory.listing] = truth
            assert hashed <= writes
            for listing, truth in seen.items():
                listed = {file.path: file.digest for file in catalogue.listed(listing)}
                assert listed.keys() == truth.keys()
                for path, digest in listed.items():
                    is_unique = list(truth.values()).count(truth[path]) == 1
                    assert digest == truth[path] or (digest is None and is_unique)

    check()


def test_a_folder_is_not_taken_for_another_that_had_its_inode_number(root, tmp_path):
    write(root, {"a/1.jpg": 1, "b/1.jpg": 2})
    for folder in "ab":
        os.utime(root / folder / "1.jpg", (1e9, 1e9))
    digests, inodes = set(), set()
    with Catalogue(str(tmp_path)) as catalogue:
        for folder in "ab":  # sshfs numbers the files in the order that they are asked for
            with sshfs(root, tmp_path / f"mount-{folder}") as view:
                listing = scan(catalogue, view / folder).inventory.listing
                inodes.add((view / folder / "1.jpg").stat().st_ino)
            digests.update(file.digest for file in catalogue.listed(listing))
    assert (len(inodes), len(digests)) == (1, 2)


def test_a_file_dated_beyond_64_bits_of_nanoseconds_is_catalogued(root, tmp_path):
    write(root, {"a.jpg": 1})
    os.utime(root / "a.jpg", (12e9, 12e9))
    write(root, {"b.jpg": 1})
    with Catalogue(str(tmp_path)) as catalogue:
        assert [scan(catalogue, root).tally.files_hashed for _ in range(2)] == [2, 0]
        rows = catalogue.db.execute("SELECT * FROM latest_contents").fetchall()
    assert rows == [(blake3(content(1)).hexdigest(), 10_000, 2)]


def test_a_folder_that_was_only_sampled_waits_for_its_digests(root, tmp_path):
    write(root, {"a/1.jpg": 1, "b/2.jpg": 2})
    settle()
    files = walk(Settings((str(root),))).files
    with Catalogue(str(tmp_path)) as catalogue:
        hashing.hash_files(files, "sample", np.array([0, 1]), 1, catalogue)
        hashing.hash_files(files, "digest", np.array([0]), 1, catalogue)
        catalogue.save_so_far(files, "digest")
        assert (files.rows["id"] != 0).tolist() == [True, False]
        catalogue.save(files)
        assert catalogue.db.execute("SELECT count(sample) FROM files").fetchone() == (2,)


def test_what_was_saved_halfway_is_not_read_again(root, tmp_path):
    write(root, {"a/1.jpg": 1, "a/2.jpg": 2, "b/3.jpg": 3})
    settle()
    files = walk(Settings((str(root),))).files
    with Catalogue(str(tmp_path)) as catalogue:
        hashing.hash_files(files, "digest", np.array([0]), 1, catalogue)
        catalogue.save_so_far(files)
        assert (files.rows["id"] != 0).tolist() == [True, True, False]
        assert scan(catalogue, root).tally.files_hashed == 2
