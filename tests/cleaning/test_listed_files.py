"""A file that a photo library lists is the keeper, and stays. Those beside it are cleaned."""

import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from axdup import AxdupError, plan, scan
from axdup.catalogue.state_folder import State
from axdup.libraries.lookup import Libraries
from axdup.review.choices import Choices
from axdup.review.review import open_review
from axdup.web.group_routes import group_views
from tests.support.apple_photos import ApplePhotos
from tests.support.helpers import snapshot, write
from tests.support.libraries import lightroom
from tests.support.mounts import bindfs
from tests.support.picasa import picasa_ini
from tests.support.reviewing import jpeg


def paths(items, root):
    return sorted(os.path.relpath(item["path"], root) for item in items)


def going(axdup, root, *options):
    return paths(axdup.json("clean", *options)["operations"], root)


def make_old(*files):
    for file in files:
        os.utime(file, (1000, 1000))


def test_a_listed_file_is_the_keeper_and_those_beside_it_are_cleaned(axdup, root):
    write(root, {"a/1.jpg": 1, "a/2.jpg": 2, "lr/p/1.jpg": 1, "lr/p/2.jpg": 2})
    make_old(*(root / "a").iterdir())
    photos = {"1.jpg": {"rating": 4, "albums": ["Trips|Rome"]}}
    catalogue = lightroom(root / "lr/My.lrcat", "D:/Photos", photos, relative="p/")
    groups = axdup.json("scan", root)["groups"]
    files = [file for group in groups for file in group["files"] if "library" in file]
    assert [(x["path"], x["keep"], x["library"]) for x in files] == [
        (f"{root}/lr/p/1.jpg", True, str(catalogue))
    ]
    said = f"the Lightroom library {catalogue}, with 4 stars, in the album Trips / Rome"
    assert f"{root}/lr/p/1.jpg  (in {said})" in axdup("clean")
    review = open_review(State(axdup.state), None)
    cards = [file for view in group_views(review, {0: 9, 1: 9}) for file in view["files"]]
    assert [card["protector"] for card in cards if card["protector"]] == [said]
    done = axdup.json("clean", "--apply")
    assert paths(done["operations"], root) == ["a/1.jpg", "lr/p/2.jpg"]
    assert [(item["stars"], item["albums"]) for item in done["listed"]] == [(4, ["Trips / Rome"])]


def test_duplicates_within_a_library_are_to_be_removed_there(axdup, root):
    write(root, {"p/1.jpg": 1, "p/2.jpg": 1, "p/3.jpg": 1})
    lightroom(root / "My.lrcat", root / "p", ["2.jpg", "3.jpg"])
    assert "duplicate within its library" in axdup("scan", root)
    planned = axdup.json("clean")
    assert paths(planned["operations"], root) == ["p/1.jpg"]
    assert "remove one of the two in that program" in planned["left"][0]["reason"]


def test_a_named_library_is_respected_and_a_scan_follows_its_changes(axdup, root, tmp_path):
    write(root, {"a/1.jpg": 1, "b/1.jpg": 1})
    catalogue = lightroom(tmp_path / "lr/My.lrcat", root, ["b/1.jpg"])
    axdup("scan", root, "--library", catalogue)
    assert going(axdup, root) == ["a/1.jpg"]
    lightroom(catalogue, root, ["a/1.jpg"])
    assert going(axdup, root) == []  # the plan looks again
    report = scan(root, libraries=catalogue, state=axdup.state)
    assert [file.library for file in report.groups[0].files] == [str(catalogue), None]
    assert going(axdup, root) == ["b/1.jpg"]
    assert "No such file" in axdup.refuses("scan", root, "--library", tmp_path / "gone.lrcat")


def test_a_library_that_is_newer_than_the_scan_is_respected(axdup, root):
    write(root, {"a/1.jpg": 1, "b/1.jpg": 1})
    make_old(root / "a/1.jpg")
    axdup("scan", root)
    lightroom(root / "c/lr/My.lrcat", root, ["b/1.jpg"])
    assert going(axdup, root, "--apply") == []


def test_no_choice_removes_a_listed_file(axdup, root):
    write(root, {"a/1.jpg": 1, "b/1.jpg": 1})
    lightroom(root / "lr/My.lrcat", root, ["b/1.jpg"])
    axdup("scan", root, "--keep", root / "a")
    assert going(axdup, root, "--only", root / "b") == []
    with pytest.raises(AxdupError, match="photo library"):
        Choices(open_review(State(axdup.state), None)).toggle(0, 1, [0, 1])


def test_a_family_and_the_librarys_own_files_stay_with_it(axdup, root):
    for side in "a", "lr":
        write(root / side, {"1.cr2": 1, "1.jpg": 2, "1.xmp": 3})
    write(root, {"a/x.bin": 4, "lr/My.lrcat-data/x.bin": 4, "a/y.jpg": 5})
    write(root, {"lr/My Previews.lrdata/y.jpg": 5})
    make_old(*(root / "a").iterdir())
    lightroom(root / "lr/My.lrcat", root / "lr", ["1.cr2"])
    axdup("scan", root, "--all-files")
    assert going(axdup, root) == ["a/1.cr2", "a/1.jpg", "a/1.xmp"]


def test_a_listed_version_stays_but_is_no_keeper_for_a_better_one(axdup, root):
    write(root, {"a/1.jpg": jpeg(1, 960), "p/1.jpg": jpeg(1)})
    catalogue = lightroom(root / "lr/My.lrcat", root / "p", ["1.jpg"])
    (group,) = scan(root, similar=True, state=axdup.state).groups
    assert [(x.keep, x.library) for x in group.files] == [(True, None), (True, str(catalogue))]
    assert plan(similar=True, state=axdup.state).operations == ()


