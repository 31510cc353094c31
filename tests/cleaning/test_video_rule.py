"""`clean --videos`. The reports are made up, since the rule must not trust them."""

import os
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

import axdup as api
from axdup.catalogue.state_folder import State
from axdup.cleaning.prepare_plan import decisions_for
from axdup.media.read_assets import read_sidecar
from axdup.model import extras
from axdup.model.assets import Place
from axdup.model.review import Decision
from axdup.review.bulk import Bulk
from axdup.review.review import Review
from tests.cleaning.test_rule import report_of
from tests.support.derived import saved
from tests.support.helpers import snapshot, write
from tests.support.pictures import picture
from tests.support.videos import encoded, remuxed, scaled, scene, scribbled, with_bars

FOOTAGE = scene(1, 2, (256, 192))
SMALL = scaled(FOOTAGE, (160, 120))
ORIGINAL = encoded(FOOTAGE, crf=17, sound=1)
LESSER = encoded(SMALL, crf=25, sound=1)
TAGS = {"creation_time": "2020-01-02T03:04:05Z", "location": "+48.8000+002.3000/"}


def edited(footage, edit, frames=slice(None)):
    footage = footage.copy()
    for frame in footage[frames]:
        edit(image := Image.fromarray(frame))
        frame[:] = np.asarray(image)
    return encoded(footage, crf=22, sound=1)


def caption(image):
    ImageDraw.Draw(image).text((40, image.height - 18), "Hello", "white", stroke_width=0.3)


def blur(image):
    image.paste(image.crop((60, 40, 100, 80)).filter(ImageFilter.BoxBlur(6)), (60, 40))


@pytest.fixture
def planned(root, tmp_path):
    """The plan for these files, of which the first is the keeper."""

    def plan(files, kind="same-video", videos=True, **options):
        write(root, files)
        names = [name for name in files if name.endswith((".mp4", ".mkv", ".mov"))]
        report = report_of(root, (kind, *names))
        return api.plan(report, videos=videos, state=tmp_path / "state", **options)

    return plan


def going(plan):
    return {os.path.basename(item.path): item.action for item in plan.operations}


def reasons(plan):
    return {os.path.basename(item.path): item.reason for item in plan.left}


