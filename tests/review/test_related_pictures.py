"""Bursts and photos inside pictures: only a person removes one, and what they keep stays."""

import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image

import axdup as api
from axdup.catalogue import report_file as from_json
from axdup.catalogue.state_folder import State
from axdup.review.choices import Choices
from axdup.review.outlines import outlines_on
from axdup.review.review import open_review
from axdup.scanning.report_text import render_group
from axdup.undoing.set_aside import photos_set_aside
from tests.support.helpers import Axdup, write
from tests.support.keepers import opened, photo, saved, scaled, xmp
from tests.support.unscanned import Routes, copies, related, report_file, versions, with_file

BURST, INSIDE, PHOTO = "burst", "inside", "same-photo"


@cache
def pictures():
    files = {f"{n}.jpg": saved(photo(n), quality=95) for n in range(1, 5)}
    return files | {"small.jpg": saved(scaled(opened(files["2.jpg"]), 0.5))}


class Reviewed:
    def __init__(self, axdup, root, *groups):
        self.state, self.root, self.report = axdup.state, root, report_file(root, *groups)
        self.page = Routes(axdup, self.report)

    def choose(self, choice, name, kind=BURST):
        self.page.choose(choice, f"{self.root.name}/{name}", kind)

    def plan(self, **options):
        return api.plan(self.report, state=self.state, **options)

    def going(self, **options):
        return {str(Path(x.path).relative_to(self.root)) for x in self.plan(**options).operations}


@pytest.fixture
def burst(root):
    write(root, pictures(), settled=False)
    return related(BURST, root, "1.jpg", "2.jpg", "3.jpg")


@pytest.mark.parametrize("kind", [BURST, INSIDE])
def test_no_rule_and_no_choice_in_bulk_removes_one(axdup, root, burst, kind):
    write(root, {"sub/small.jpg": pictures()["small.jpg"]}, settled=False)
    # Even if the report calls it the same photo, and the judge would let it go.
    group = with_file(related(kind, root, "2.jpg", "sub/small.jpg"), 1, kind=PHOTO)
    review = Reviewed(axdup, root, group)
    for action, folder in ("accept", ""), ("prefer", str(root)):
        asked = {"action": action, "filters": {}, "folder": folder, "override": True}
        assert review.page.post("bulk/preview", **asked)["groups"] == 0
    assert review.going(similar=True, carry=True) == set()
    assert [(x["name"], x["safe"]) for x in review.page.get("piles")["piles"]] == [(kind, False)]
    assert Reviewed(axdup, root, replace(group, kind=PHOTO)).going(similar=True)


def shot(number):
    exif = Image.Exif()
    exif[ExifTags.Base.Make], exif[ExifTags.Base.Model] = "Acme", "One"
    taken = exif.get_ifd(ExifTags.IFD.Exif)
    taken[ExifTags.Base.DateTimeOriginal] = "2020:01:01 10:00:00"
    taken[ExifTags.Base.SubsecTimeOriginal] = f"{2 * number}0"
    return saved(photo(1).crop((2 * number, 0, 400 + 2 * number, 300)), quality=92, exif=exif)


def test_a_frame_is_no_backup_of_another(axdup, root):
    write(root, {"archive/IMG_1.jpg": shot(1), "card/IMG_2.jpg": shot(2)})
    report = api.scan(root, similar=True, state=axdup.state)
    assert [(group.kind, group.reclaimable_bytes) for group in report.groups] == [(BURST, 0)]
    assert "A burst of 2 shots" in render_group(report.groups[0])
    found = api.missing(root / "card", root / "archive", similar=True, state=axdup.state)
    assert (found.safe, len(found.missing), found.versions) == (False, 1, ())


