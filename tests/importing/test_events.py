"""The folders that an import makes by default."""

import io
import os
from collections import Counter
from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image

import axdup as library
from axdup.importing.events import span_of
from axdup.importing.import_text import render_text
from tests.support.helpers import write
from tests.support.keepers import opened, photo, saved, scaled
from tests.support.messy_tree import MessyTree
from tests.support.packs import packed
from tests.support.sidecars import read_back


def shot(day, seed):
    buffer, exif = io.BytesIO(), Image.Exif()
    if day:
        taken = f"{day.replace('-', ':')} 15:00:00"
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = taken
    Image.new("L", (8, 8)).save(buffer, "JPEG", exif=exif, comment=str(seed))
    return buffer.getvalue()


def photos(folder, first, *days):
    """Those with one number and one day are copies."""
    return {f"{folder}/IMG_{n:04}.JPG": shot(day, n) for n, day in enumerate(days, first)}


def folders_in(archive):
    """The numbers of the photos and videos in each."""
    found = {}
    for path in sorted(archive.rglob("*_0*.[JA][PV][GI]"), key=lambda path: path.name[4:]):
        found.setdefault(str(path.parent.relative_to(archive)), []).append(int(path.name[4:8]))
    return found


@pytest.fixture
def run(root, tmp_path):
    def imported(files, source="disk", state="state", **options):
        write(root / "disk", files)
        options = {"apply": True, "state": tmp_path / state} | options
        return library.import_files(root / source, root / "nas", **options)

    return imported


WEDDING = photos("Wedding", 1, "2009-06-13", "2009-06-13", "2009-06-14")


def test_a_named_folder_of_one_time_stays_one_folder(run, root):
    files = WEDDING | {"Wedding/MVI_0004.AVI": "undated"}
    files |= photos("Backup 2014/New Year", 10, "2009-12-31", "2010-01-01", "2010-01-01")
    files |= photos("Family", 20, "2005-03-01", "2008-04-02", "2015-05-03", None)
    files |= photos("Family/Zoo/DCIM/100CANON", 30, "2008-04-02", "2008-04-02", "2002-02-02")
    files |= photos("Italy 2012/Rome", 40, "2012-05-01") | photos("Italy 2012/Pisa", 41, None)
    files |= photos("Trips/Oslo", 50, "2013-06-01") | photos("Trips/Riga", 51, "2013-08-01")
    files |= photos("Pictures/Grandma", 60, None) | photos("Anna/Skiing", 61, "2014-02-01")
    files |= photos("a/Birthday", 70, "2011-03-04", "2011-03-04")
    files |= photos("b/Birthday", 72, "2011-10-04") | photos("c/birthday", 73, "2011-03-05")
    plan = run(files, apply=False)
    assert "\n  2009/Wedding  (4 files)\n" in "".join(render_text(plan))
    run({})
    assert folders_in(root / "nas") == {
        "2009/Wedding": [1, 2, 3, 4],
        "2009/New Year": [10, 11, 12],
        "2005/2005-03-01": [20],
        "2008/2008-04-02": [21],
        "2015/2015-05-03": [22],
        "undated/Family": [23],
        "2008/Zoo": [30, 31, 32],
        "2012/Italy 2012": [40, 41],
        "2013/Oslo": [50],
        "2013/Riga": [51],
        "undated/Grandma": [60],
        "2014/Skiing": [61],
        "2011/Birthday": [70, 71, 73],
        "2011/Birthday 2011-10-04": [72],
    }
    assert {os.path.relpath(x, root / "nas") for x in plan.new_folders} == {
        *folders_in(root / "nas")
    }


@pytest.mark.parametrize("source", ["disk", "disk/Wedding", "disk/Wedding.zip"])
def test_a_subfolder_is_part_of_its_event(run, root, source):
    files = WEDDING | {"Wedding/best/Anna and Tom.jpg": WEDDING["Wedding/IMG_0003.JPG"]}
    files |= photos("Wedding/best", 4, "2009-06-14")
    if source.endswith(".zip"):
        inside = {name.removeprefix("Wedding/"): data for name, data in files.items()}
        files = {"Wedding.zip": packed("zip", inside)}
    assert run(files, source).safe
    event = root / "nas/2009/Wedding"
    assert len([*event.glob("*.[jJ][pP][gG]")]) == 4
    sidecars = sorted((root / "nas").rglob("*.xmp"))
    assert [tags["Subject"] for tags in read_back(*sidecars)] == [["best"], ["best"]]
    assert "Anna and Tom" in sidecars[0].name + sidecars[0].read_text()


