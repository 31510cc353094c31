"""Groups that are made as columns are those that are made one by one."""

import os
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from axdup.model.files import KNOWN, ROW, Files, Folder
from axdup.model.inventory import Entanglement, Inventory
from axdup.model.landmarks import Landmark, RecordedLandmarks
from axdup.model.listed import Listed
from axdup.scanning import grouping, plain_groups
from axdup.scanning.entanglement import duplicates_among

FOLDERS = ["/", "/p", "/p/a", "/p/a b", "/p/a/b", "/p/Backup", "/p/.x", "/p/é", "/p/\udce9"]
SPECIAL_FOLDERS = ["/p/.cache", "/p/x.app", "/p/marked", "/p/marked/in", "/ref"]
NAMES = ["1.jpg", "2.jpg", "1 (1).jpg", "COPY.jpg", "İopy.jpg", "top.jpg", ".trashed-1-x.jpg"]
ODD_NAMES = ['"\\\n.jpg', "\x7f😀.jpg", "space ", "\udcff.jpg"]


def as_files(tree):
    """From {(folder, name): (content, time)}."""
    folders = sorted({folder for folder, _ in tree})
    rows = np.zeros(len(tree), ROW)
    for row, ((folder, _), (content, time)) in zip(rows, sorted(tree.items()), strict=True):
        row["folder"], row["size"], row["mtime_ns"] = folders.index(folder), 700 * content, time
        # Two of them start alike.
        row["digest"], row["digest_state"] = bytes([content // 2] * 31 + [content % 2]), KNOWN
    names = b"".join(os.fsencode(name) + b"\0" for _, name in sorted(tree))
    return Files([Folder(path, "", path, 0, True) for path in folders], names, rows)


def one_by_one(files, inventory, keep):
    numbers = np.arange(len(files))
    columns = files.rows[numbers][["digest", "size", "mtime_ns"]].tolist()
    rows = sorted(
        (digest.hex(), path, *rest)
        for path, (digest, *rest) in zip(files.raw_paths(numbers), columns, strict=True)
    )
    return grouping.find_copies(rows, inventory, keep)


def inventory_with(mark="drive", tie=None, path=None):
    def tied(name, value):
        return {path: value} if tie == name else {}

    return Inventory(
        *(("/", "/ref"), ("/ref",), "", 0, 0),
        links=tied("link", ["/p/0.jpg"]),
        companions=tied("companion", (0, ("xmp",))),
        partial=[],
        left_out=[],
        skipped=[],
        entanglement=Entanglement(
            storage=tied("storage", None),
            symlink_targets=tied("symlink", "/p/link"),
            attributes=tied("tag", ("user.x=00",)),
        ),
        landmarks=RecordedLandmarks.of(
            [Landmark(mark, "/p/marked", "M")],
            tied("pool", ()),
            tied("drive", Landmark("drive", "/p", "D")),
        ),
        damaged=list(tied("damage", None)),
    )


def listing(inventory, tree, kinds):
    """The files take turns to be listed in each of these ways."""
    listed = {}
    for at, (folder, name) in enumerate(tree):
        if one := kinds[at % len(kinds)]:
            listed.setdefault(folder, {})[name] = one
    return replace(inventory, landmarks=replace(inventory.landmarks, listed=listed))


ITEM = Listed("L", "/p/a.lrcat")
KINDS = [
    *(None, ITEM, ITEM._replace(library="/\udce9 é.lrcat"), ITEM._replace(synced=("/p", "S"))),
    *(ITEM._replace(role=role) for role in ("binned", "companion", "own")),
]
places = st.tuples(
    st.sampled_from(FOLDERS * 2 + SPECIAL_FOLDERS), st.sampled_from(NAMES * 2 + ODD_NAMES)
)
TIES = ["link", "companion", "storage", "symlink", "tag", "pool", "drive", "damage"]


@settings(max_examples=300, phases=[Phase.generate])
@given(
    st.dictionaries(
        places, st.tuples(st.integers(0, 5), st.integers(1, 2)), min_size=6, max_size=20
    ),
    st.sampled_from(["drive", "synced", "card", "library"]),
    st.sampled_from(TIES),
    st.lists(st.sampled_from(["newest", "oldest", "shortest", "2.*", "a"]), max_size=2),
    st.just([None]) | st.lists(st.sampled_from(KINDS[:3] * 3 + KINDS), min_size=1, max_size=3),
)
def test_they_are_those_that_are_made_one_by_one(tree, mark, tie, keep, kinds):
    files, inventory = as_files(tree), inventory_with(mark, tie, os.path.join(*next(iter(tree))))
    files, inventory = files.only(duplicates_among(files)), listing(inventory, tree, kinds)
    plain, left = plain_groups.find_plain(files, inventory, keep)
    rest = one_by_one(files.only(left), inventory, keep)
    expected = one_by_one(files, inventory, keep)
    assert sorted(plain + rest.plain) == sorted(expected.plain)
    assert rest.entangled == expected.entangled


@pytest.mark.parametrize("kind", KINDS[:3])
def test_ordinary_duplicates_are_all_plain_and_no_batch_parts_a_group(monkeypatch, kind):
    monkeypatch.setattr(plain_groups, "_FILES_AT_ONCE", 10)
    tree = {
        (folder, name): (content, 1)
        for folder in FOLDERS[:-1]
        for content, name in enumerate(NAMES[:-1] + ODD_NAMES[:-1], start=1)
    }
    files, inventory = as_files(tree), listing(inventory_with(), tree, [kind])
    plain, left = plain_groups.find_plain(files, inventory, ())
    assert sorted(plain) == sorted(one_by_one(files, inventory, ()).plain)
    assert (len(plain), left.any()) == (9, False)
