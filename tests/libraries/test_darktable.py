from datetime import datetime

import pytest

from axdup.libraries.lookup import Libraries
from axdup.model.assets import Moment, Place
from tests.support.libraries import change, items_of

TAGS = """
CREATE TABLE tags (id, name);
INSERT INTO tags VALUES (1, 'Places|Paris'), (2, 'cake'), (3, 'darktable|format|jpg');
"""


@pytest.fixture
def library(tmp_path):
    """The flags, times and keys are as darktable 4.2 writes them."""
    for name in "a.jpg", "b.jpg":
        (tmp_path / name).touch()
    (folder := tmp_path / "darktable").mkdir()
    script = f"""
    BEGIN;
    CREATE TABLE film_rolls (id, folder);
    INSERT INTO film_rolls VALUES (1, '{tmp_path}');
    CREATE TABLE images
        (id, film_id, filename, flags, datetime_taken, history_end, latitude, longitude, altitude);
    INSERT INTO images VALUES
        (1, 1, 'a.jpg', 1572, 63381103506250000, 4, 48.5, -2.25, 35.0),
        (2, 1, 'b.jpg', 1576, 0, 5, NULL, NULL, NULL),
        (3, 1, 'b.jpg', 1570, NULL, 0, NULL, NULL, NULL);
    CREATE TABLE history_hash (imgid, basic_hash, auto_hash, current_hash);
    INSERT INTO history_hash VALUES (1, x'01', NULL, x'01'), (2, x'01', x'02', x'03');
    CREATE TABLE tagged_images (imgid, tagid);
    INSERT INTO tagged_images VALUES (2, 3), (1, 1), (1, 2), (1, 3);
    CREATE TABLE color_labels (imgid, color);
    INSERT INTO color_labels VALUES (1, 3), (1, 0);
    CREATE TABLE meta_data (id, key, value);
    INSERT INTO meta_data VALUES (1, 2, 'Tïtle'), (1, 3, 'Caption'), (1, 4, 'Mine');
    COMMIT;
    """
    change(folder / "library.db", script)
    change(folder / "data.db", TAGS)
    return folder / "library.db"


def test_it_gives_what_a_person_added(tmp_path, library):
    a, b, duplicate = items = items_of(library, tmp_path)
    assert [item.original for item in items] == [f"{tmp_path}/{name}.jpg" for name in "abb"]
    assert a.tags.taken == Moment(datetime(2009, 6, 20, 14, 5, 6, 250_000))
    assert a.tags.place == Place(48.5, -2.25, 35)
    assert (a.tags.title, a.tags.caption, a.tags.label) == ("Tïtle", "Caption", "Red, Blue")
    assert a.tags.keywords == ("Places|Paris", "cake")
    assert [(x.name, "Mine" in x.xml) for x in a.tags.properties] == [("copyright", True)]
    assert (b.tags.keywords, b.tags.taken, duplicate.tags.taken) == ((), None, None)
    assert [(x.stars, x.pick, x.has_edits, x.is_virtual_copy) for x in items] == [
        (4, 0, False, False),
        (0, -1, True, False),
        (2, 0, False, True),
    ]


def test_an_old_version_has_its_own_tags_and_dates_as_text(tmp_path, library):
    library.with_name("data.db").unlink()
    old = "UPDATE images SET flags = 6, datetime_taken = '2009:06:20 14:05:06'"
    change(library, f"{TAGS} DROP TABLE history_hash; {old}")
    a = items_of(library, tmp_path)[0]
    assert a.tags.keywords == ("Places|Paris", "cake")
    assert a.tags.taken == Moment(datetime(2009, 6, 20, 14, 5, 6))
    assert (a.stars, a.pick, a.has_edits) == (0, -1, True)


def test_a_renamed_tag_is_seen_although_only_the_other_file_changed(tmp_path, library):
    assert "cake" in items_of(library, tmp_path)[0].tags.keywords
    change(library.with_name("data.db"), "UPDATE tags SET name = 'pie' WHERE id = 2")
    assert items_of(library, tmp_path)[0].tags.keywords == ("Places|Paris", "pie")


def test_a_file_with_no_folder_is_not_passed_over(tmp_path, library):
    change(library, "DELETE FROM film_rolls")
    with Libraries(str(tmp_path), named=[str(library)]) as libraries:
        assert "a file with no folder" in libraries.warnings[0]