@pytest.mark.parametrize(("noise", "quality"), [(0.5, 92), (3, 92), (3, 75)])
def test_shots_from_a_tripod_in_one_second_never_go_by_rule(axdup, root, noise, quality):
    """Only their noise differs, so a scan may well call them the same photo."""
    exif, scene = opened(shot(0)).getexif(), np.asarray(photo(1), np.float32)
    for name, seed, saved_at in ("archive/1.jpg", 1, 92), ("card/2.jpg", 2, quality):
        pixels = scene + np.random.default_rng(seed).normal(0, noise, (*scene.shape[:2], 1))
        image = Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
        write(root, {name: saved(image, quality=saved_at, exif=exif)}, settled=False)
    review = Reviewed(axdup, root, versions(root, "archive/1.jpg", "card/2.jpg"))
    plan = review.plan(similar=True, carry=True)
    assert not plan.operations
    assert ["It differs from its keeper" in item.reason for item in plan.left] == [True]


def test_the_plan_calls_a_frame_another_picture(axdup, root, burst):
    review = Reviewed(axdup, root, burst)
    review.choose("frame", "1.jpg")
    assert "version" not in (
        text := axdup("clean", "--report", review.report).replace(str(root), "")
    )
    assert text.count("(another picture, dropped in the review)") == 2
    assert {step["what"] for step in review.page.get("plan")["steps"]} == {"another picture than"}


@pytest.mark.parametrize("others", ["2.cr2 2.psd", "2.cr2 2.heic", "4.cr2 4.tif"])
def test_a_frame_takes_along_no_picture_that_was_not_shown(axdup, root, burst, others):
    write(root, {name: name.encode() for name in others.split()}, settled=False)
    frame = "2.jpg"
    if others.startswith("4"):  # the camera wrote only a RAW file
        (root / "4.jpg").unlink()
        frame = "4.cr2"
    review = Reviewed(axdup, root, related(BURST, root, "1.jpg", frame, "3.jpg"))
    review.choose("frame", "1.jpg")
    assert review.going() == {"3.jpg"}
    assert "may be an edit" in review.plan().left[0].reason


def test_one_key_keeps_a_frame_and_several_can_be_kept(axdup, root, burst):
    write(root, {"old/3.jpg": pictures()["3.jpg"]}, settled=False)
    review = Reviewed(axdup, root, burst, copies(root, "3.jpg", "old/3.jpg"))
    review.choose("frame", "2.jpg")
    assert review.going() == {"1.jpg", "3.jpg", "old/3.jpg"}
    assert {x.action for x in review.plan(action="delete").operations} == {"quarantine"}
    review.choose("frame", "3.jpg")
    assert review.going() == {"1.jpg", "old/3.jpg"}
    review.page.post("take-back")
    assert review.page.fates(BURST)[f"{root.name}/3.jpg"] == "remove"


def test_a_set_that_is_wanted_whole_loses_only_what_is_removed(axdup, root, burst):
    files = tuple(replace(file, keep=True, reason="bracketed") for file in burst.files)
    group = replace(burst, files=files, whole="bracketed exposures")
    review = Reviewed(axdup, root, group)
    assert from_json.load(review.report).groups == (group,)
    assert "wanted whole: bracketed exposures" in render_group(group)
    assert set(review.page.fates(BURST).values()) == {"keep"}
    review.choose("frame", "2.jpg")
    assert review.going() == set()
    review.choose("toggle", "3.jpg")
    assert review.going() == {"3.jpg"}


@pytest.mark.parametrize("carry", [False, True])
def test_a_frame_goes_with_its_companions_and_gives_nothing_to_another(axdup, root, burst, carry):
    write(root, {"2.cr2": b"raw", "2.xmp": xmp(rating=4), "3-edited.jpg": b"edit"}, settled=False)
    before = {path.name: path.read_bytes() for path in root.iterdir()}
    review = Reviewed(axdup, root, burst)
    review.choose("frame", "1.jpg")
    plan = review.plan(carry=carry)
    assert "2.cr2; 2.xmp; rating" in plan.warnings[0]
    assert not api.apply(plan).skipped
    assert before.keys() ^ {path.name for path in root.glob("[!.]*")} == {"2.jpg", "2.cr2", "2.xmp"}
    assert not api.purge(state=axdup.state, apply=True).operations

    [set_aside] = photos_set_aside(State(axdup.state))
    api.undo(state=axdup.state)
    assert {path.name: path.read_bytes() for path in root.iterdir() if path.is_file()} == before
    again = open_review(State(axdup.state), str(review.report))
    Choices(again).keep_brought_back(set_aside.files[::-1])
    assert review.going() == set()


