"""`axdup import` from zip and tar files, and what `--carry` writes."""

import io
import json
import os
import stat
import tarfile

import pytest
from PIL import ExifTags, Image

import axdup as library
from tests.support.helpers import ODD_NAMES, content, exact_path, snapshot, write
from tests.support.packs import (
    SECONDS,
    declaring,
    packed,
    takeout_json,
    tar_info,
    zip_info,
)
from tests.support.sidecars import read_back, xmp

TOP = "Takeout/Google Photos"
YEAR = f"{TOP}/Photos from 2019"
NOON = 1_560_600_000  # on 15 June 2019, in UTC
EVENT = "2019/Rome"
NOT_UTF8 = ODD_NAMES[3]


def photo(shade, taken=None, **options):
    buffer, exif = io.BytesIO(), Image.Exif()
    if taken:
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = taken
    Image.new("L", (16, 16), shade).save(buffer, "JPEG", exif=exif, **options)
    return buffer.getvalue()


def files_in(folder):
    paths = (x for x in folder.rglob("*") if not x.is_dir() and x.parent.name != ".axdup")
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def test_a_split_takeout_gives_one_photo_with_its_json_its_date_and_its_albums(axdup, root):
    bare, dated = photo(10), photo(90, "2019:06:15 14:00:00", xmp=xmp(keywords=["own"]))
    place = {"latitude": 41.9, "longitude": -12.5, "altitude": 20}
    about = takeout_json(NOON, geoData=place, description="Café <b>\x01")
    albums = ["Rome", "Mum & Dad", "Best of"]
    first = {f"{YEAR}/IMG_1.jpg": bare, f"{YEAR}/IMG_2.jpg.json": takeout_json(NOON)}
    first |= {f"{TOP}/{album}/IMG_1.jpg.supplemental-metadata.json": about for album in albums}
    second = {f"{TOP}/{album}/IMG_1.jpg": bare for album in albums}
    second |= {f"{YEAR}/IMG_2.jpg": dated, f"{TOP}/Rome/IMG_2.jpg": dated}
    third = {f"{YEAR}/IMG_1.jpg.supplemental-metadata.json": about}
    packs = {"1.zip": packed("zip", first), "2.zip": packed("zip", second)}
    write(root / "in", packs | {"3.tgz": packed("tgz", third), "../archive/other.jpg": 1})
    sources, archive = sorted((root / "in").iterdir()), root / "archive"
    before, empty = snapshot(root / "in"), files_in(archive)

    printed = axdup.json("import", *sources, "--into", archive, "--carry", "--move", "--apply")
    arrived = files_in(archive / EVENT)
    assert arrived.pop("IMG_1.jpg.xmp")  # the other has its album for a folder, and its own time
    assert arrived == {
        "IMG_1.jpg": bare,
        "IMG_1.jpg.supplemental-metadata.json": about,
        "IMG_2.jpg": dated,
        "IMG_2.jpg.json": takeout_json(NOON),
    }
    assert (archive / EVENT / "IMG_1.jpg").stat().st_mtime == SECONDS
    (one,) = read_back(archive / EVENT / "IMG_1.jpg.xmp")
    assert one["DateTimeOriginal"] == "2019:06:15 12:00:00+00:00"
    assert (one["GPSLatitude"], one["GPSLongitude"]) == (41.9, -12.5)
    assert (one["Description"].strip(), one["Subject"]) == ("Café <b>", ["Best of", "Mum & Dad"])
    assert snapshot(root / "in") == before
    assert printed["safe"]
    assert [item["path"] for item in printed["left"]] == list(map(str, sources))

    journal = "".join(path.read_text() for path in axdup.state.rglob("*.jsonl"))
    for album in [*albums, "Photos from 2019"]:
        assert f'/{album}/IMG_1.jpg"' in json.dumps(printed)
        assert f'/{album}/IMG_1.jpg"' in journal

    # A later Takeout has the photo in one more album.
    imported = files_in(archive)
    write(root, {"4.tar": packed("tar", {f"{TOP}/Italy/IMG_1.jpg": bare})})
    again = axdup.json("import", *sources, root / "4.tar", "--into", archive, "--carry", "--apply")
    assert [item["to"] for item in again["operations"]] == [f"{archive}/{EVENT}/IMG_1.jpg.xmp"]
    assert read_back(archive / EVENT / "IMG_1.jpg.xmp") == [
        one | {name: [*one[name], "Italy"] for name in ("Subject", "HierarchicalSubject")}
    ]
    axdup("undo")
    assert files_in(archive) == imported
    axdup("undo")
    assert files_in(archive) == empty


