"""The day under which an import files each photo."""

import io
import struct
from datetime import UTC, datetime

import pytest
from PIL import ExifTags, Image

import axdup
from axdup.importing.folder_dates import folder_period
from axdup.model.source_files import SourceFile
from tests.support.formats import boxed
from tests.support.helpers import snapshot, write
from tests.support.packs import packed, takeout_json
from tests.support.sidecars import xmp

BY_DAY = "{year}-{month}-{day}"
LINK = b"0A1B2C3D-0000-4000-8000-0123456789AB"


def photo(day, seed="", link=b""):
    buffer, exif = io.BytesIO(), Image.Exif()
    tags = exif.get_ifd(ExifTags.IFD.Exif)
    tags[ExifTags.Base.DateTimeOriginal] = f"{day} 12:00:00"
    tags[ExifTags.Base.MakerNote] = b"Apple iOS\0" + link
    Image.new("L", (8, 8)).save(buffer, "JPEG", exif=exif, comment=seed)
    return buffer.getvalue()


def dated_xmp(day):
    return xmp(f'xmlns:exif="http://ns.adobe.com/exif/1.0/" exif:DateTimeOriginal="{day}T12:00:00"')


def noon(day):
    return int(datetime.fromisoformat(day).replace(hour=12, tzinfo=UTC).timestamp())


def clip(day, seed="", link=b""):
    """Only its header."""
    header = boxed(b"mvhd", struct.pack(">4xI92x", noon(day) + 2_082_844_800 if day else 0))
    keys = boxed(b"keys", bytes(8) + boxed(b"mdta", b"com.apple.quicktime.content.identifier"))
    meta = boxed(
        b"meta", keys + boxed(b"ilst", boxed(b"\0\0\0\1", boxed(b"data", bytes(8) + link)))
    )
    return boxed(b"ftyp", b"qt  ") + boxed(b"mdat", seed.encode()) + boxed(b"moov", header + meta)


@pytest.fixture(params=["folder", "zip"])
def places(request, root, tmp_path):
    """Where the plan puts each file."""

    def plan(files, **options):
        source = root / ("card" if request.param == "folder" else "card.zip")
        if request.param == "folder":
            write(source, files)
        else:
            write(root, {source.name: packed("zip", files)})
        done = axdup.import_files(source, root / "nas", state=tmp_path / "state", **options)
        return {
            step.path.removeprefix(f"{source}/"): step.to.removeprefix(f"{root}/nas/")
            for step in done.operations
            if step.action == "copy"
        }

    return plan


def test_a_correction_gives_the_day_also_from_a_copy(places):
    corrected = dated_xmp("2012-07-04")
    files = {f"{n}.jpg": photo("2008-05-01", n) for n in "abc"} | {"a.xmp": corrected}
    files |= {"b.jpg.json": takeout_json(noon("2012-07-04")), "c.xmp": xmp('xmp:Rating="3"')}
    files |= {"more/c.jpg": files["c.jpg"], "more/c.jpg.json": files["b.jpg.json"]}
    found = places(files, layout=BY_DAY)
    assert len(found) >= 6 and {to.split("/")[0] for to in found.values()} == {"2012-07-04"}


def test_a_folder_dates_what_has_no_other_date(places):
    folders = "2006-12-25 Christmas", "2006_11_05", "2007 Wedding", "2008-03", "2009", "Backup 2014"
    files = {f"{folder}/a.mov": clip("", folder) for folder in folders}
    files["2009/b.mov"] = clip("2001-02-03")
    assert places(files) == {
        "2006-12-25 Christmas/a.mov": "2006/2006-12-25 Christmas/a.mov",
        "2006_11_05/a.mov": "2006/2006-11-05/a.mov",
        "2007 Wedding/a.mov": "2007/2007 Wedding/a.mov",
        "2008-03/a.mov": "2008/2008-03/a.mov",
        "2009/a.mov": "2009/undated/a.mov",
        "2009/b.mov": "2001/2001-02-03/b.mov",
        "Backup 2014/a.mov": "undated/Backup 2014/a.mov",
    }
    found = places(files, layout="{year}/{month}")
    assert found["2006-12-25 Christmas/a.mov"] == "2006/12/a.mov"
    assert found["2008-03/a.mov"] == "2008/03/a.mov"
    assert found["2007 Wedding/a.mov"] == "2007/undated/2007 Wedding/a.mov"