def test_what_is_kept_by_hand_in_one_group_stays_in_all(axdup, root, burst):
    lesser = versions(root, "2.jpg", "small.jpg")
    review = Reviewed(axdup, root, burst, lesser, related(INSIDE, root, "4.jpg", "small.jpg"))
    review.choose("keeper", "2.jpg", PHOTO)
    review.choose("frame", "1.jpg")
    assert review.going() == {"small.jpg", "3.jpg"}
    _, frame = review.page.files(BURST)[f"{root.name}/2.jpg"]
    assert (frame["fate"], frame["reason"]) == ("stays", "You kept it in another group")
    assert frame["notes"] == ["and 1 other version"]
    assert review.page.fates(INSIDE)[f"{root.name}/small.jpg"] == "remove"
    review.choose("toggle", "small.jpg", INSIDE)
    review.choose("reset", "2.jpg", PHOTO)
    assert review.going(similar=True) == {"2.jpg", "3.jpg"}


def test_a_choice_among_similar_photos_holds_once_they_are_a_burst(axdup, root, burst):
    Reviewed(axdup, root, versions(root, "1.jpg", "2.jpg")).choose("keeper", "2.jpg", PHOTO)
    review = Reviewed(axdup, root, burst)
    assert review.going() == {"1.jpg"}
    review.choose("frame", "1.jpg")
    assert review.going() == {"3.jpg"}
    review.choose("reset", "1.jpg")
    assert review.going() == set()


@settings(max_examples=25, phases=[Phase.generate])
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["keeper", "frame", "toggle", "toggle", "distinct", "reset"]),
            st.integers(0, 3),
            st.integers(0, 2),
        ),
        min_size=3,
        max_size=7,
    )
)
def test_after_any_choices_the_page_tells_what_a_clean_does(choices):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        root = Path(folder).resolve() / "photos"
        write(root, {f"{name}.bin": name.encode() * 9 for name in "abcdvx"}, settled=False)
        groups = [
            related(BURST, root, "a.bin", "b.bin", "c.bin"),
            versions(root, "b.bin", "v.bin"),
            related(INSIDE, root, "a.bin", "x.bin"),
            related(INSIDE, root, "d.bin", "x.bin", "v.bin"),
        ]
        review = Reviewed(Axdup(root.parent / "state"), root, *groups)
        keys = review.page.get("ids")["keys"]
        for choice, number, place in choices:
            seen = list(range(len(groups[number].files)))
            path = f"{choice}/{keys[number]}/{place % len(seen)}"
            assert review.page.request("POST", path, {"seen": seen})[0] in (200, 409)
            ready = sum(kind["ready"] for kind in review.page.get("overview")["kinds"])
        shown = review.page.get(f"groups?ids={','.join(f'{key}.9' for key in keys)}")["groups"]
        files = [file for group in shown for file in group["files"]]
        plan, going = review.plan(), review.going()
        assert going == {file["name"] for file in files if file["fate"] == "remove"}
        assert going.isdisjoint(file["name"] for file in files if file["fate"] != "remove")
        assert going.isdisjoint(Path(operation.keeper).name for operation in plan.operations)
        assert ready == plan.reclaimable_bytes == 9 * len(going)


def test_a_crop_is_outlined_on_the_photo(root, burst):
    on_a_screen = ((0, 0.3), (1, 0.3), (1, 0.7), (0, 0.7))
    around_a_crop = ((-0.5, -1), (1.5, -1), (1.5, 1), (-0.5, 1))
    group = related(INSIDE, root, "1.jpg", "2.jpg", "3.jpg")
    group = with_file(with_file(group, 1, outline=on_a_screen), 2, outline=around_a_crop)
    assert from_json.load(report_file(root, group)).groups == (group,)
    assert outlines_on(group, 1) == [on_a_screen]
    [crop] = outlines_on(group, 0)
    assert np.allclose(crop, [(0.25, 0.5), (0.75, 0.5), (0.75, 1), (0.25, 1)])
