"""`scan --videos` from end to end: its reports, its store, and its place among the scans."""

import csv
import io
import json
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest

import axdup as library
from axdup.catalogue import report_file
from axdup.catalogue.video_store import VideoStore
from axdup.display import clock
from axdup.model.pictures import Failure
from axdup.model.settings import Settings
from axdup.model.videos import VideoVerdict
from tests.support.helpers import Axdup, ax_run, groups_in, write
from tests.support.reviewing import jpeg, reviewing
from tests.support.standins import stand_in
from tests.support.videos import RATE, clip, encoded, remuxed, scaled, scene, scribbled

VIDEOS = ["part.mp4", "remuxed.mkv", "small.mp4", "whole.mp4"]
WITHOUT = "import sys\nfor name in {!r}: sys.modules[name] = None".format
CHILD_DIES = "import sys\nif sys.orig_argv[-2:] == ['axdup.media.child', 'videos']: os._exit(1)"


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    """A plain scan, one whose decoder crashes, and one without the `similar` extra."""
    root, axdup = tmp_path_factory.mktemp("videos"), Axdup(tmp_path_factory.mktemp("a") / "state")
    footage = scene(1, 8)
    whole = encoded(footage, sound=1)
    files = {
        "whole.mp4": whole,
        "remuxed.mkv": remuxed(whole, "mkv"),
        "small.mp4": encoded(scaled(footage, (120, 90))),
        "part.mp4": encoded(footage[round(2.4 * RATE) : 7 * RATE]),
        "other.mp4": clip(2),
        "broken.mp4": b"no video",
        "1.jpg": jpeg(1),
        "2.jpg": jpeg(1, 240),
    }
    write(root, files)
    assert axdup.json("scan", root)["groups"] == []
    stand_in(axdup, CHILD_DIES)
    crashed = axdup.json("scan", root, "--videos", expect=3)
    stand_in(axdup, WITHOUT(["cv2", "threadpoolctl"]))
    report = axdup.json("scan", root, "--videos", expect=3)
    axdup.environment = {}
    return SimpleNamespace(root=root, axdup=axdup, crashed=crashed, report=report)


def members(report):
    return {file["path"].rpartition("/")[2]: file for g in report["groups"] for file in g["files"]}


def test_the_report_has_each_kind_with_its_times(scanned):
    report = scanned.report
    assert groups_in(report, scanned.root) == [VIDEOS]
    files = members(report)
    kinds = ["part-of", "same-streams", "same-video", "same-streams"]
    assert [files[name]["kind"] for name in VIDEOS] == kinds
    assert [files[name]["seconds"] for name in VIDEOS] == pytest.approx([4.6, 8, 8, 8], abs=0.1)
    assert [name for name in files if "start" in files[name]] == ["part.mp4"]
    assert files["part.mp4"]["start"] == pytest.approx(2.4, abs=0.2)
    [skipped] = report["skipped"]
    assert skipped["path"].endswith("broken.mp4") and "not a video" in skipped["reason"]


def test_every_format_shows_them(scanned, tmp_path):
    scan = ["scan", scanned.root, "--videos"]
    start = members(scanned.report)["part.mp4"]["start"]
    text = scanned.axdup(*scan, expect=3)
    assert "1 group of similar videos" in text and "4 videos, part-of" in text
    assert "160x120, 0:04.6, part-of" in text and f"starts at {clock(start)})" in text

    rows = csv.DictReader(io.StringIO(scanned.axdup(*scan, "--format", "csv", expect=3)))
    assert sorted(row["start"] for row in rows) == ["", "", "", str(start)]
    assert rows.fieldnames[-3:] == ["path_base64", "seconds", "start"]

    (tmp_path / "report.json").write_text(json.dumps(scanned.report))
    [group] = report_file.load(tmp_path / "report.json").groups
    assert library.scan(scanned.root, videos=True, state=scanned.axdup.state).groups == (group,)
    assert {file.start for file in group.files} == {None, start}

    with reviewing(scanned.axdup) as review:
        assert [kind["name"] for kind in review.get("overview")["kinds"]] == ["part-of"]
        view, part = review.files("part-of")[f"{scanned.root.name}/part.mp4"]
    assert (view["kind"], len(view["files"])) == ("part-of", 4)
    assert f"starts at {clock(start)}" in part["notes"]


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(0, "0:00.0"), (12.44, "0:12.4"), (59.96, "1:00.0"), (3723, "1:02:03.0")],
)
def test_times_read_as_on_a_clock(seconds, text):
    assert clock(seconds) == text


