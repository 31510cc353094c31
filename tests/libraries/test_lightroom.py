from contextlib import closing
from datetime import datetime

from axdup.model.assets import Area, Face, Moment, Place, Tags
from axdup.model.libraries import Item
from tests.support.helpers import write
from tests.support.libraries import Lightroom, change, items_of, lightroom


def test_an_item_has_all_that_was_added_to_it(root, tmp_path):
    write(root, {"2009/a.CR2": 1, "2009/a.JPG": 2}, settled=False)
    added = dict(
        size=10_000,
        sidecars="JPG,xmp",
        taken="2009-06-20T14:30:05.25",
        first_taken="2000-01-01T00:00:00",
        rating=4.0,
        label="Red",
        pick=-1.0,
        title="Åsa & <Bo>",
        caption="The cake",
        place=(59.5, -18.25),
        keywords=["Places|Sweden", "cake"],
        albums=["Family|Wedding"],
        people=["Friends|Åsa"],
        edited=True,
    )
    catalogue = lightroom(tmp_path / "c.lrcat", root, {"2009/a.CR2": added})
    tags = Tags(
        taken=Moment(datetime(2009, 6, 20, 14, 30, 5, 250_000)),
        place=Place(59.5, -18.25),
        rating=4,
        label="Red",
        keywords=("Places|Sweden", "cake"),
        title="Åsa & <Bo>",
        caption="The cake",
        faces=(Face("Åsa", Area(0.5, 0.375, 0.5, 0.25)),),
    )
    assert items_of(catalogue, tmp_path) == [
        Item(
            f"{root}/2009/a.CR2",
            (f"{root}/2009/a.JPG",),
            size=10_000,
            tags=tags,
            first_taken=Moment(datetime(2000, 1, 1, 0, 0, 0)),
            pick=-1,
            albums=("Family|Wedding",),
            has_edits=True,
        )
    ]


def test_a_virtual_copy_is_an_item_with_the_same_original(root, tmp_path):
    with closing(Lightroom(tmp_path / "c.lrcat", root)) as builder:
        builder.add("a.jpg", master=builder.add("a.jpg", rating=2), rating=5)
    items = items_of(tmp_path / "c.lrcat", tmp_path)
    assert {item.original for item in items} == {f"{root}/a.jpg"}
    assert [(item.stars, item.is_virtual_copy) for item in items] == [(2, False), (5, True)]


def test_what_lightroom_made_up_itself_is_left_out(root, tmp_path):
    added = dict(albums=["Mine", "Smart", "quick collection"], people=["Guess"])
    catalogue = lightroom(tmp_path / "c.lrcat", root, {"a.jpg": added})
    change(
        catalogue,
        """
        UPDATE AgLibraryCollection SET creationId = 'smart_collection' WHERE name = 'Smart';
        UPDATE AgLibraryCollection SET systemOnly = 1.0 WHERE name = 'quick collection';
        UPDATE AgLibraryKeywordFace SET userPick = 0;
        """,
    )
    (item,) = items_of(catalogue, tmp_path)
    assert (item.albums, item.tags.faces, item.has_edits) == (("Mine",), (), False)


def test_an_older_catalogue_lacks_tables_and_has_its_xmp_as_text(root, tmp_path):
    catalogue = lightroom(tmp_path / "c.lrcat", root, {"a.jpg": dict(rating=3, keywords=["a|b"])})
    change(
        catalogue,
        """
        DROP TABLE AgLibraryFace; DROP TABLE AgLibraryKeywordFace;
        ALTER TABLE AgLibraryFile DROP importHash;
        ALTER TABLE AgLibraryRootFolder DROP relativePathFromCatalog;
        UPDATE Adobe_AdditionalMetadata SET xmp = '<dc:title><rdf:Alt><rdf:li>Old</rdf:li>';
        UPDATE AgLibraryKeyword SET parent = 3 WHERE name = 'a';
        """,
    )
    (item,) = items_of(catalogue, tmp_path)
    assert item.tags == Tags(rating=3, title="Old", keywords=("a|b",))