def test_a_machines_folder_is_no_event_and_no_keyword(run, root):
    names = ["Backup 2014", "Media/WhatsApp Images/Sent", "Bin", "Archive", "Locked Folder"]
    names += ["Trash", "Failed Videos", "Untitled(1)", "Google Фото"]
    for number, name in enumerate(names):
        write(root / "disk", photos(name, number, "2016-07-08"), settled=False)
    run({})
    assert folders_in(root / "nas") == {"2016/2016-07-08": list(range(len(names)))}
    assert not any((root / "nas").rglob("*.xmp"))


def test_a_photo_goes_with_the_folder_that_has_most_shots_from_those_days(run, root):
    summer = photos("Summer", 3, "2009-06-14", *(f"2009-07-{day:02}" for day in range(1, 6)))
    others = photos("A print", 1, "2009-06-13") | photos("DCIM", 2, "2009-06-13")
    run(WEDDING | summer | others)
    assert folders_in(root / "nas") == {"2009/Wedding": [1, 2, 3], "2009/Summer": [4, 5, 6, 7, 8]}


@pytest.mark.parametrize(
    ("renamed", "later", "state"),
    [
        ("2009/Wedding", photos("2/Wedding", 4, "2009-06-15"), "lost"),
        ("2009/Anna's wedding", photos("2/Wedding", 4, "2009-06-14"), "lost"),
        ("Anna and Tom", photos("2/Wedding", 4, "2009-06-15"), "state"),
        ("Anna and Tom", photos("2/Big day", 3, "2009-06-14", "2009-06-15"), "lost"),
        ("Anna and Tom", photos("2/DCIM", 3, "2009-06-14", "2009-06-14"), "lost"),
    ],
    ids=["name", "longer name", "history", "shared photo", "card"],
)
def test_a_later_import_joins_the_event(run, root, renamed, later, state):
    run(WEDDING)
    (root / "nas/2009/Wedding").rename(root / "nas" / renamed)
    assert run(later, "disk/2", state).new_folders == ()
    assert folders_in(root / "nas") == {renamed: [1, 2, 3, 4]}


def test_a_later_import_joins_no_other_event(run, root):
    run(WEDDING)
    later = photos("2/Honeymoon", 3, "2009-06-14", "2009-06-18", "2009-06-19")
    later |= photos("2/Wedding", 6, "2009-11-01") | photos("2/Football", 7, "2009-06-13")
    run(later, "disk/2")
    assert folders_in(root / "nas") == {
        "2009/Wedding": [1, 2, 3],
        "2009/Honeymoon": [4, 5],
        "2009/Wedding 2009-11-01": [6],
        "2009/Football": [7],
    }


def test_a_later_card_joins_the_one_event_of_its_days(run, root):
    files = photos("Norway", 1, "2015-07-01", "2015-07-02", "2015-07-04", "2015-07-06")
    files |= photos("Concert", 5, "2015-07-06", "2015-07-06") | photos("DCIM", 7, "2015-07-02")
    run(files | photos("Kitchen", 8, "2015-09-01", "2015-09-08", "2015-09-15"))
    days = "07-01", "07-03", "07-02", "07-06", "07-07", "09-08"
    run(photos("2/DCIM/100CANON", 20, *(f"2015-{day}" for day in days)), "disk/2", "lost")
    assert folders_in(root / "nas") == {
        "2015/Norway": [1, 2, 3, 4, 20, 21],
        "2015/Concert": [5, 6],
        "2015/Kitchen": [8, 9, 10],
        "2015/2015-07-02": [7, 22],
        "2015/2015-07-06": [23],
        "2015/2015-07-07": [24],
        "2015/2015-09-08": [25],
    }


@pytest.mark.parametrize("renamed", ["2009/Wedding", "Anna and Tom"])
def test_a_later_folder_with_no_dates_joins_its_one_namesake(run, root, renamed):
    run(WEDDING | photos("a/Party", 5, "2011-03-04") | photos("b/Party", 6, "2011-10-04"))
    (root / "nas/2009/Wedding").rename(root / "nas" / renamed)
    run(photos("2/wedding", 4, None) | photos("2/Party", 7, None), "disk/2")
    found = folders_in(root / "nas")
    assert (found[renamed], found["undated/Party"]) == ([1, 2, 3, 4], [7])