def test_only_what_is_plainly_derived_goes_whatever_the_report_says(planned):
    derived = {
        "remux.mkv": remuxed(ORIGINAL, "mkv"),
        "mute.mp4": remuxed(ORIGINAL, sound=False),
        "silent.mp4": encoded(SMALL, sound=0),
        "small.mp4": LESSER,
        "crushed.mp4": encoded(FOOTAGE, crf=29, sound=1),
        "slower.mp4": encoded(SMALL, rate=12, sound=1),
        "faster.mp4": encoded(SMALL, rate=30, sound=1),
        "bars.mp4": encoded(with_bars(SMALL, sides=28), sound=1),
    }
    grey = SMALL.mean(axis=3, keepdims=True).repeat(3, axis=3).astype(np.uint8)
    staying = {
        "caption.mp4": (edited(SMALL, caption, slice(25, 28)), "in places"),
        "subtitle.mp4": (edited(with_bars(SMALL, top=24), caption, slice(25, 35)), "in places"),
        "blur.mp4": (edited(SMALL, blur), "in places"),
        "grey.mp4": (encoded(grey, sound=1), "black and white"),
        "darker.mp4": (encoded((SMALL * 0.9).astype(np.uint8), sound=1), "tones"),
        "dubbed.mp4": (encoded(SMALL, sound=2), "sound is not its keeper's"),
        "mirrored.mp4": (encoded(SMALL[:, :, ::-1], sound=1), "mirrored or rotated"),
        "flagged.mp4": (remuxed(ORIGINAL, rotation=90), "mirrored or rotated"),
        "take.mp4": (encoded(scene(2, 2, (256, 192), background=1), crf=25), "another take"),
        "trimmed.mp4": (remuxed(ORIGINAL, start=0.5), "cut on purpose"),
        "slowed.mp4": (remuxed(ORIGINAL, slower=2), "longer than its keeper"),
        "larger.mp4": (encoded(scaled(FOOTAGE, (320, 240)), sound=1), "keeper is smaller"),
        "placed.mp4": (remuxed(ORIGINAL, tags=TAGS), "keeper lacks: date, place"),
        "half.mp4": (ORIGINAL[: len(ORIGINAL) // 2], "It is damaged"),
        "text.mp4": (b"no video", "cannot be examined"),
    }
    files = {"1.mp4": ORIGINAL, **derived, **{name: data for name, (data, _) in staying.items()}}
    plan = planned(files, action="delete")
    assert going(plan) == dict.fromkeys(derived, "quarantine"), reasons(plan)
    assert {n: why for n, why in reasons(plan).items() if staying[n][1] not in why} == {}
    assert reasons(plan).keys() == staying.keys()


@pytest.mark.parametrize(
    ("keeper", "version", "why"),
    [
        (scribbled(encoded(FOOTAGE, crf=17, key_seconds=9)), encoded(SMALL), "keeper is damaged"),
        (encoded(FOOTAGE), LESSER, "keeper lacks: sound"),
        (encoded(FOOTAGE, rate=10), encoded(SMALL), "higher frame rate"),
        (encoded(FOOTAGE, crf=33), encoded(FOOTAGE), "less compressed"),
        (encoded(scaled(SMALL, (320, 240)), crf=17), encoded(SMALL, crf=10), "made from it"),
    ],
    ids=["damaged", "mute", "jerky", "crushed", "enlarged"],
)
def test_nothing_goes_for_a_worse_keeper(planned, keeper, version, why):
    plan = planned({"1.mp4": keeper, "2.mp4": version})
    assert not plan.operations
    assert why in reasons(plan)["2.mp4"]


def test_same_streams_takes_no_re_encode_that_a_report_calls_so(planned):
    files = {"1.mp4": ORIGINAL, "2.mkv": remuxed(ORIGINAL, "mkv"), "3.mp4": LESSER}
    plan = planned(files, "same-streams", similar=True, lossless=True)
    assert going(plan) == {"2.mkv": "quarantine"}
    assert reasons(plan) == {"3.mp4": "Its streams differ from its keeper's"}
    assert not planned(files, "same-photo", videos=False, similar=True).operations


def test_the_kinds_of_video_need_only_their_own_extra(planned, monkeypatch):
    files = {"1.mp4": ORIGINAL, "2.mkv": remuxed(ORIGINAL, "mkv")}
    monkeypatch.setattr(extras, "is_installed", lambda extra: extra == "video")
    assert going(planned(files)) == {"2.mkv": "quarantine"}
    monkeypatch.setattr(extras, "is_installed", lambda extra: extra != "video")
    with pytest.raises(api.AxdupError, match=r"axdup\[video\]"):
        planned(files)


def test_date_and_place_are_carried_and_undo_takes_all_back(planned, root):
    plan = planned({"1.mp4": ORIGINAL, "2.mp4": remuxed(LESSER, tags=TAGS)}, carry=True)
    before = snapshot(root)
    cleaned = api.apply(plan)
    assert not (root / "2.mp4").exists()
    tags = read_sidecar(str(root / "1.mp4.xmp"))
    assert (tags.taken.time.isoformat(), tags.place) == (
        "2020-01-02T03:04:05+00:00",
        Place(pytest.approx(48.8), pytest.approx(2.3)),
    )
    api.undo(cleaned)
    assert snapshot(root) == before


def test_a_live_photos_clip_goes_only_with_its_photo(planned):
    photo = saved(picture(1))
    files = {"a/1.mp4": ORIGINAL, "b/2.mov": remuxed(ORIGINAL, "mov"), "b/2.jpg": photo}
    for carry in False, True:
        plan = planned(files, carry=carry)
        assert not plan.operations
        assert "photo 2.jpg has no equal" in reasons(plan)["2.mov"]
    assert going(planned(files | {"a/1.jpg": photo})).keys() == {"2.mov", "2.jpg"}


def test_a_part_goes_only_by_a_choice(root, tmp_path):
    write(root, {"1.mp4": ORIGINAL, "2.mp4": encoded(FOOTAGE[10:])})
    before, state = snapshot(root), tmp_path / "state"
    report = report_of(root, ("part-of", "1.mp4", "2.mp4"))
    plan = api.plan(report, videos=True, state=state)
    assert not plan.operations
    assert "goes only by your choice" in reasons(plan)["2.mp4"]

    (group,) = report.groups
    whole, part = group.files
    decisions_for(report, state).save([(group, Decision([whole.digest], [part.digest]))])
    plan = api.plan(report, action="delete", state=state)
    assert going(plan) == {"2.mp4": "quarantine"}
    cleaned = api.apply(plan)
    assert not (root / "2.mp4").exists()
    api.undo(cleaned)
    assert snapshot(root) == before

    plan = api.plan(report, state=state)
    (root / "1.mp4").write_bytes(ORIGINAL[:-1] + b"x")
    assert not api.apply(plan).operations


@pytest.mark.parametrize("preferred", ["whole", "part"])
def test_preferring_a_folder_drops_neither_a_part_nor_its_whole(root, tmp_path, preferred):
    write(root, {"whole/1.mp4": ORIGINAL, "part/2.mp4": LESSER})
    report, state = report_of(root, ("part-of", "whole/1.mp4", "part/2.mp4")), tmp_path / "state"
    (group,) = report.groups
    whole, part = group.files
    files = replace(whole, kind="same-streams"), part
    api.plan(report, state=state)  # makes the state folder
    report = replace(report, groups=(replace(group, files=files),))
    bulk = Bulk(Review(report, State(state)), "prefer", str(root / preferred))
    assert bulk.apply(bulk.propose([0])).groups == 1
    assert not api.plan(report, state=state).operations