def test_files_share_a_day_only_if_they_belong_together(places):
    new, old = "2023-05-06", "2020-01-02"
    later = {
        "1.JPG": photo(new, "1"),
        "1.AAE": b"edits",
        "2.JPG": photo(new, "2"),
        "2.MOV": clip(new),
    }
    later |= {"3.JPG": photo(new, "3"), "3.MOV": clip("")}
    later |= {"4.JPG": photo(new, "4", LINK), "4.MOV": clip(old, "4", LINK)}
    later |= {"5.CR2": photo(old, "5"), "5.JPG": photo(new, "5")}
    later |= {"5.xmp": dated_xmp(new)}
    earlier = {"1.MOV": clip(old, "1"), "1.THM": photo(old, "thumbnail")}
    earlier |= {"1.MOV.json": takeout_json(noon(old))}
    earlier |= {"6.jpg": photo(old, "6"), "6-edited.jpg": photo(new, "6")}
    expected = {name: f"{new}/{name}" for name in later} | {
        name: f"{old}/{name}" for name in earlier
    }
    assert places(later | earlier, layout=BY_DAY) == expected


def test_namesakes_do_not_become_a_family_in_the_archive(root, tmp_path):
    write(root / "card", {"IMG_0420.JPG": photo("2023-05-06"), "IMG_0420.MOV": clip("2020-01-02")})
    options = {"layout": ".", "move": True, "apply": True, "state": tmp_path / "state"}
    axdup.import_files(root / "card", root / "nas", **options)
    names = {name for name in snapshot(root / "nas") if not name.startswith(".")}
    assert names == {"IMG_0420.JPG", "IMG_0420 (2).MOV"}
    assert not list((root / "card").glob("IMG*"))


@pytest.mark.parametrize(
    ("expected", "folders"),
    [
        (
            (2006, 12, 25),
            """2006-12-25 Christmas|2006_12_25|2006.12.25 Jul|20061225 Xmas|Christmas 25.12.2006
            |12-25-2006|25 December 2006|Paris, December 25, 2006|25. Dezember 2006|2006/12/25
            |2006年12月25日|2006/12-25 Christmas|2006/December/25|2006-12-25 Christmas/videos
            |2006-12-25 - 2006-12-27 Alps|Backup 2014/2006 12 25|2006-12/25|2006-Dec-25""",
        ),
        (
            (2006, 12, None),
            """2006-12|2006-12 Alps|December 2006|2006 Dec|12-2006 Alps|2006/12|2006/12 December
            |200612__|2006-12 3 days in Rome|2006/12/45|décembre 2006""",
        ),
        (
            (2006, None, None),
            """2006|2006 Wedding|Wedding2006|Photos from 2006|Fotos von 2006|05-06-2006|2006/Alps
            |2006/1 Ceremony|2006/Alps/03|2006/100CANON|2006 Marathon|2006/13|Jul 2006""",
        ),
        (
            None,
            """Backup 2014|Backup 2014-03-02|Anna's backup 2014|2014-03-02-101530|2006-2009|IMG_2006
            |takeout-20240101T101010Z-001|Canon 2000D|Nikon D2000|1920x1080|2099 Moon|12/25|1980s
            |Office 20061|iPhone 2019""",
        ),
    ],
)
def test_dates_in_the_names_of_folders(expected, folders):
    files = [SourceFile(f"/disk/{x}/a.avi", x, 1, 0) for x in map(str.strip, folders.split("|"))]
    found = {file.folder: folder_period(file) for file in files}
    assert found == dict.fromkeys(found, expected)


def test_a_source_is_dated_by_its_own_name_but_not_by_those_above():
    assert folder_period(SourceFile("/2014/2006 Alps/x/a.avi", "x", 1, 0)) == (2006, None, None)
    assert folder_period(SourceFile("/2014/Alps/a.avi", "", 1, 0)) is None
