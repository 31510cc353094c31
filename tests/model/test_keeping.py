"""Which copy stays, and why."""

import os

import pytest

from axdup.model.companions import families
from axdup.model.keeper import Chooser, Copy
from axdup.model.places import Places
from axdup.scanning.scan_settings import resolve_rules
from tests.support.helpers import write

OLD, NEW = 1, 2


@pytest.mark.parametrize(
    ("rules", "keeper", "other", "reason"),
    [
        ([], Copy("/p/z.jpg", NEW), Copy("/p/a (1).jpg", OLD), "not named as a copy"),
        ([], Copy("/p/z.jpg", NEW), Copy("/p/Copy of a.jpg", OLD), "not named as a copy"),
        (
            [],
            Copy("/backup/z/a.jpg", NEW),
            Copy("/backup/Backups/a.jpg", OLD),
            "not named as a copy",
        ),
        ([], Copy("/p/copyright (2019)/a.jpg", OLD), Copy("/p/a.jpg", NEW), "oldest"),
        ([], Copy("/backup/a.jpg", NEW, ("xmp",)), Copy("/p/a.jpg", OLD), "has companions"),
        ([], Copy("/p/a/z.jpg", OLD), Copy("/p/b/a.jpg", OLD), "first by name"),
        ([], Copy("/p/a.jpg", NEW), Copy("/.Trash/a.jpg", OLD), "outside bundles and trash"),
        (["newest"], Copy("/ref/a.jpg", OLD), Copy("/p/a.jpg", NEW), "in a reference folder"),
        (["newest"], Copy("/p/b.jpg", NEW), Copy("/p/a.jpg", OLD), "newest"),
        (
            ["newest", "shortest-path"],
            Copy("/p/b.jpg", OLD),
            Copy("/p/aa.jpg", OLD),
            "shortest path",
        ),
        (["*/best/*"], Copy("/p/best/d/a.jpg", NEW), Copy("/p/a.jpg", OLD), "matches */best/*"),
    ],
)
def test_the_keeper_and_its_reason(rules, keeper, other, reason):
    chooser = Chooser(Places(("/p", "/ref"), ("/ref",)), resolve_rules(rules))
    assert chooser.rank(keeper) < chooser.rank(other)
    assert chooser.reason([chooser.rank(keeper), chooser.rank(other)]) == reason


@pytest.mark.parametrize(
    "names",
    [
        "1.CR2 1.CR2.xmp 1.JPG 1.xmp",
        "IMG_1.AAE IMG_1.HEIC IMG_1.MOV IMG_O1.AAE",
        "a.b.jpg a.b.jpg.json a.b.jpg.supplemental-meta.json",
        "a(1).jpg a.jpg(1).json",
        "1.CR2 1_01.CR2.xmp",
        "trip.raw.jpg trip.raw.xmp",
        "3.exr 3.exr.xmp",
        f"{'x' * 46}.json {'x' * 50}.jpg",
    ],
)
def test_companions_share_a_stem(names):
    family = tuple(names.split())
    assert families([*family, "9.txt", "a.jpg", "2.jpg", "2.png"]) == dict.fromkeys(family, family)


def test_the_report_keeps_companions_together(axdup, root):
    write(root, {"a/1.CR2": 1, "a/1.JPG": 2, "b/1.CR2": 1, "b/1.JPG": 2})
    os.utime(root / "a/1.JPG", (200, 200))
    os.utime(root / "b/1.CR2", (100, 100))
    keepers = {group["files"][0]["path"] for group in axdup.json("scan", root)["groups"]}
    assert keepers == {f"{root}/b/1.CR2", f"{root}/b/1.JPG"}
    assert "No keep rule bigest" in axdup.refuses("scan", root, "--keep", "bigest")
