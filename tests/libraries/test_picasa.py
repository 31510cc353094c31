from dataclasses import astuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from axdup.libraries.lookup import Libraries
from axdup.libraries.readers.picasa import READER
from axdup.model.assets import Place
from tests.support.libraries import items_of
from tests.support.picasa import picasa_ini

INI = """[Picasa]
name=Summer
[Contacts2]
8e62398ebda8c1a5=Bride;;
[Å [1].JPG]
star=yes
caption=100% = café; #1
keywords=cake, two words,
albums=aa,unknown
faces=rect64(4000400080008000),ffffffffffffffff;rect64(4000ffffffff),8e62398ebda8c1a5
[.album:aa]
name=Wedding
[b.jpg]
rotate=rotate(0)
[broken
star=yes
[Å [1].JPG]
geotag=33.5,-84.25
filters=crop64=1,bcd6c4498ffe666;
hidden=yes
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_it_gives_what_a_person_added(tmp_path, encoding):
    for name in "å [1].jpg", "b.jpg":
        (tmp_path / name).touch()
    (ini := tmp_path / "Picasa.ini").write_text(INI, encoding, newline="\r\n")
    plain, item = items_of(ini, tmp_path)
    assert item.original == str(tmp_path / "å [1].jpg")
    assert (item.stars, item.albums, item.has_edits, item.is_hidden) == (5, ("Wedding",), 1, 1)
    assert (item.tags.caption, item.tags.keywords) == ("100% = café; #1", ("cake", "two words"))
    assert item.tags.place == Place(33.5, -84.25)
    (face,) = item.tags.faces
    assert face.name == "Bride"
    assert astuple(face.area) == pytest.approx((0.5, 0.625, 1, 0.75), abs=1e-4)
    assert (plain.stars, plain.has_edits) == (0, False)


def test_a_deleted_photo_is_not_lost_and_counts_again_when_it_is_back(tmp_path):
    ini = picasa_ini(tmp_path / "photos", {"a.jpg": {"star": "yes"}, "../out.jpg": {}})
    (tmp_path / "out.jpg").touch()
    assert items_of(ini, tmp_path) == []
    ini.with_name("a.jpg").touch()
    assert [item.stars for item in items_of(ini, tmp_path)] == [5]


@pytest.mark.parametrize(
    ("size", "cause"), [(100, "no ini file"), (33_000_000, "larger than 32 MB")]
)
def test_a_file_of_zeros_cannot_be_read(tmp_path, size, cause):
    with (ini := tmp_path / ".picasa.ini").open("wb") as file:
        file.truncate(size)
    with Libraries(str(tmp_path), named=[str(ini)]) as libraries:
        assert cause in libraries.warnings[0]


WORDS = st.text("aÅ[]=;,#% \u2028日", min_size=1).map(lambda text: f"x{text}x")
PHOTOS = st.dictionaries(
    WORDS.map("{}.jpg".format),
    st.fixed_dictionaries({"caption": WORDS, "albums": st.lists(WORDS, unique=True).map(sorted)}),
)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(PHOTOS)
def test_any_text_comes_back_as_it_was_written(tmp_path_factory, photos):
    ini = str(picasa_ini(tmp_path_factory.mktemp("picasa"), photos))
    items = READER.read(ini, ini)
    assert {x.original: {"caption": x.tags.caption, "albums": [*x.albums]} for x in items} == photos
