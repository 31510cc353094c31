"""`clean --carry`: what only a lesser file has reaches the keeper's side, and can be taken back."""

import json
import os

import pytest

import axdup as api
from axdup import Group, Member, Report, Stats
from axdup.model.carrying import place_beside
from tests.support.cameras import jpeg
from tests.support.helpers import snapshot, write
from tests.support.keepers import opened
from tests.support.pictures import picture
from tests.support.sidecars import HISTORY, exiftool, read_back, xmp


def outside_quarantine(root):
    return {name: file for name, file in snapshot(root).items() if ".axdup-" not in name}


class Copies:
    """Cleans without a scan. Every .jpg is a copy of the first."""

    def __init__(self, root, state):
        self.root, self.state = root, state

    def plan(self, files, references=(), **options):
        write(self.root, files)
        photos = [self.root / name for name in files if name.endswith(".jpg")]
        members = tuple(Member(str(p), p.stat().st_size, p == photos[0]) for p in photos)
        references = tuple(str(self.root / name) for name in references)
        roots, group = (str(self.root), *references), Group("exact", "0" * 64, 0, members)
        report = Report(roots, Stats(0, 0, 0), (group,), (), references=references)
        self.before = snapshot(self.root)
        return api.plan(report, carry=True, state=self.state, **options)

    def clean(self, files, **options):
        return api.apply(self.plan(files, **options))


@pytest.fixture
def copies(root, tmp_path):
    return Copies(root, tmp_path / "state")


@pytest.mark.parametrize(
    ("companion", "place"),
    [
        ("v.xmp", "k.xmp"),
        ("V.XMP", "k.xmp"),
        ("v.JPG.xmp", "k.heic.xmp"),
        ("v_01.jpg.xmp", "k_01.heic.xmp"),
        ("v.jpg.supplemental-metadata.json", "k.heic.supplemental-metadata.json"),
        ("v.MOV", "k.MOV"),
        ("IMG_O1.AAE", None),
    ],
)
def test_a_companion_is_named_after_the_keeper(companion, place):
    assert place_beside("/a/k.heic", f"/b/{companion}", "/b/v.jpg") == (place and f"/a/{place}")


@pytest.mark.parametrize("action", ["quarantine", "delete"])
def test_companions_move_to_the_keeper_once_and_come_back(copies, root, action):
    rated = xmp('xmp:Rating="5"')
    files = {"a/k.jpg": 1, "b/1.jpg": 1, "b/1.xmp": rated, "b/1.MOV": 2}
    cleaned = copies.clean(files | {"c/2.jpg": 1, "c/2.xmp": rated, "c/2.MOV": 2}, action=action)
    before = copies.before
    assert cleaned.left == ()
    assert outside_quarantine(root) == {
        "a/k.jpg": before["a/k.jpg"],
        "a/k.xmp": before["b/1.xmp"],
        "a/k.MOV": before["b/1.MOV"],
    }
    assert cleaned.reclaimable_bytes == 3 * 10_000 + len(rated)
    assert api.purge(apply=True, state=copies.state).skipped == ()
    undone = api.undo(cleaned)
    assert (undone.restored, undone.taken_back, undone.kept) == (6, 2, ())
    assert snapshot(root) == before


def test_sidecars_are_joined_and_the_old_bytes_come_back(copies, root):
    own = xmp('odd:Note="mine"', HISTORY, ["a"])
    cleaned = copies.clean(
        {"a/1.jpg": 1, "a/1.xmp": own}
        | {"b/1.jpg": 1, "b/1.jpg.xmp": xmp('xmp:Rating="5"', keywords=["b"])}
        | {"c/1.jpg": 1, "c/1.xmp": own}
        | {"d/1.jpg": 1, "d/1.xmp": xmp('xmp:Rating="5"'), "d/1.jpg.xmp": xmp('odd:More="d"')}
        | {"e/1.jpg": 1, "e/1.xmp": xmp('xmp:Rating="2"')}
    )
    assert [(item.path, item.reason) for item in cleaned.left] == [
        (f"{root}/e/1.jpg", "Its tags cannot be carried, since the two differ in Rating")
    ]
    assert outside_quarantine(root).keys() == {"a/1.jpg", "a/1.xmp", "e/1.jpg", "e/1.xmp"}
    (found,) = read_back(root / "a/1.xmp")
    assert len(found.pop("History")) == 2
    assert found == {"Note": "mine", "Subject": ["a", "b"], "Rating": 5, "More": "d"}
    assert api.purge(apply=True, state=copies.state).skipped == ()
    assert api.undo(cleaned).kept == ()
    assert snapshot(root) == copies.before