def test_a_rescan_decodes_nothing_and_combines_with_similar(scanned):
    """The other option makes the jobs run again, and the child could not even start."""
    axdup = Axdup(scanned.axdup.state)
    stand_in(axdup, CHILD_DIES)
    report = axdup.json("scan", scanned.root, "--videos", "--similar", "--keep=shortest", expect=3)
    assert groups_in(report, scanned.root) == [["1.jpg", "2.jpg"], VIDEOS]
    assert report["skipped"] == scanned.report["skipped"]
    assert "seconds" not in members(report)["1.jpg"]


def test_a_failure_that_may_pass_is_tried_again(scanned):
    assert [item["reason"] for item in scanned.crashed["skipped"]] == ["The decoder crashed"] * 6
    assert len(scanned.report["skipped"]) == 1


def test_diff_compares_videos_only_if_both_scans_looked_for_them(scanned):
    assert library.diff(1, 3, state=scanned.axdup.state).appeared == ()
    assert len(library.diff(2, 3, state=scanned.axdup.state).appeared) == len(VIDEOS)


def test_ax_run_finds_them_but_never_groups_one_familys_clips(project, root):
    data = clip(4)
    family = {"IMG_1.jpg": jpeg(1), "IMG_1.mov": remuxed(data, "mov"), "IMG_1.mp4": data}
    write(root, {**family, "z.mkv": remuxed(data, "mkv")})
    [group] = ax_run(project, root, "videos").groups
    assert group in (["IMG_1.mov", "z.mkv"], ["IMG_1.mp4", "z.mkv"])


def test_a_keeper_that_a_clean_found_damaged_gives_way_in_the_next_scan(axdup, root):
    footage = scene(1, 2)
    write(root, {"a.mp4": scribbled(encoded(footage, crf=12, key_seconds=9))})
    write(root, {"b.mp4": encoded(footage, crf=24)})
    assert members(axdup.json("scan", root, "--videos"))["a.mp4"]["keep"]
    assert "keeper is damaged" in axdup("clean", "--videos")
    assert members(axdup.json("scan", root, "--videos"))["b.mp4"]["keep"]


def test_a_missing_extra_is_named(axdup, root):
    stand_in(axdup, WITHOUT(["av"]))
    assert "pip install 'axdup[video]'" in axdup.refuses("scan", root, "--videos")


def test_settings_that_were_stored_before_videos_have_none():
    assert Settings.from_options({"roots": ["/a"], "similar": True}).videos is False


def test_pruning_keeps_what_the_catalogue_knows_and_refuses_a_newer_store(scanned):
    workdir, gone = str(scanned.axdup.state / "workdir"), "00" * 32
    kept = members(scanned.report)["whole.mp4"]["digest"]
    with VideoStore(workdir) as store:
        store.add_outline(gone, store.outline(kept))
        store.add_outline("11" * 32, Failure("No", lasting=True))
        store.add_verdict(kept, gone, VideoVerdict(None))
        store.add_stretches(gone, 7, [b"frames"])
        for digest in kept, gone:
            store.add_derived(digest, "", "test", b"value")
    scanned.axdup("prune", "--keep-scans", 99)
    with VideoStore(workdir) as store:
        assert store.untried([kept, gone, "11" * 32]) == {gone, "11" * 32}
        assert not store.verdict(kept, gone) and not store.stretches(gone, 7, 1)
        assert [store.derived(digest, "", "test") for digest in (kept, gone)] == [b"value", None]

    with closing(sqlite3.connect(f"{workdir}/videos.sqlite")) as db:
        db.execute("PRAGMA user_version = 99")
        try:
            assert "newer axdup" in scanned.axdup.refuses("scan", scanned.root, "--videos")
        finally:
            db.execute(f"PRAGMA user_version = {VideoStore.VERSION}")