def test_carrying_from_folders_hides_and_overrules_no_sidecar(axdup, root):
    rated, copied = xmp('xmp:Rating="2"'), xmp('xmp:Rating="3"', keywords=["own"])
    write(
        root,
        {
            "archive/kept.jpg": photo(10),
            "archive/kept.xmp": rated,
            "disk/Trips/Oslo/1.jpg": photo(10),
            "disk/Trips/Oslo/1.jpg.json": takeout_json(NOON, favorited=True),
            "disk/Oslo/2.jpg": photo(90),
            "disk/Oslo/2.jpg.xmp": copied,
            "disk/DCIM/100CANON/3.jpg": photo(170),
            "disk/more.zip": packed("zip", {"4.jpg": photo(250)}),
        },
    )
    archive = root / "archive"
    arguments = "import", root / "disk", "--into", archive, "--layout", ".", "--carry", "--apply"
    left = {item["path"]: item["reason"] for item in axdup.json(*arguments, expect=1)["left"]}
    assert "other values: rating" in left[f"{root}/disk/Trips/Oslo/1.jpg"]
    assert "as a source" in left[f"{root}/disk/more.zip"]
    arrived = files_in(archive)
    assert sorted(arrived) == [
        *("2.jpg", "2.jpg.xmp", "3.jpg"),
        *("kept.jpg", "kept.jpg.json", "kept.xmp"),
    ]
    kept, two = read_back(archive / "kept.xmp", archive / "2.jpg.xmp")
    assert (kept["Rating"], kept["Subject"]) == (2, ["Oslo", "Trips"])
    assert (two["Rating"], sorted(two["Subject"])) == (3, ["Oslo", "own"])


def test_no_member_is_written_outside_the_archive_or_called_safe_unread(axdup, root):
    outside = ["../x.jpg", "../../../x.jpg", f"{root}/x.jpg"]
    in_zip = dict.fromkeys([*outside, "locked.jpg", "crc.jpg", "long.jpg"], content(1))
    in_zip[zip_info("link.jpg", external_attr=stat.S_IFLNK << 16)] = os.fsencode(root)
    odd = packed("zip", in_zip | {NOT_UTF8: content(2)})
    for name, declared in ("locked", {"flags": 1}), ("crc", {"crc": 1}), ("long", {"size": 9}):
        odd = declaring(odd, f"{name}.jpg", **declared)
    types = {"up": tarfile.SYMTYPE, "hard.jpg": tarfile.LNKTYPE, "device.jpg": tarfile.CHRTYPE}
    in_tar = {tar_info(name, type=kind, linkname=str(root)): b"" for name, kind in types.items()}
    tar = packed("tgz", in_tar | dict.fromkeys(outside, content(1)) | {"up/y.jpg": content(3)})
    write(root, {"odd.zip": odd, "odd.tgz": tar, "cut.tgz": tar[:-20], "a/b/other.jpg": 4})
    archive, before = root / "a/b", files_in(root)
    options = "--into", archive, "--layout", "{folder}", "--no-carry", "--apply"

    assert "truncated" in axdup.refuses("import", root / "odd.zip", root / "cut.tgz", *options)
    assert files_in(root) == before
    printed = axdup.json("import", root / "odd.zip", root / "odd.tgz", *options, expect=3)
    assert files_in(root) == before | {f"a/b/{NOT_UTF8}": content(2), "a/b/up/y.jpg": content(3)}
    assert (printed["safe"], len(printed["skipped"])) == (False, 13)
    assert f"{root}/odd.zip/{NOT_UTF8}" in map(exact_path, printed["operations"])


@pytest.fixture
def import_zip(root, tmp_path):
    def run(members, **options):
        write(root, {"card.zip": packed("zip", members)})
        options |= {"apply": True, "state": tmp_path / "state"}
        return library.import_files(root / "card.zip", root / "nas", **options)

    return run


def test_caches_in_a_pack_are_litter(import_zip, root):
    caches = ["a/@eaDir/1.jpg/THUMB.jpg", ".Spotlight-V100/store.db"]
    assert import_zip({name: content(name) for name in ["1.jpg", *caches]}).safe
    assert files_in(root / "nas").keys() == {"undated/1.jpg"}


def test_no_member_arrives_under_a_name_that_scans_leave_out(import_zip, root):
    done = import_zip({"1.jpg": content(1), ".trashed-17-2.jpg": content(2)})
    assert files_in(root / "nas").keys() == {"undated/1.jpg"}
    assert "deleted or temporary" in done.left[0].reason
    assert not done.safe


def test_a_member_whose_path_is_too_long_costs_only_itself(import_zip, root):
    write(root, {"nas/undated/0.jpg": 0})
    long = [f"{'x' * 300}/2.jpg", f"{'y' * 200}/" * 25 + "3.jpg", f"{'z' * 300}.jpg"]
    done = import_zip({name: content(name) for name in ["1.jpg", *long]}, layout="{year}")
    assert [item.reason for item in done.skipped] == ["File name too long"] * 3
    assert sorted(os.listdir(root / "nas/undated")) == ["0.jpg", "1.jpg"]
    assert not done.safe
