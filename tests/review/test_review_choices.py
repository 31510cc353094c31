"""Choices made in a review, and what `axdup clean` makes of them."""

import fcntl
import os
import sqlite3
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from blake3 import blake3
from hypothesis import example, given, settings
from hypothesis import strategies as st

from axdup.catalogue.state_folder import State
from axdup.cleaning.clean import preview
from axdup.cleaning.clean_options import Request
from axdup.model.errors import AxdupError
from axdup.model.report import Group, Member, Report, Stats
from axdup.review.choices import Choices
from axdup.review.review import Review
from tests.support.helpers import content, edit_in_place, snapshot, write
from tests.support.reviewing import jpeg, reviewing
from tests.support.unscanned import Routes, all_copies, report_file, versions

PHOTO = "same-photo"


def names(root):
    return sorted(name for name in snapshot(root) if not name.startswith(".axdup"))


class Album:
    """A photo in two or more sizes, with the report that a scan would make of it."""

    def __init__(self, axdup, root, **more):
        write(root, {"a/big.jpg": jpeg(1), "b/small.jpg": jpeg(1, 240), **more})
        sizes = "a/big.jpg", "c/mid.jpg", "b/small.jpg", "d/tiny.jpg"
        group = versions(root, *(name for name in sizes if (root / name).exists()))
        self._axdup, self._report = axdup, report_file(root, group, *all_copies(root))

    def review(self):
        return Routes(self._axdup, self._report)

    def clean(self, *options, expect=0):
        return self._axdup("clean", "--report", self._report, "--apply", *options, expect=expect)


def test_choices_survive_a_restart_a_rescan_and_a_prune(axdup, root):
    write(root, {f"{folder}/{n}.jpg": n for folder in "abc" for n in range(4)})
    axdup("scan", root)
    review = Routes(axdup)
    review.choose("keeper", "c/0.jpg")
    review.choose("toggle", "b/1.jpg")
    review.choose("distinct", "a/2.jpg")
    review.choose("keeper", "b/3.jpg")
    review.choose("reset", "b/3.jpg")
    fates = review.fates()
    axdup("scan", root, "--full")
    axdup("prune", "--keep-scans", "1")
    review = Routes(axdup)
    assert review.fates() == fates
    axdup("clean", "--apply")
    assert names(root) == [
        *("a/1.jpg", "a/2.jpg", "a/3.jpg", "b/1.jpg", "b/2.jpg", "c/0.jpg", "c/2.jpg")
    ]


def test_a_choice_lapses_when_the_files_change(axdup, root):
    album = Album(axdup, root, **{"a/x.mov": 1, "b/x.mov": 1})
    review = album.review()
    review.choose("keeper", "b/x.mov")
    review.choose("keeper", "a/big.jpg", PHOTO)
    album = Album(axdup, root, **{"a/x.mov": 2, "b/x.mov": 2, "a/big.jpg": jpeg(1, 470)})
    album.clean()
    assert names(root) == ["a/big.jpg", "a/x.mov", "b/small.jpg"]


def test_the_last_file_cannot_be_dropped_nor_a_lost_one_kept(axdup, root):
    album = Album(axdup, root, **{"a/x.mov": 1, "b/x.mov": 1})
    review = album.review()
    assert "must stay" in review.choose("toggle", "a/x.mov", expect=409)["error"]
    review.choose("toggle", "a/big.jpg", PHOTO)
    review.choose("toggle", "b/small.jpg", PHOTO, expect=409)
    (root / "b/x.mov").unlink()
    review.choose("keeper", "b/x.mov", expect=409)
    assert review.files("exact")["b/x.mov"][1]["trouble"] == "missing"


@pytest.mark.parametrize("action", ["delete", "hardlink", "symlink"])
def test_a_dropped_version_only_ever_goes_to_quarantine(axdup, root, action):
    album = Album(axdup, root, **{"c/small.jpg": jpeg(1, 240)})
    before = snapshot(root)
    review = album.review()
    review.choose("keeper", "a/big.jpg", PHOTO)
    assert set(review.fates().values()) == {"remove"}
    album.clean("--action", action)
    assert names(root) == ["a/big.jpg"]
    assert "--last-copies" in axdup("purge", "--apply")
    assert [data for data, *_ in snapshot(root).values()].count(jpeg(1, 240)) == 2
    axdup("undo")
    assert snapshot(root) == before


def test_purge_deletes_a_version_only_when_told_and_while_its_keeper_is_whole(axdup, root):
    album = Album(axdup, root)
    review = album.review()
    review.choose("keeper", "a/big.jpg", PHOTO)
    album.clean()
    edit_in_place(root / "a/big.jpg", 900)
    assert "changed since the review" in axdup("purge", "--last-copies", "--apply", expect=3)
    edit_in_place(root / "a/big.jpg", 900)
    axdup("purge", "--last-copies", "--apply")
    assert list(snapshot(root)) == ["a/big.jpg"]
    assert "no exact copy" in axdup("undo", expect=3)


