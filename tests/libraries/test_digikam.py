import tempfile
from dataclasses import astuple
from datetime import datetime
from pathlib import Path
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps

from axdup.libraries.lookup import Libraries
from axdup.model.assets import Area, Face, Moment, Place, Tags
from axdup.model.libraries import Item
from tests.support.digikam import MODIFIED, digikam
from tests.support.helpers import write
from tests.support.libraries import items_of


def read(tmp_path, script, photos=("a.jpg",)):
    write(tmp_path / "p", dict.fromkeys(photos, b"photo"))
    catalogue = digikam(tmp_path / "p", f"volumeid:?path={tmp_path}/p", photos, script=script)
    return items_of(catalogue, tmp_path)


def test_all_that_a_person_added(tmp_path):
    script = """
        INSERT INTO ImageInformation VALUES
            (1, 4, '2009-06-20T14:30:05.000', '2001-01-01T00:00:00.000', 0, 400, 200),
            (2, -1, NULL, NULL, 0, 400, 200);
        INSERT INTO ImagePositions VALUES (1, -33.5, -18.25, 12);
        INSERT INTO ImageComments VALUES
            (1, 1, 'de-DE', 'Draussen'), (1, 1, 'x-default', 'Outside'), (1, 3, 'en-GB', 'Vows');
        INSERT INTO ImageTags VALUES
            (1, 7), (1, 12), (1, 21), (1, 22), (1, 23), (2, 2), (2, 5), (2, 8), (2, 19);
        INSERT INTO ImageTagProperties VALUES
            (1, 22, 'tagRegion', '<rect x="80" y="60" width="40" height="40"/>'),
            (2, 22, 'autodetectedPerson', '<rect x="80" y="60" width="40" height="40"/>');
    """
    first, second = read(tmp_path, script, ["a.jpg", "b/b.jpg"])
    tags = Tags(
        taken=Moment(datetime(2009, 6, 20, 14, 30, 5)),
        place=Place(-33.5, -18.25, 12),
        rating=4,
        label="Green",
        keywords=("People|Bride", "People|Groom", "Places|Sweden"),
        title="Vows",
        caption="Outside",
        faces=(Face("Bride", Area(0.25, 0.4, 0.1, 0.2)), Face("Groom")),
    )
    assert first == Item(f"{tmp_path}/p/a.jpg", tags=tags, pick=1)
    assert second == Item(f"{tmp_path}/p/b/b.jpg", pick=-1, has_edits=True)


@pytest.mark.parametrize(
    ("created", "wanted"),
    [
        (MODIFIED, None),
        ("2020-01-01T10:00:00.309", None),
        ("1975-06-01T12:00:00.000", Moment(datetime(1975, 6, 1, 12))),
    ],
)
def test_a_files_time_is_no_date_but_one_that_was_typed_is(tmp_path, created, wanted):
    script = f"INSERT INTO ImageInformation (imageid, creationDate) VALUES (1, '{created}')"
    assert [item.tags.taken for item in read(tmp_path, script)] == [wanted]


def test_what_was_removed_is_not_listed(tmp_path):
    script = """
        UPDATE Images SET status = 2 WHERE id = 1;
        UPDATE Images SET status = 3, album = NULL WHERE id = 2;
        UPDATE Images SET status = 4 WHERE id = 3;
        UPDATE Albums SET albumRoot = 0 WHERE id = 4;
    """
    items = read(tmp_path, script, ["a.jpg", "b.jpg", "c.jpg", "d/d.jpg"])
    assert items == [Item(f"{tmp_path}/p/a.jpg", is_hidden=True)]


@pytest.mark.parametrize(
    ("identifier", "inner"),
    [
        ("volumeid:?path={disk}/Pictures&fileuuid=1", "/"),
        ("volumeid:?uuid=0a1b2c3d", "/Pictures"),
        ("volumeid:?label=Photos&mountpath={disk}", "/Pictures"),
        ("volumeid:?path=E:/PICTURES", "/"),
        ("networkshareid:?mountpath=/not/there&mountpath={disk}/Pictures", "/"),
    ],
)
def test_each_way_to_name_a_collection(tmp_path, identifier, inner):
    disk = tmp_path / "Åre 100% a+b&c"
    write(disk, {"Pictures/2009/a.jpg": b"a"})
    identifier = identifier.format(disk=quote(str(disk), safe="/+"))
    catalogue = digikam(disk / "database", identifier, ["2009/a.jpg"], inner)
    assert items_of(catalogue, tmp_path) == [Item(f"{disk}/Pictures/2009/a.jpg")]


def test_a_collection_that_was_renamed_with_its_database_in_it(tmp_path):
    read(tmp_path, "", ["a.jpg", "b/b.jpg"])
    renamed = (tmp_path / "p").rename(tmp_path / "renamed")
    items = items_of(renamed / "digikam4.db", tmp_path)
    assert items == [Item(f"{renamed}/a.jpg"), Item(f"{renamed}/b/b.jpg")]


def test_its_settings_lead_to_the_database(tmp_path, monkeypatch):
    catalogue = digikam(tmp_path / "home/elsewhere", "volumeid:?uuid=1", [])
    text = b"[Database Settings]\nDatabase Name[$e]=$HOME/elsewhere/\nDatabase Type=QSQLITE\n"
    write(tmp_path, {"home/.config/digikamrc": text})
    monkeypatch.setenv("AXDUP_LIBRARY_HOME", str(tmp_path / "home"))
    with Libraries(str(tmp_path)) as libraries:
        assert [(x.path, x.problem) for x in libraries.all] == [(str(catalogue), "")]


def test_a_lost_collection_is_not_an_empty_library(tmp_path):
    catalogue = digikam(tmp_path / "p", "", ["a.jpg"], script="DELETE FROM AlbumRoots")
    with Libraries(str(tmp_path), named=[str(catalogue)]) as libraries:
        assert "a folder that it does not have" in libraries.all[0].problem


@settings(max_examples=3)
@given(st.integers(0, 30), st.integers(0, 12), st.integers(1, 10), st.integers(1, 8))
def test_a_face_is_where_it_was_before_the_turn(left, top, width, height):
    script = ""
    for turn in range(1, 9):
        picture = Image.new("L", (40, 20))
        picture.paste(255, (left, top, left + width, top + height))
        picture.getexif()[0x0112] = turn
        x, y, right, bottom = ImageOps.exif_transpose(picture).getbbox()
        region = f'<rect x="{x}" y="{y}" width="{right - x}" height="{bottom - y}"/>'
        script += f"""
            INSERT INTO ImageInformation VALUES ({turn}, -1, NULL, NULL, {turn}, 40, 20);
            INSERT INTO ImageTags VALUES ({turn}, 22);
            INSERT INTO ImageTagProperties VALUES ({turn}, 22, 'tagRegion', '{region}');
        """
    with tempfile.TemporaryDirectory() as folder:
        items = read(Path(folder), script, [f"{turn}.jpg" for turn in range(1, 9)])
    wanted = (left + width / 2) / 40, (top + height / 2) / 20, width / 40, height / 20
    assert [astuple(item.tags.faces[0].area) for item in items] == [pytest.approx(wanted)] * 8