@pytest.mark.parametrize(
    ("files", "why"),
    [
        ({"a/k.jpg": 1, "a/k.mov": 3, "b/1.jpg": 1, "b/1.MOV": 2}, "differs from the keeper's"),
        ({"a/k.jpg": 1, "b/1.jpg": 1, "b/1.CR2": 2}, "has no equal beside the keeper"),
        ({"a/k.jpg": 1, "a/k.xmp": b"<torn", "b/1.jpg": 1, "b/1.xmp": xmp()}, "not well-formed"),
        ({"a/k.jpg": 1, "a/k.xmp/x": 3, "b/1.jpg": 1, "b/1.xmp": xmp()}, "differs from the"),
        ({"a/k.jpg": 1, "a/k.xmp": xmp(), "b/1.jpg": 1, "b/1.xmp": bytes(9 << 20)}, "than 8 MB"),
        ({"ref/k.jpg": 1, "b/1.jpg": 1, "b/1.xmp": xmp()}, "reference"),
        ({"x.photoslibrary/k.jpg": 1, "b/1.jpg": 1, "b/1.xmp": xmp()}, "bundle"),
        ({f"a/{'k' * 251}.jpg": 1, "b/1.jpg": 1, "b/1.jpg.xmp": xmp()}, "name too long"),
    ],
)
def test_what_cannot_be_carried_leaves_every_file(copies, root, files, why):
    cleaned = copies.clean(files, references=["ref"])
    assert [why in item.reason for item in cleaned.left] == [True]
    assert snapshot(root) == copies.before


def test_what_was_written_is_taken_back_if_the_copy_cannot_go(copies, root):
    files = {"a/1.jpg": 1, "a/1.xmp": xmp(), "b/1.jpg": 9, "b/1.mov": 2}
    cleaned = copies.clean(files | {"b/1.xmp": xmp('xmp:Rating="5"')})
    assert (cleaned.name, cleaned.operations) == (None, ())
    assert "no longer equals its keeper" in cleaned.skipped[0].reason
    assert snapshot(root) == copies.before


def test_purge_keeps_a_file_once_what_was_carried_from_it_is_gone(copies, root):
    files = {"a/1.jpg": 1, "a/1.xmp": xmp(), "b/1.jpg": 1, "b/1.xmp": xmp('xmp:Rating="5"')}
    copies.clean(files)
    (root / "a/1.xmp").unlink()
    purged = api.purge(apply=True, last_copies=True, state=copies.state)
    assert purged.operations == ()
    assert f"carried to {root}/a/1.xmp, which is gone" in purged.skipped[0].reason


def test_undo_keeps_the_only_holder_of_what_was_purged(copies, root):
    files = {"a/1.jpg": 1, "a/1.xmp": xmp(), "b/1.jpg": 1, "b/1.xmp": xmp('xmp:Rating="5"')}
    cleaned = copies.clean(files)
    assert len(api.purge(apply=True, last_copies=True, state=copies.state).operations) == 2
    undone = api.undo(cleaned)
    assert [item.path for item in undone.lost] == [f"{root}/b/1.xmp"]
    assert [item.path for item in undone.kept] == [f"{root}/a/1.xmp"]
    assert read_back(root / "a/1.xmp") == [{"Rating": 5}]


def test_undo_leaves_a_sidecar_that_was_changed_since(copies, root):
    cleaned = copies.clean({"a/1.jpg": 1, "b/1.jpg": 1, "b/1.xmp": xmp('xmp:Rating="5"')})
    write(root, {"a/1.xmp": (edited := xmp('xmp:Rating="1"'))})
    undone = api.undo(cleaned)
    assert [(item.path, item.reason) for item in undone.kept] == [
        (f"{root}/a/1.xmp", "It has changed since")
    ]
    assert (undone.skipped, undone.lost) == ((), ())
    after = snapshot(root)
    assert after.pop("a/1.xmp")[0] == edited
    assert after == copies.before