def test_a_library_that_cannot_be_read_keeps_its_whole_folder(axdup, root):
    write(root, {"a/1.jpg": 1, "lr/1.jpg": 1, "lr/Old.lrcat": 2, "lr/2.jpg": 3})
    make_old(root / "a/1.jpg")
    lightroom(root / "lr/New.lrcat", root / "lr", ["2.jpg"])
    (warning,) = axdup.json("scan", root)["warnings"]
    assert "Old.lrcat" in warning and "not a database" in warning
    assert going(axdup, root) == ["a/1.jpg"]


def test_a_second_mount_does_not_hide_a_library(axdup, root, tmp_path):
    write(root, {"a/1.jpg": 1})
    write(tmp_path, {"lr/p/1.jpg": 1})
    make_old(root / "a/1.jpg")
    catalogue = lightroom(tmp_path / "lr/My.lrcat", tmp_path / "lr/p", ["1.jpg"])
    with bindfs(tmp_path / "lr/p", root / "b"):
        axdup("scan", root, "--library", catalogue)
        assert going(axdup, root) == ["a/1.jpg"]


def test_retire_and_move_never_take_a_listed_file(axdup, root):
    write(root, {"old/1.jpg": 1, "old/2.jpg": 2, "archive/1.jpg": 1, "archive/2.jpg": 2})
    lightroom(root / "archive/lr/My.lrcat", root, ["old/1.jpg"])
    before = snapshot(root / "old")
    said = axdup("retire", root / "old", "--in", root / "archive", "--apply", expect=1)
    assert "old/1.jpg: It is in the Lightroom library" in said
    assert snapshot(root / "old") == before
    axdup("import", root / "old", "--into", root / "archive", "--move", "--apply")
    assert [path.name for path in (root / "old").glob("*.jpg")] == ["1.jpg"]


def test_a_bin_and_a_rendered_edit_are_no_keepers_and_the_bin_is_no_backup(axdup, root):
    with ApplePhotos(root / "mac/A.photoslibrary") as photos:
        photos.add("1.JPG", b"one", edited=b"edited")
        photos.add("2.JPG", b"two", in_bin=True)
    write(root / "z", {"1.jpg": b"one", "2.jpg": b"two", "3.jpg": b"edited"})
    axdup("scan", root)
    assert going(axdup, root) == ["z/1.jpg"]
    found = axdup.json("missing", root / "z", "--in", root / "mac", expect=1)
    assert paths(found["missing"], root) == ["z/2.jpg"]
    said = axdup("retire", root / "z", "--in", root / "mac", expect=1)
    assert "z/2.jpg" in said and "z/1.jpg" not in said


def test_a_library_that_syncs_with_icloud_leaves_a_copy_outside(axdup, root):
    write(root / "z", {"1.jpg": b"one", "1b.jpg": b"one", "2.jpg": b"two", "2b.jpg": b"two"})
    make_old(root / "z/1.jpg")
    with ApplePhotos(root / "mac/A.photoslibrary") as photos:
        photos.add("1.JPG", b"one")
        photos.add("2.JPG", root / "z/2.jpg")  # iCloud has no say over a referenced file
        photos.add("3.JPG", None)
    axdup("scan", root)
    assert going(axdup, root) == ["z/1b.jpg", "z/2b.jpg"]
    assert "iCloud" in axdup("clean")
    assert "z/1.jpg" in going(axdup, root, "--only", root / "z")


def test_picasa_keeps_only_what_its_file_names(axdup, root):
    write(root, {"a/1.jpg": 1, "a/2.jpg": 2, "p/1.jpg": 1, "p/2.jpg": 2})
    make_old(*(root / "a").iterdir())
    picasa_ini(root / "p", {"1.jpg": {"star": "yes"}})
    axdup("scan", root)
    assert going(axdup, root) == ["a/1.jpg", "p/2.jpg"]


@settings(max_examples=12)
@given(st.lists(st.tuples(st.integers(1, 3), st.booleans()), min_size=2, max_size=8))
def test_what_is_left_is_each_listed_file_or_else_one_copy(tmp_path_factory, files):
    top = tmp_path_factory.mktemp("listed")
    root, state = top / "photos", top / "state"
    named = {f"{number % 2}/{number}.jpg": file for number, file in enumerate(files)}
    write(root, {name: content for name, (content, _) in named.items()})
    listed = {name for name, (_, is_listed) in named.items() if is_listed}
    lightroom(root / "My.lrcat", root, sorted(listed))
    report = scan(root, state=state)
    gone = {os.path.relpath(item.path, root) for item in plan(state=state).operations}
    assert report.stats.reclaimable_bytes == len(gone) * 10_000
    for content in {content for content, _ in files}:
        copies = {name for name in named if named[name][0] == content}
        assert copies - gone == copies & listed if copies & listed else len(copies - gone) == 1


def test_an_open_review_outlasts_a_reading_of_the_tags(axdup, root):
    write(root, {"a/1.jpg": 1, "lr/p/1.jpg": 1})
    catalogue = lightroom(root / "lr/My.lrcat", root / "lr", ["p/1.jpg"])
    axdup("scan", root)
    state = State(axdup.state)
    places = open_review(state, None).decisions.places
    with Libraries(str(state.workdir), [str(root)]):
        assert places.of(f"{root}/lr/p/1.jpg").listed_by == str(catalogue)
