"""Bursts, of drawn pictures with shake, blur and noise added."""

import io
import os
import struct
from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageFilter
from PIL.TiffImagePlugin import IFDRational

import axdup
from axdup.match.bursts.align_frames import align, pattern_of
from axdup.match.bursts.frames import Frame
from axdup.match.bursts.moments import runs_of
from axdup.media.pictures import picture_calls
from axdup.model.assets import Assets, Camera, Tags
from axdup.model.keeper import Content, Copy
from axdup.model.pictures import Picture
from tests.support.cameras import jpeg, thumbnail_of
from tests.support.helpers import ax_run, write
from tests.support.pictures import picture

NOON = datetime(2021, 6, 5, 12, 0, 7)
Tag = ExifTags.Base


def view(scene, left=0, blur=0, noise=0, gain=1):
    """A part of a wide scene."""
    top = 10 + left % 7
    image = picture(scene, 640, 200).crop((left, top, left + 240, top + 180))
    pixels = np.asarray(image.filter(ImageFilter.GaussianBlur(blur)), np.float32) * gain
    pixels += np.random.default_rng(left).normal(0, noise, (180, 240, 1))
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def taken(image, seconds, *, fractions=True, model="X1", main=(), xmp=b"", **camera):
    time, exif = NOON + timedelta(seconds=seconds), Image.Exif()
    exif.update({Tag.Model: model, **dict(main)})
    shot = exif.get_ifd(ExifTags.IFD.Exif)
    shot[Tag.DateTimeOriginal] = f"{time:%Y:%m:%d %H:%M:%S}"
    if fractions:
        shot[Tag.SubsecTimeOriginal] = f"{time:%f}"[:3]
    shot.update({Tag[name]: value for name, value in camera.items()})
    image.save(buffer := io.BytesIO(), "JPEG", quality=92, exif=exif, xmp=xmp)
    return buffer.getvalue()


def with_thumbnail(image, seconds):
    """Pillow writes no second directory, so that is put after its EXIF data."""
    data = taken(image, seconds, ExifImageWidth=image.width, ExifImageHeight=image.height)
    start = data.index(b"Exif\0\0MM") + 6
    end = start - 8 + int.from_bytes(data[start - 8 : start - 6])
    tiff, small = bytearray(data[start:end]), thumbnail_of(image)
    struct.pack_into(">I", tiff, 10 + 12 * tiff[9], len(tiff))
    tiff += struct.pack(">HHHIIHHIII", 2, 513, 4, 1, len(tiff) + 30, 514, 4, 1, len(small), 0)
    segment = b"Exif\0\0" + tiff + small
    return data[: start - 8] + (len(segment) + 2).to_bytes(2) + segment + data[end:]


def burst(name="a", scene=1, start=0.1, sharp=2, left=0, **tags):
    return {
        f"{name}{n}.jpg": taken(
            view(scene, left + 3 * n, 0 if n == sharp else 1), start + n / 5, **tags
        )
        for n in range(4)
    }


def frame(number, model, seconds):
    content = Content(str(number), 1, Copy(str(number), 0), frozenset())
    assets = Assets(Tags(camera=Camera(model=model)))
    return Frame(number, Picture(content, None, assets), NOON + timedelta(seconds=seconds))