def test_versions_hand_over_what_they_hold(axdup, root):
    def small(seed, width=320):
        return jpeg(opened(jpeg(picture(seed), 95)).resize((width, width * 2 // 3)), 75)

    takeout = {"photoTakenTime": {"timestamp": "1615764600"}, "description": "From Takeout"}
    write(root, {f"a/{seed}.jpg": jpeg(picture(seed), 95) for seed in range(1, 6)})
    write(root, {f"b/v{seed}.jpg": small(seed) for seed in range(1, 6)})
    write(root, {"b/w1.jpg": small(1, 360), "a/2.xmp": xmp(elements=HISTORY, keywords=["old"])})
    write(root, {"b/v4.jpg.xmp": xmp('xmp:Rating="3"'), "b/v4.MOV": 4})
    write(root, {"b/v5.jpg.json": json.dumps({"title": "v5.jpg", **takeout}).encode()})
    place = "-GPSLatitude=59.3", "-GPSLatitudeRef=N", "-GPSLongitude=18.1", "-GPSLongitudeRef=W"
    region = "{RegionList=[{Name=Bo,Type=Face,Area={X=0.5,Y=0.4,W=0.1,H=0.2,Unit=normalized}}]}"
    camera = "-Make=Canon", "-Model=R5", "-DateTimeOriginal=2021:03:14 23:30:00"
    exiftool(*place, *camera, "-Rating=5", f"-RegionInfo={region}", root / "b/v1.jpg")
    exiftool(*place, "-IPTC:Keywords=sea", "-Label=Red", "-Description=Dusk", root / "b/w1.jpg")
    turned = jpeg(picture(6).rotate(180), 95)
    upright = opened(turned).rotate(180).resize((320, 213))
    write(root, {"a/6.jpg": turned, "b/v6.jpg": jpeg(upright, 75)})
    exiftool("-Orientation#=3", root / "a/6.jpg")
    exiftool(f"-RegionInfo={region}", root / "b/v6.jpg")
    exiftool("-XMP:Subject=new", "-Rating=2", root / "b/v2.jpg")
    exiftool(f"-RegionInfo={region}", root / "a/2.jpg")
    exiftool(f"-RegionInfo={region.replace('Bo', 'Cy').replace('0.5', '0.2')}", root / "b/v2.jpg")
    exiftool("-Rating=1", root / "a/3.jpg")
    exiftool("-Title=Own", "-Rating=2", root / "a/5.jpg")
    exiftool("-Rating=4", root / "b/v3.jpg")
    before = snapshot(root)
    clean = "clean", "--similar", "--carry"

    axdup("scan", root, "--similar")
    assert f"-> {root}/a/1.jpg.xmp" in axdup(*clean)
    assert snapshot(root) == before
    result = axdup.json(*clean, "--apply")
    left = {item["path"]: item["reason"] for item in result["left"]}
    assert "would not fit its keeper" in left.pop(f"{root}/b/v6.jpg")
    assert left == {f"{root}/b/v3.jpg": "Its values conflict with its keeper's: rating"}
    after = outside_quarantine(root)
    untouched = {*(f"a/{seed}.jpg" for seed in range(1, 7)), "b/v3.jpg", "b/v6.jpg"}
    made = {"a/1.jpg.xmp", "a/2.xmp", "a/4.jpg.xmp", "a/4.MOV", "a/5.jpg.xmp", "a/5.jpg.json"}
    assert after.keys() == untouched | made
    assert all(after[name] == before[name] for name in untouched)
    assert after["a/4.jpg.xmp"] == before["b/v4.jpg.xmp"]
    one, two, five = read_back(root / "a/1.jpg.xmp", root / "a/2.xmp", root / "a/5.jpg.xmp")
    assert (one["GPSLatitude"], one["GPSLongitude"]) == pytest.approx((59.3, -18.1))
    assert (one["Model"], one["DateTimeOriginal"]) == ("R5", "2021:03:14 23:30:00")
    assert (one["Rating"], one["Label"], one["Description"]) == (5, "Red", "Dusk")
    assert (one["Subject"], one["RegionInfo"]["RegionList"][0]["Name"]) == (["sea"], "Bo")
    assert (two["Subject"], two["Rating"], len(two["History"])) == (["old", "new"], 2, 2)
    assert {face["Name"] for face in two["RegionInfo"]["RegionList"]} == {"Bo", "Cy"}
    assert one["RegionInfo"]["AppliedToDimensions"]["W"] == opened(after["a/1.jpg"][0]).width
    assert (five["Description"], five["Title"], five["Rating"]) == ("From Takeout", "Own", 2)
    assert five["DateTimeOriginal"] == "2021:03:14 23:30:00+00:00"

    axdup("scan", root, "--similar")
    assert axdup.json(*clean)["operations"] == []

    # One version is gone for good, so its sidecar is the only holder of its rating.
    os.unlink(next(root.glob(".axdup-quarantine/*/b/v2.jpg")))
    out = axdup("undo", expect=3)
    assert f"{root}/a/2.xmp: It has what {root}/b/v2.jpg had, which is not back" in out
    del before["b/v2.jpg"]
    assert snapshot(root) == before | {"a/2.xmp": after["a/2.xmp"]}
