"""Which files make up one photo, and that a clean never parts them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from axdup.model.companions import families
from tests.support.helpers import snapshot, write

LONG = "Screenshot_20220207_102421_com.snapchat.android"  # 47 long, as Takeout cuts a stem
# The first of each is scanned by default.
FAMILIES = [
    ["PXL_1.RAW-01.COVER.jpg", "PXL_1.RAW-02.ORIGINAL.dng"],
    ["PXL_2.MP.jpg", "PXL_2.MP"],
    ["PXL_3.PORTRAIT-01.COVER.jpg", "PXL_3.PORTRAIT-02.ORIGINAL.jpg"],
    ["PXL_4.RAW-01.MP.COVER.jpg", "PXL_4.RAW-02.ORIGINAL.dng", "PXL_4.RAW-02.ORIGINAL.xmp"],
    ["1.mp4", "1.mp4.metadata.json"],
    ["2.CR2", "2.txt"],
    ["3.CR2", "3.WAV"],
    ["4.CR2", "4.acr"],
    ["5.jpg", "5.jpg.out.pp3"],
    ["6.NEF", "6.NEF.arp", "6_01.NEF.xmp", "6.NEF.cos"],
    ["7.jpg", "7.unheard-of"],
    ["8.mkv", "8.en.srt"],
    ["9 (1).CR2", "9.CR2 (1).xmp"],
    ["GX010001.MP4", "GL010001.LRV", "GX010001.THM"],
    ["GH020001.MP4", "GL020001.LRV"],
    ["C0001.MP4", "C0001M01.XML"],
    ["A001C002_240101AB.MP4", "A001C002_240101ABM01.XML"],
    ["DJI_0001.MP4", "DJI_0001.SRT", "DJI_0001.LRF"],
    ["VID_20240101_120000_00_001.insv", "VID_20240101_120000_10_001.insv"],
    ["VID_20240101_120000_00_002.insv", "LRV_20240101_120000_01_002.lrv"],
    ["20240101_120000.heic", "20240101_120000.dng"],
    ["IMG_1.HEIC", "IMG_E1.HEIC"],
    ["IMG_2.HEIC", "IMG_2.MOV", "IMG_E2.JPG", "IMG_E2.MOV", "IMG_O2.AAE"],
    ["QWER1234.JPG", "QWERE1234.JPG"],
    ["x.jpg", "x-edited.jpg"],
    ["x(1).jpg", "x-bearbeitet(1).jpg", "x.jpg.supplemental-metadata(1).json"],
    [f"{LONG}.jpg", f"{LONG[:46]}.json"],
    [f"{LONG}(1).jpg", f"{LONG[:46]}(1).json"],
    [f"{'y' * 43}.jpg", f"{'y' * 43}.jp.json", f"{'y' * 43}-edi.jpg"],
    [f"{'y' * 43}(1).jpg", f"{'y' * 43}.jp(1).json"],
    [f"{'z' * 46}.HEIC", f"{'z' * 46}.json"],
    [f"{'w' * 50}a.jpg", f"{'w' * 50}b.jpg", f"{'w' * 46}.json", f"{'w' * 46}(1).json"],
]
STRANGERS = [
    ["10.jpg", "10.png"],
    ["letter.doc", "letter.pdf", "letter.json", "letter.pdf.json"],
    ["desktop.jpg", "desktop.ini"],
    ["11.jpg", "11", "11.2.txt", "._11.jpg", "11 (1).jpg", "11_01.txt", "11.b.jpg.json"],
    ["PXL_5.MP.jpg", "PXL_5.MP (1).jpg", "PXL_5.MP copy.jpg"],
    ["GX010002.MP4", "GX020002.MP4"],
    ["IMG_3.HEIC", "IMG_E30.HEIC"],
]


def expected(chosen):
    return {name: tuple(sorted(family)) for family in chosen for name in family}


@pytest.mark.parametrize("family", [*FAMILIES, ["a.odd", "a.xmp"]], ids=lambda names: names[0])
def test_the_files_of_one_shot_are_a_family(family):
    assert families(family) == expected([family])


@pytest.mark.parametrize("names", STRANGERS, ids=lambda names: names[0])
def test_a_like_name_alone_makes_no_family(names):
    assert families(names) == {}


@given(st.data())
def test_a_family_does_not_depend_on_its_neighbours_or_their_order(data):
    chosen = data.draw(st.lists(st.sampled_from(FAMILIES), unique_by=tuple))
    strangers = data.draw(st.lists(st.sampled_from(STRANGERS), unique_by=tuple))
    names = [name for group in chosen + strangers for name in group]
    assert families(data.draw(st.permutations(names))) == expected(chosen)


def test_a_clean_takes_a_family_whole_or_not_at_all(axdup, root):
    names = [name for family in FAMILIES for name in family]
    firsts = [family[0] for family in FAMILIES]
    stays = {f"best/bare/{name}": f"one {name}" for name in firsts}
    stays |= {f"rest/richer/{name}": f"one {name}" for name in names}
    stays |= {f"best/whole/{name}": f"two {name}" for name in names}
    write(root, stays | {f"rest/whole/{name}": f"two {name}" for name in names})
    axdup("scan", root, "--keep", root / "best")
    axdup("clean", "--apply")
    assert {name for name in snapshot(root) if not name.startswith(".axdup")} == set(stays)
