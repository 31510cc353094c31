"""`scan --videos` on drawn clips. Each case has a folder, and one scan covers them all."""

import io
import os

import av
import numpy as np
import pytest

from tests.media.videos.hard_cases import (
    dark,
    faded_in,
    gesture,
    in_theora,
    nearly_still,
    screen_recording,
)
from tests.support.derived import saved
from tests.support.helpers import Axdup, snapshot, write
from tests.support.pictures import picture
from tests.support.videos import RATE, clip, encoded, remuxed, scaled, scene, with_bars

CHANGES = {
    "recompressed.mp4": lambda footage: encoded(footage, crf=32, key_seconds=10),
    "smaller.mp4": lambda footage: encoded(scaled(footage, (80, 60))),
    "rate.mp4": lambda footage: encoded(footage, rate=12, crf=26),
    "rotated.mp4": lambda footage: encoded(np.rot90(footage, axes=(1, 2)), crf=26),
    "mirrored.mp4": lambda footage: encoded(footage[:, :, ::-1], crf=26),
    "bars.mp4": lambda footage: encoded(with_bars(footage, top=20), crf=26),
    "converted.avi": lambda footage: encoded(footage, "avi", codec="mpeg4"),
}
# In frames. The original has a key frame each second, and these begin at none.
PARTS = {"start.mp4": (0, 37), "middle.mp4": (47, 88), "end.mp4": (93, 140)}


# In each case the file that should be kept is written last and named last, so that it cannot win
# by its age or its name.
def same_packets():
    tagged, plain = clip(1, sound=True), clip(2, 5, sound=True)
    silenced, slowed, flagged = clip(3, sound=True), clip(4), clip(5)
    return {
        "containers/a.mp4": tagged,
        "containers/b.mov": remuxed(tagged, "mov"),
        "containers/c.mkv": remuxed(tagged, "mkv"),
        "containers/d.mp4": remuxed(tagged, tags={"title": "At the lake"}),
        "edit list/trimmed.mp4": remuxed(plain, start=1.6),
        "edit list/whole.mp4": plain,
        "sound/removed.mp4": remuxed(silenced, sound=False),
        "sound/with.mp4": silenced,
        "slowed/a.mp4": slowed,
        "slowed/b.mp4": remuxed(slowed, slower=2),
        "flag/a.mp4": flagged,
        "flag/b.mp4": remuxed(flagged, rotation=90),
    }


