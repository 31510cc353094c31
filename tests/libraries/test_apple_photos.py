import os
from datetime import datetime
from pathlib import Path

import pytest

from axdup.libraries.lookup import Libraries
from axdup.model.assets import Face, Moment, Place, Tags
from axdup.model.libraries import Item
from tests.support.apple_photos import MACOS, ApplePhotos
from tests.support.libraries import change, items_of


@pytest.fixture
def photos(tmp_path):
    return ApplePhotos(tmp_path / "My.photoslibrary")


@pytest.mark.parametrize("macos", MACOS)
def test_each_version_gives_what_a_person_added(tmp_path, macos):
    with ApplePhotos(tmp_path / "My.photoslibrary", macos) as photos:
        first = photos.add(
            "IMG_1.JPG",
            clip=b"clip",
            raw=b"raw",
            edited=b"edit",
            taken="2009-06-20T23:30:00.25-07:00",
            camera_time="2000:01:01 00:00:00",
            place=(33.5, -118.25),
            title="Cake",
            caption="At last",
            keywords=["food", "Åre"],
            people=["Bride", ""],
            albums=["Family|2009|Wedding", "Best"],
            favourite=True,
        )
        second = photos.add(
            "IMG_2.MOV", edited=b"cut", camera_time="2020:07:18 12:00:20", in_bin=True, hidden=True
        )
    one, two = items_of(photos.bundle, tmp_path)
    assert one == first._replace(
        name="IMG_1.JPG",
        size=8,
        tags=Tags(
            taken=Moment(datetime.fromisoformat("2009-06-20T23:30:00.25-07:00")),
            place=Place(33.5, -118.25),
            keywords=("food", "Åre"),
            title="Cake",
            caption="At last",
            faces=(Face("Bride"),),
        ),
        first_taken=Moment(datetime(2000, 1, 1, 0, 0, 0)),
        is_favourite=True,
        albums=("Best", "Family|2009|Wedding"),
        has_edits=True,
    )
    assert one.tags.taken.time.day == 20  # it was the 21st in UTC
    assert two == second._replace(
        name="IMG_2.MOV",
        size=8,
        tags=Tags(taken=Moment(datetime.fromisoformat("2020-07-18T12:00:20-07:00"))),
        has_edits=True,
        is_in_bin=True,
        is_hidden=True,
    )


def test_every_file_that_is_not_there_is_absent(tmp_path, photos):
    with photos:
        photos.add("cloud.HEIC", None)
        lost = photos.add("lost.JPG", clip=b"clip", raw=b"raw", edited=b"edit")
    for path in lost.files[1:]:
        os.remove(path)
    cloud, item = items_of(photos.bundle, tmp_path)
    assert (cloud.name, cloud.is_in_cloud, cloud.absent) == ("cloud.HEIC", True, cloud.files)
    assert not item.is_in_cloud
    assert len(item.absent) == 3
    assert item.absent == item.files[1:]


def test_an_edit_may_be_heic_or_have_no_file(tmp_path, photos):
    with photos:
        render = Path(photos.add("a.HEIC", edited=b"edit").edited)
        photos.add("slow motion.MOV")
        photos.db.execute("UPDATE ZASSET SET ZHASADJUSTMENTS = 1")
    heic = render.rename(render.with_suffix(".heic"))
    render.with_name(f"{render.name[:36]}.plist").touch()
    items = items_of(photos.bundle, tmp_path)
    assert [(x.has_edits, x.edited, x.absent) for x in items] == [
        (True, str(heic), ()),
        (True, "", ()),
    ]


@pytest.mark.parametrize("is_beside", [True, False])
def test_a_referenced_photo_has_its_raw_file(tmp_path, photos, is_beside):
    (jpeg := tmp_path / "a.JPG").write_bytes(b"jpeg")
    (raw := tmp_path / "a.CR2").write_bytes(b"raw")
    with photos:
        photos.add("a.JPG", jpeg)
        bookmark = photos.insert("ZFILESYSTEMBOOKMARK", str(raw)[1:] if is_beside else "x/b.CR2")
        disk = photos.insert("ZFILESYSTEMVOLUME", "Old disk")
        photos.insert("ZINTERNALRESOURCE", 1, 0, 17, 1, 0, bookmark, disk)
    (item,) = items_of(photos.bundle, tmp_path)
    assert item.files == (str(jpeg), str(raw) if is_beside else "/Volumes/Old disk/x/b.CR2")
    assert item.absent == (() if is_beside else item.partners)