def packet(attribute):
    return f"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
        <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description
        xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmlns:G="http://ns.google.com/photos/1.0/camera/"
        {attribute}/></rdf:RDF></x:xmpmeta>""".encode()


@pytest.fixture
def scan(root, tmp_path):
    def scan(files):
        write(root, files)
        return axdup.scan([root], similar=True, state=tmp_path / "state").groups

    return scan


def stems(groups, kind="burst"):
    return sorted(
        " ".join(os.path.basename(file.path).partition(".")[0] for file in group.files)
        for group in groups
        if group.kind == kind
    )


@pytest.mark.parametrize("fractions", [True, False])
def test_the_sharp_frame_comes_first_and_no_frame_is_a_version(scan, fractions):
    (group,) = scan(burst(fractions=fractions))
    assert stems([group]) == ["a2 a0 a1 a3"]
    assert [file.reason for file in group.files] == ["the sharpest", None, None, None]
    assert (group.reclaimable_bytes, group.whole) == (0, None)


def test_ax_run_finds_the_same(axdup, project, root):
    write(root, burst())
    (group,) = axdup.json("scan", root, "--similar")["groups"]
    assert group["kind"] == "burst"
    assert ax_run(project, root, "similar").report["groups"] == [group]


def test_noise_does_not_pass_for_detail(scan):
    files = {"a.jpg": taken(view(1, 0, 0.8, noise=14), 0.1), "b.jpg": taken(view(1, 4), 0.3)}
    assert stems(scan(files)) == ["b a"]


def test_the_subject_counts_for_more_than_the_background(scan):
    files, middle = {}, (55, 40, 185, 140)
    for n, (subject, background) in enumerate([(1.2, 0), (0, 1.2)]):
        image = view(1, 3 * n, background)
        image.paste(view(1, 3 * n, subject).crop(middle), middle)
        files[f"{n}.jpg"] = taken(image, 0.1 + n / 5)
    assert stems(scan(files)) == ["1 0"]


def test_a_rating_comes_before_an_edit_and_that_before_sharpness(scan):
    edit = taken(view(1, 3, 1, gain=1.1), 0.3, main={Tag.Software: "GIMP 3"})
    for files, first, reason in (
        (burst() | {"edit.jpg": edit}, ("a1", "edit"), "edited"),
        ({"a3.xmp": packet('xmp:Rating="4"')}, ("a3",), "the highest rating"),
    ):
        (group,) = (group for group in scan(files) if group.kind == "burst")
        assert stems([group])[0].startswith(first)
        assert (len(group.files), group.files[0].reason) == (4, reason)


def test_exposure_decides_among_frames_that_are_as_sharp(scan):
    files = {f"{n}.jpg": taken(view(1, 7 * n, gain=(0.55, 1)[n]), 0.1 + n / 5) for n in range(2)}
    (group,) = scan(files)
    assert (stems([group]), group.files[0].reason) == (["1 0"], "the best exposed")


@pytest.mark.parametrize("fractions", [True, False])
def test_versions_stay_with_their_frame(scan, fractions):
    files = burst(fractions=fractions)
    files["sent.jpg"] = jpeg(view(1, 9, 1).resize((160, 120)))
    files["export.jpg"] = taken(view(1, 3, 1).resize((200, 150)), 0.3, fractions=fractions)
    files["tagged.jpg"] = taken(view(1, 0, 1), 0.1, fractions=False, ImageUniqueID="1")
    groups = scan(files)
    assert stems(groups, "same-photo") == ["a1 export", "a3 sent"]
    (same,) = stems(groups, "same-pixels")
    assert sorted(same.split()) == ["a0", "tagged"]
    (frames,) = stems(groups)
    assert set(frames.split()) == {same.split()[0], "a1", "a2", "a3"}


def test_time_alone_is_not_enough(scan):
    files = {f"stopped{n}.jpg": taken(view(10 + n), 600, fractions=False) for n in range(3)}
    files |= burst("a", BodySerialNumber="1") | burst(
        "b", start=0.15, left=30, BodySerialNumber="2"
    )
    files["other.jpg"] = taken(view(2), 0.4, BodySerialNumber="1")
    files["later.jpg"] = taken(view(1, 14), 30, BodySerialNumber="1")
    assert stems(scan(files)) == ["a2 a0 a1 a3", "b2 b0 b1 b3"]


def test_a_stopped_clock_makes_no_run():
    assert len(list(runs_of(frame(number, "X", 0) for number in range(30)))) == 1
    assert list(runs_of(frame(number, "X", 0) for number in range(50))) == []


def test_a_mark_joins_what_time_and_scene_would_not(scan):
    entry = struct.pack(">HHHII", 1, 11, 2, 5, 32)
    marks = {
        "apple": {"MakerNote": b"Apple iOS\0\0\1MM" + entry + bytes(4) + b"UUID\0"},
        "google": {"xmp": packet('G:BurstID="7"')},
    }
    files = {
        f"{name}{n}.jpg": taken(view(scene + n), 9 * n, **mark)
        for scene, (name, mark) in zip((1, 3), marks.items(), strict=True)
        for n in range(2)
    }
    found = [sorted(names.split()) for names in stems(scan(files))]
    assert found == [["apple0", "apple1"], ["google0", "google1"]]


@pytest.mark.parametrize(("step", "pause"), [(0, 1), (25, 2.5)])
def test_a_time_lapse_and_a_walk_are_no_burst(scan, step, pause):
    files = {f"{n}.jpg": taken(view(1, n % 2 + step * n), pause * n) for n in range(11)}
    assert stems(scan(files)) == []


def focused(band):
    image, box = view(1, blur=2), (80 * band, 0, 80 * band + 80, 180)
    image.paste(view(1).crop(box), box)
    return image


@pytest.mark.parametrize(
    ("whole", "shot"),
    [
        ("bracketed exposures", lambda n: (view(1, 3 * n), {"ExposureMode": 2})),
        ("bracketed exposures", lambda n: (view(1, n), {"ExposureBiasValue": IFDRational(n)})),
        ("bracketed exposures", lambda n: (view(1, gain=0.6 * 1.5**n), {})),
        ("a focus stack", lambda n: (focused(n), {})),
        ("a focus stack", lambda n: (view(1, n), {"SubjectDistance": IFDRational(1 + n)})),
        ("parts of a panorama", lambda n: (view(1, 150 * n), {})),
    ],
)
def test_nothing_is_to_be_dropped_from_a_set_that_is_wanted_whole(scan, whole, shot):
    shots = map(shot, range(3))
    (group,) = scan({f"{n}.jpg": taken(x, n / 2, **tags) for n, (x, tags) in enumerate(shots)})
    assert (group.whole, [file.keep for file in group.files]) == (whole, [True] * 3)


def test_only_frames_that_may_be_the_sharpest_are_decoded_and_only_once(scan, monkeypatch):
    decoded, detail_map = [], picture_calls.detail_map

    def noted(path, digest):
        decoded.append(os.path.basename(path))
        return detail_map(path, digest)

    monkeypatch.setattr(picture_calls, "detail_map", noted)
    files = {}
    for n, blur in enumerate((1.5, 0, 12)):
        image = view(1, 7 * n).resize((1200, 900), Image.Resampling.NEAREST)
        files[f"{n}.jpg"] = with_thumbnail(
            image.filter(ImageFilter.GaussianBlur(blur)), 0.1 + n / 5
        )
    assert stems(scan(files)) == stems(scan({"new.jpg": jpeg(view(2))})) == ["1 0 2"]
    assert decoded == ["0.jpg", "1.jpg"]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(-80, 80), st.integers(-12, 12))
def test_frames_are_aligned_by_the_shift_that_was_made(across, down):
    scene = np.asarray(picture(1, 640, 200).convert("L"), np.float32)
    one, other = (scene[y : y + 128, x : x + 128] for x, y in ((99, 30), (99 + across, 30 + down)))
    warp = align(pattern_of(one), pattern_of(other)).warp
    assert (warp[2], warp[5]) == pytest.approx((-across / 128, -down / 128), abs=0.015)


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.sampled_from("XY"), st.integers(0, 40)), max_size=12))
def test_runs_are_those_of_a_naive_search(shots):
    sets = [{number} for number in range(len(shots))]
    for one, (model, seconds) in enumerate(shots):
        for other, (its_model, its_seconds) in enumerate(shots):
            if model == its_model and abs(seconds - its_seconds) <= 4:
                joined = sets[one] | sets[other]
                sets = [joined if n in joined else own for n, own in enumerate(sets)]
    runs = runs_of(frame(number, *shot) for number, shot in enumerate(shots))
    found = {frozenset(shot.number for shot in run) for run in runs}
    assert found == {frozenset(own) for own in sets if len(own) > 1}