@pytest.mark.parametrize("name", ["a/big.jpg", "b/small.jpg"])
def test_a_version_stays_if_either_file_differs_from_what_was_reviewed(axdup, root, name):
    album = Album(axdup, root)
    review = album.review()
    review.choose("keeper", "a/big.jpg", PHOTO)
    edit_in_place(root / name, 900)
    assert "changed since the review" in album.clean(expect=3)
    assert names(root) == ["a/big.jpg", "b/small.jpg"]


def test_versions_that_were_not_seen_or_have_a_sidecar_stay(axdup, root):
    more = {"c/mid.jpg": jpeg(1, 300), "c/mid.xmp": b"edits", "d/tiny.jpg": jpeg(1, 200)}
    album = Album(axdup, root, **more)
    review = album.review()
    review.choose("keeper", "a/big.jpg", PHOTO, seen=[0, 1, 2])
    assert "mid.xmp" in album.clean()
    assert names(root) == ["a/big.jpg", *more]


def test_companions_follow_the_keeper_and_references_stay(axdup, root):
    write(root, {f"{f}/1.{e}": e for f in "ab" for e in ("jpg", "cr2")})
    write(root, {"r/2.jpg": 2, "b/2.jpg": 2})
    axdup("scan", root, "--reference", root / "r")
    review = Routes(axdup)
    review.choose("keeper", "b/1.jpg")
    assert "reference" in review.choose("toggle", "r/2.jpg", expect=409)["error"]
    review.choose("keeper", "b/2.jpg")
    axdup("clean", "--apply")
    assert names(root) == ["b/1.cr2", "b/1.jpg", "b/2.jpg", "r/2.jpg"]


def test_preferring_a_folder_spares_versions_and_wider_choices_and_can_be_taken_back(axdup, root):
    album = Album(axdup, root, **{f"{f}/{n}.mov": n for f in "ab" for n in range(3)})
    review = album.review()
    review.choose("distinct", "a/2.mov")
    before = review.fates()
    group, file = review.files("exact")["b/0.mov"]
    assert review.get(f"folders/{group['key']}/{file['id']}")["folders"] == [f"{root}/b"]
    assert review.in_bulk("prefer", root / "b")["groups"] == 3
    assert review.fates(PHOTO) == {"a/big.jpg": "keeper", "b/small.jpg": "keep"}
    review.post("take-back")
    assert review.fates() == before
    assert review.in_bulk("prefer", root / "b", kind="exact")["groups"] == 2
    album.clean()
    assert names(root) == ["a/2.mov", "a/big.jpg", "b/0.mov", "b/1.mov", "b/2.mov", "b/small.jpg"]


def test_preferring_a_folder_keeps_a_version_that_has_a_copy_in_it(axdup, root):
    album = Album(axdup, root, **{"b/big.jpg": jpeg(1)})
    review = album.review()
    review.in_bulk("prefer", root / "b")
    album.clean()
    assert names(root) == ["b/big.jpg", "b/small.jpg"]


def test_a_newcomer_does_not_let_a_preferred_folder_override_not_duplicates(axdup, root):
    album = Album(axdup, root)
    review = album.review()
    review.choose("distinct", "a/big.jpg", PHOTO)
    album = Album(axdup, root, **{"c/mid.jpg": jpeg(1, 300)})
    review = album.review()
    review.in_bulk("prefer", root / "a")
    assert "remove" not in review.fates(PHOTO).values()


def test_a_choice_in_one_folder_leaves_those_in_another(axdup, root):
    write(root, {f"{folder}/{n}.jpg": 1 for folder in "xy" for n in range(2)})
    for folder, choice in ("x", "toggle"), ("y", "keeper"):
        review = Routes(axdup, report_file(root / folder, *all_copies(root / folder)))
        review.choose(choice, f"{folder}/1.jpg")
    (root / "report.json").unlink()
    axdup("clean", "--report", report_file(root, *all_copies(root)), "--apply")
    assert names(root) == ["x/0.jpg", "x/1.jpg", "y/1.jpg"]


def test_a_version_stays_if_a_second_kept_one_has_changed(axdup, root):
    album = Album(axdup, root, **{"c/mid.jpg": jpeg(1, 300)})
    review = album.review()
    review.choose("toggle", "b/small.jpg", PHOTO)
    edit_in_place(root / "c/mid.jpg", 900)
    assert "which you kept, has changed" in album.clean(expect=3)
    edit_in_place(root / "c/mid.jpg", 900)
    album.clean()
    assert names(root) == ["a/big.jpg", "c/mid.jpg"]


def test_the_copies_of_a_version_that_must_stay_are_still_cleaned(axdup, root):
    sidecars = {f"{folder}/small.xmp": b"edits" for folder in "bc"}
    album = Album(axdup, root, **{"c/small.jpg": jpeg(1, 240)}, **sidecars)
    review = album.review()
    review.choose("keeper", "a/big.jpg", PHOTO)
    album.clean()
    assert names(root) == ["a/big.jpg", "b/small.jpg", "b/small.xmp"]