def different_footage():
    intro = scene(20, 14)
    endings = {"a": scene(21, 3), "b": scene(22, 3), "c": scene(23, 1.5)}
    files = {f"intro/{name}.mp4": encoded(np.vstack([intro, end])) for name, end in endings.items()}
    for take in range(4):
        files[f"gestures/{take}.mp4"] = encoded(gesture(take, background=24), key_seconds=10)
        files[f"takes/{take}.mp4"] = encoded(scene(30 + take, 3 + take // 2, background=25))
    for take in range(2):
        files[f"song/{take}.mp4"] = encoded(scene(40 + take), sound=7)
        files[f"silence/{take}.mp4"] = encoded(scene(42 + take), sound=0)
        files[f"fade/{take}.mp4"] = encoded(faded_in(scene(44 + take)))
        files[f"night/{take}.mp4"] = encoded(dark(46 + take))
    files["screens/a.mp4"] = encoded(screen_recording(1))
    files["screens/b.mp4"] = encoded(screen_recording(1, other_line=8))
    return files


def awkward_footage():
    files = {}
    for name, footage in {
        "two seconds": scene(50, 2),
        "dark": dark(51),
        "nearly still": nearly_still(52),
        "faded": faded_in(scene(53, 4)),
        "gesture": gesture(54, background=54),
    }.items():
        files[f"{name}/again.mp4"] = encoded(footage, crf=28, key_seconds=10)
        files[f"{name}/original.mp4"] = encoded(footage)
    portrait = scene(55, size=(90, 160))
    files["portrait/again.mp4"] = encoded(with_bars(scaled(portrait, (68, 120)), sides=72), crf=26)
    files["portrait/original.mp4"] = encoded(portrait)
    for seed, muxer in (56, "ogg"), (57, "avi"):
        footage = np.repeat(scene(seed)[::4], 4, axis=0)
        files[f"empty in {muxer}/theora.avi"] = in_theora(footage, muxer)
        files[f"empty in {muxer}/h264.mp4"] = encoded(footage)
    footage = scene(58, 6)
    files["cut short/half.mp4"] = (whole := encoded(footage))[: len(whole) // 2]
    files["cut short/small.mp4"] = encoded(scaled(footage, (120, 90)), crf=26)
    return files


def ordinary_versions():
    footage, longer = scene(60), scene(61, 7)
    files = {f"changes/{name}": change(footage) for name, change in CHANGES.items()}
    files["changes/the original.mp4"] = encoded(footage, crf=16)
    for name, (first, last) in PARTS.items():
        files[f"parts/{name}"] = encoded(longer[first:last], crf=26, key_seconds=10)
    files["parts/whole.mp4"] = encoded(longer)
    return files


def live_photo():
    footage = scene(70, 2)
    return {
        "live/IMG_1.JPG": saved(picture(70)),
        "live/IMG_1.MOV": encoded(scaled(footage, (120, 90)), "mov", crf=26),
        "live/sent.mp4": encoded(scaled(footage, (120, 90)), crf=27),
        "live/the original.mp4": encoded(footage),
    }


class Scanned:
    def __init__(self, folder):
        self.root, self.axdup = folder / "videos", Axdup(folder / "state")
        for case in same_packets, different_footage, awkward_footage, ordinary_versions, live_photo:
            write(self.root, case())
        self.report = self.axdup.json("scan", self.root, "--videos")

    def groups(self, case):
        """Those that have a file of this case, each as {name: member} with the keeper first."""
        folder = self.root / case
        return [
            {os.path.relpath(file["path"], folder): file for file in group["files"]}
            for group in self.report["groups"]
            if any(os.path.dirname(file["path"]) == str(folder) for file in group["files"])
        ]

    def group(self, case):
        """The keeper's name, and the others by name."""
        (group,) = self.groups(case)
        keeper = next(iter(group))
        assert group.pop(keeper)["keep"]
        return keeper, group


def kinds(members):
    return {name: member["kind"] for name, member in members.items()}


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    return Scanned(tmp_path_factory.mktemp("traps"))


def test_every_clip_is_read_and_no_group_spans_two_cases(scanned):
    assert scanned.report["skipped"] == []
    for group in scanned.report["groups"]:
        assert len({os.path.dirname(file["path"]) for file in group["files"]}) == 1, group


def test_the_same_packets_in_other_containers_or_with_other_tags(scanned):
    _, others = scanned.group("containers")
    assert list(kinds(others).values()) == ["same-streams"] * 3


def test_a_clip_trimmed_by_an_edit_list_is_a_part(scanned):
    keeper, others = scanned.group("edit list")
    assert (keeper, kinds(others)) == ("whole.mp4", {"trimmed.mp4": "part-of"})
    assert others["trimmed.mp4"]["start"] == pytest.approx(1.6, abs=0.2)


def test_slow_motion_is_neither_the_same_streams_nor_the_same_video(scanned):
    assert scanned.groups("slowed") == []


def test_another_rotation_flag_is_the_same_video_but_not_the_same_streams(scanned):
    _, others = scanned.group("flag")
    assert list(kinds(others).values()) == ["same-video"]


def test_the_one_with_sound_is_kept(scanned):
    keeper, others = scanned.group("sound")
    assert (keeper, kinds(others)) == ("with.mp4", {"removed.mp4": "same-video"})


def test_half_a_file_is_damaged_and_loses_to_a_worse_picture(scanned):
    keeper, others = scanned.group("cut short")
    assert keeper == "small.mp4"
    assert others["half.mp4"]["damaged"]


@pytest.mark.parametrize("case", ["gestures", "takes", "intro", "song", "silence", "fade", "night"])
def test_different_footage_that_has_something_in_common_is_no_match(scanned, case):
    assert scanned.groups(case) == []


def test_screen_recordings_that_differ_in_one_line_are_at_most_similar(scanned):
    for _, *others in map(dict.values, scanned.groups("screens")):
        assert [member["kind"] for member in others] == ["similar"]


@pytest.mark.parametrize("muxer", ["ogg", "avi"])
def test_a_stream_with_empty_packets_is_decoded(scanned, muxer):
    data = (scanned.root / f"empty in {muxer}/theora.avi").read_bytes()
    with av.open(io.BytesIO(data)) as container:
        assert sum(packet.size > 0 for packet in container.demux()) < 3 * RATE
    keeper, others = scanned.group(f"empty in {muxer}")
    assert {keeper, *others} == {"theora.avi", "h264.mp4"}
    assert [(m["kind"], m.get("damaged")) for m in others.values()] == [("same-video", None)]


@pytest.mark.parametrize(
    "case", ["two seconds", "dark", "portrait", "nearly still", "faded", "gesture"]
)
def test_an_awkward_clip_is_matched_like_any_other(scanned, case):
    keeper, others = scanned.group(case)
    assert (keeper, kinds(others)) == ("original.mp4", {"again.mp4": "same-video"})


def test_every_ordinary_change_is_the_same_video(scanned):
    keeper, others = scanned.group("changes")
    assert (keeper, kinds(others)) == ("the original.mp4", dict.fromkeys(CHANGES, "same-video"))


def test_parts_are_found_and_placed(scanned):
    keeper, others = scanned.group("parts")
    assert (keeper, kinds(others)) == ("whole.mp4", dict.fromkeys(PARTS, "part-of"))
    starts = {name: first / RATE for name, (first, _) in PARTS.items()}
    assert {name: m["start"] for name, m in others.items()} == pytest.approx(starts, abs=0.2)


def test_the_clip_of_a_live_photo_goes_only_with_its_photo(scanned):
    folder = scanned.root / "live"
    before = snapshot(folder)
    scanned.axdup("clean", "--videos", "--only", folder, "--apply")
    assert before.keys() - snapshot(folder).keys() == {"sent.mp4"}