def test_an_event_that_only_its_old_name_dated_is_joined(run, root):
    run(photos("2004-04-11 Easter", 1, None))
    (root / "nas/2004/2004-04-11 Easter").rename(root / "nas/2004/Egg hunt")
    run(photos("2/2004-04-11 Easter", 2, None), "disk/2")
    assert folders_in(root / "nas") == {"2004/Egg hunt": [1, 2]}


def test_a_name_that_was_replaced_in_the_archive_does_not_come_back(run, root):
    run(WEDDING | {"Wedding/The kiss.jpg": shot("2009-06-13", 4)})
    event = (root / "nas/2009/Wedding").rename(root / "nas/Anna and Tom")
    (event / "The kiss.jpg").rename(event / "At the altar.jpg")
    again = run({})
    assert again.safe and again.operations == ()
    run(photos("Prints", 1, "2009-06-13"))
    assert [tags["Subject"] for tags in read_back(*event.glob("*.xmp"))] == [["Prints"]]


def test_a_name_that_only_an_undone_import_gave_is_carried(run, root, tmp_path):
    run(WEDDING)
    library.undo(state=tmp_path / "state")
    write(root / "nas", photos("2009", 1, "2009-06-13"))
    run({})
    assert read_back(root / "nas/2009/IMG_0001.JPG.xmp")[0]["Subject"] == ["Wedding"]


def test_a_folder_of_one_photo_takes_it_from_no_event(run, root):
    run(WEDDING | photos("To frame", 3, "2009-06-14"))
    assert folders_in(root / "nas") == {"2009/Wedding": [1, 2, 3]}


def test_undated_photos_follow_those_of_their_folder_that_were_moved(run, root):
    run(photos("Grandma", 1, None))
    (root / "nas/undated/Grandma").rename(root / "nas/Her youth")
    run(photos("Grandma", 2, None))
    assert folders_in(root / "nas") == {"Her youth": [1, 2]}


def test_an_original_goes_to_the_event_that_has_its_smaller_version(run, root):
    original = saved(photo(1), quality=90)
    small = saved(scaled(opened(original), 0.6), quality=80)
    run(WEDDING | {"DCIM/IMG_0004.JPG": original, "Wedding/IMG_0005.JPG": small}, similar=True)
    assert folders_in(root / "nas") == {"2009/Wedding": [1, 2, 3, 4]}


def test_a_layout_without_events_goes_by_each_day(run, root):
    run(WEDDING, layout="{year}/{year}-{month}-{day}")
    assert folders_in(root / "nas") == {"2009/2009-06-13": [1, 2], "2009/2009-06-14": [3]}


@settings(max_examples=60)
@given(st.lists(st.integers(0, 40), min_size=2), st.integers(200, 9000), st.sampled_from([-1, 1]))
def test_one_stray_changes_no_event_and_a_second_time_as_large_ends_it(offsets, far, sign):
    days = sorted(date(2009, 12, 20) + timedelta(offset) for offset in offsets)
    others = [day + timedelta(sign * far) for day in days]
    assert span_of("Trip", [*days, others[0]]).days == days
    assert span_of("Trip", days + others) is None


def test_the_owner_of_a_messy_tree_finds_each_photo_where_they_would_look(root, tmp_path):
    tree = MessyTree(seed=1)
    write(root / "disk", tree.files)
    plan = library.import_files([*root.glob("disk/*")], root / "nas", state=tmp_path / "state")
    copies = (x for x in plan.operations if x.action == "copy" and x.to.lower().endswith(".jpg"))
    planned = Counter(os.path.relpath(os.path.dirname(x.to), root / "nas") for x in copies)
    assert planned == Counter(tree.belongs.values())


@pytest.mark.parametrize("copy", ["Wedding (copy)", "Copy of Wedding", "Wedding (2)"])
def test_the_copy_of_a_folder_does_not_name_the_event(run, root, copy):
    run(WEDDING | {name.replace("Wedding", copy): data for name, data in WEDDING.items()})
    assert folders_in(root / "nas") == {"2009/Wedding": [1, 2, 3]}