def test_a_copy_whose_keeper_was_dropped_later_is_purged_as_a_version(axdup, root):
    album = Album(axdup, root, **{"c/small.jpg": jpeg(1, 240)})
    album.clean()
    review = album.review()
    review.choose("keeper", "a/big.jpg", PHOTO)
    album.clean()
    assert "2 reviewed photos" in axdup("purge", "--apply")
    axdup("purge", "--apply", "--last-copies")
    assert list(snapshot(root)) == ["a/big.jpg"]


def test_the_page_applies_only_the_plan_that_it_showed_and_only_with_the_lock(axdup, root):
    write(root, {"a/1.jpg": 1, "b/1.jpg": 1})
    report = report_file(root, *all_copies(root))
    with reviewing(axdup, "--no-browser", "--report", report) as review:
        key = review.get("plan")["key"]
        with open(axdup.state / "lock") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            assert "Another axdup" in review.work("apply", key=key)["error"]
        review.choose("keeper", "b/1.jpg")
        assert "has changed" in review.work("apply", key=key)["error"]
    assert names(root) == ["a/1.jpg", "b/1.jpg"]


def test_decisions_from_a_newer_release_stop_a_clean(axdup, root):
    write(root, {"a/1.jpg": 1, "b/1.jpg": 1})
    axdup("scan", root)
    sqlite3.connect(axdup.state / "decisions.sqlite").execute("PRAGMA user_version = 4")
    assert "newer axdup" in axdup.refuses("clean", "--apply")
    assert "newer axdup" in axdup.refuses("review")
    assert "b/1.jpg" in axdup("scan", root)


def report_of(root, copies):
    """Three versions of a photo, each with some exact copies."""
    groups, versions = [], []
    for version, count in enumerate(copies):
        data, paths = content(version, 10), [f"{root}/{version}-{n}.jpg" for n in range(count)]
        for path in paths:
            Path(path).write_bytes(data)
        digest = blake3(data).hexdigest()
        groups.append(Group("exact", digest, 0, tuple(Member(p, 10, p == paths[0]) for p in paths)))
        versions.append(Member(paths[0], 10, not version, digest=digest, kind=PHOTO))
    groups.append(Group(PHOTO, groups[0].digest, 0, tuple(versions)))
    return Report((root,), Stats(0, 0, 0), tuple(groups), ())


@settings(max_examples=60)
@given(
    st.tuples(*[st.integers(2, 3)] * 3),
    st.lists(st.tuples(st.sampled_from("kxxnr"), st.integers(0, 3), st.integers(0, 2)), max_size=8),
)
@example((2, 2, 2), [("k", 0, 1), ("k", 3, 0), ("r", 0, 0)])
def test_any_run_of_choices_leaves_what_a_naive_model_leaves(copies, choices):
    sizes = [*copies, 3]
    default = [{0}, {0}, {0}, {0, 1, 2}]
    kept = list(default)
    picked = {}  # for a version that was picked, the copy that stood for it
    chosen_among = set()
    with (
        tempfile.TemporaryDirectory(dir="/dev/shm") as folder,
        State(f"{folder}/state").locked() as state,
    ):
        report = report_of(os.path.realpath(folder), copies)
        review = Review(report, state)
        person = Choices(review)
        for choice, number, place in choices:
            shown, versions = [outcome.keeper for outcome in review.outcomes], kept[3]
            place, every = place % sizes[number], set(range(sizes[number]))
            wanted = {"k": {place}, "x": kept[number] ^ {place}, "n": every, "r": default[number]}
            if number < 3 and (choice == "k" or (choice == "x" and not wanted["x"])):
                kept[3] = kept[3] | {number}  # keeping a copy keeps its version
            kept[number] = wanted[choice] or kept[number]
            if number < 3 and wanted[choice]:
                (chosen_among.discard if choice == "r" else chosen_among.add)(number)
            if (number, choice) == (3, "r"):
                picked = {}
            elif (number == 3 and wanted[choice]) or kept[3] != versions:
                new = wanted[choice] if number == 3 and choice in "kn" else kept[3] - versions
                picked = {v: shown[v] for v in kept[3] & {*picked, *new}}
            for version in {0, 1, 2} - chosen_among:
                kept[version] = {picked.get(version, 0)}
            with suppress(AxdupError):
                if choice in "kx":
                    (person.keep_only if choice == "k" else person.toggle)(number, place, every)
                else:
                    (person.mark_distinct if choice == "n" else person.reset)(number)
        plan = preview(state, Request(report, "delete"))
        going = {Path(operation.path).stem for operation in plan.operations}
    staying = {f"{v}-{n}" for v in range(3) for n in range(copies[v])} - going
    assert staying
    assert staying == {
        f"{v}-{n}" for v in range(3) if v in kept[3] or len(kept[v]) > 1 for n in kept[v]
    }