def test_a_shared_photo_counts_only_if_it_was_fetched(tmp_path, photos):
    with photos:
        name = os.path.basename(photos.add("fetched.JPG", None).original)
        photos.add("not fetched.JPG", None)
        photos.db.execute("UPDATE ZASSET SET ZSAVEDASSETTYPE = 4, ZDIRECTORY = '77/album'")
    (folder := photos.bundle / "scopes/cloudsharing/data/77/album").mkdir(parents=True)
    (folder / name).touch()
    (item,) = items_of(photos.bundle, tmp_path)
    expected = Item(str(folder / name), name="fetched.JPG", synced_by="iCloud")
    assert item._replace(tags=Tags()) == expected


def test_only_albums_that_a_person_made_and_kept_count(tmp_path, photos):
    with photos:
        photos.add("a.JPG", albums=["Loop|Kept", "Deleted", "Import"])
        for change_to, title in (
            ("ZTRASHEDSTATE = 1", "Deleted"),
            ("ZKIND = 1506", "Import"),
            ("ZPARENTFOLDER = Z_PK", "Loop"),
        ):
            photos.db.execute(f"UPDATE ZGENERICALBUM SET {change_to} WHERE ZTITLE = ?", (title,))
    assert items_of(photos.bundle, tmp_path)[0].albums == ("Loop|Kept",)


@pytest.mark.parametrize(
    ("written", "name"),
    [("../../x.JPG", "x.JPG"), ("..", ""), ("x", "x.jpeg"), ("x.CR2", "x.jpeg")],
)
def test_the_real_name_is_a_name_that_fits_the_file(tmp_path, photos, written, name):
    with photos:
        photos.add("a.JPG")
        photos.db.execute("UPDATE ZADDITIONALASSETATTRIBUTES SET ZORIGINALFILENAME = ?", (written,))
    assert items_of(photos.bundle, tmp_path)[0].name == name


def test_a_date_out_of_range_is_none_and_one_without_a_zone_is_utc(tmp_path, photos):
    with photos:
        photos.add("a.JPG")
        photos.add("b.JPG")
        photos.db.execute("UPDATE ZASSET SET ZDATECREATED = 1e18 WHERE Z_PK = 1")
        photos.db.execute("UPDATE ZADDITIONALASSETATTRIBUTES SET ZTIMEZONEOFFSET = NULL")
    utc = Moment(datetime.fromisoformat("2020-07-18T19:00:20Z"), is_local=False)
    assert [item.tags.taken for item in items_of(photos.bundle, tmp_path)] == [None, utc]


def test_a_version_that_hides_its_bin_is_not_guessed_at(tmp_path, photos):
    with photos:
        photos.add("a.JPG")
    change(photos.catalogue, "ALTER TABLE ZASSET RENAME ZTRASHEDSTATE TO ZBIN")
    with Libraries(str(tmp_path), named=[str(photos.bundle)]) as libraries:
        assert "has no column ZTRASHEDSTATE" in libraries.warnings[0]


def test_a_live_photo_has_its_edited_clip_until_the_edit_is_undone(tmp_path, photos):
    with photos:
        live = photos.add("a.HEIC", clip=b"clip", edited=b"edit")
    (clip := Path(live.edited.replace("1_201_a.jpeg", "2_100_a.mov"))).touch()
    assert items_of(photos.bundle, tmp_path)[0].partners == (*live.partners, str(clip))
    change(photos.catalogue, "UPDATE ZASSET SET ZHASADJUSTMENTS = 0")
    assert items_of(photos.bundle, tmp_path)[0].files == (live.original, *live.partners)


def test_a_photo_with_no_file_name_is_missing(tmp_path, photos):
    with photos:
        photos.add("a.JPG", None)
        photos.db.execute("UPDATE ZASSET SET ZFILENAME = NULL, ZDIRECTORY = NULL")
    (item,) = items_of(photos.bundle, tmp_path)
    assert (item.real_name, item.absent) == ("a.JPG", item.files)
