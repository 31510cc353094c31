from datetime import UTC, datetime

import pytest

from axdup.libraries.lookup import Libraries
from axdup.model.assets import Face, Moment, Place, Tags, same_moment
from axdup.model.libraries import Item
from tests.support.helpers import write
from tests.support.libraries import items_of
from tests.support.shotwell import shotwell


@pytest.fixture
def read(tmp_path):
    """The items of a library of a.jpg, b.jpg and v.mp4."""

    def items(script):
        write(tmp_path, {"p/a.jpg": b"a", "p/b.jpg": b"b", "p/v.mp4": b"v"})
        photos, videos = [tmp_path / "p/a.jpg", tmp_path / "p/b.jpg"], [tmp_path / "p/v.mp4"]
        return items_of(shotwell(tmp_path / "data", photos, videos, script), tmp_path)

    return items


def test_all_that_a_person_added(read, tmp_path):
    first, second, video = read("""
        ALTER TABLE PhotoTable ADD gps_lat; ALTER TABLE PhotoTable ADD gps_lon;
        UPDATE PhotoTable SET rating = 4, title = 'Vows', comment = 'Outside', event_id = 1,
            exposure_time = 1245522605, gps_lat = -33.5, gps_lon = 18.25 WHERE id = 1;
        UPDATE PhotoTable SET rating = -1, event_id = 2 WHERE id = 2;
        INSERT INTO EventTable VALUES (1, 'Wedding'), (2, NULL);
        INSERT INTO TagTable VALUES (1, '/Places', 'thumb0000000000000001,'),
            (2, '/Places/Sweden', 'thumb0000000000000001,'), (3, 'old', '2,'),
            (4, 'clips', 'video-0000000000000001,thumb0000000000000010,');
        INSERT INTO FaceTable VALUES (1, 'Bride'); INSERT INTO FaceLocationTable VALUES (1, 1);
    """)
    tags = Tags(
        taken=Moment(datetime(2009, 6, 20, 18, 30, 5, tzinfo=UTC), is_local=False),
        place=Place(-33.5, 18.25),
        rating=4,
        keywords=("Places|Sweden",),
        title="Vows",
        caption="Outside",
        faces=(Face("Bride"),),
    )
    assert first == Item(f"{tmp_path}/p/a.jpg", tags=tags, albums=("Wedding",))
    assert second == Item(f"{tmp_path}/p/b.jpg", tags=Tags(rating=-1, keywords=("old",)))
    assert video == Item(f"{tmp_path}/p/v.mp4", tags=Tags(keywords=("clips",)))
    # What the camera's clock said, as Shotwell stored it in New York.
    assert same_moment(first.tags.taken, Moment(datetime(2009, 6, 20, 14, 30, 5)))


@pytest.mark.parametrize(
    ("of_photo", "of_video", "wanted"), [(4, 1, (True, 0)), (16, 4, (False, 1)), (8, 2, (False, 0))]
)
def test_photos_and_videos_have_different_flags(read, of_photo, of_video, wanted):
    script = f"UPDATE PhotoTable SET flags = {of_photo}; UPDATE VideoTable SET flags = {of_video}"
    assert [(item.is_in_bin, item.pick) for item in read(script)] == [wanted] * 3


def test_a_photo_that_was_last_seen_missing_has_its_tags_and_its_event(read):
    first, second, _ = read("""
        UPDATE PhotoTable SET flags = 8, backlinks = 'tag=2|13|\nevent=1|\n' WHERE id = 1;
        INSERT INTO EventTable VALUES (1, 'Wedding');
        INSERT INTO TagTable VALUES (1, 'other', ''), (2, '/Places', ''), (13, '/Places/Oslo', '');
    """)
    assert (first.tags.keywords, first.albums) == (("Places|Oslo",), ("Wedding",))
    assert (second.tags.keywords, second.albums) == ((), ())


def test_further_files_and_edits(read, tmp_path):
    write(tmp_path, {"p/a_camera.jpg": b"c", "p/a_modified.jpg": b"m"})
    partner, edited = f"{tmp_path}/p/a_camera.jpg", f"{tmp_path}/p/a_modified.jpg"
    first, second, video = read(f"""
        INSERT INTO BackingPhotoTable VALUES (1, '{partner}'), (2, '{edited}');
        UPDATE PhotoTable SET develop_camera_id = 1, editable_id = 2 WHERE id = 1;
        UPDATE PhotoTable SET orientation = 6 WHERE id = 2;
    """)
    assert (first.partners, first.edited, first.absent) == ((partner,), edited, ())
    assert (first.has_edits, second.has_edits, video.has_edits) == (True, True, False)


def test_an_early_version_and_a_date_that_makes_no_sense(read):
    items = read("""
        DROP TABLE VideoTable; DROP TABLE TagTable; DROP TABLE BackingPhotoTable;
        ALTER TABLE PhotoTable DROP COLUMN comment; UPDATE PhotoTable SET exposure_time = 1 << 60;
    """)
    assert [item.tags for item in items] == [Tags(), Tags()]


def test_another_programs_photo_db_is_not_an_empty_library(tmp_path):
    catalogue = shotwell(tmp_path / "data", [], script="DROP TABLE PhotoTable")
    with Libraries(str(tmp_path), named=[str(catalogue)]) as libraries:
        assert [library.problem for library in libraries.all] == ["it has no table PhotoTable"]
