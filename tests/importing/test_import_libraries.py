"""An import brings a photo library along, and the verdict on it is true."""

import os
import shutil
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import axdup
from axdup.comparing.library_tags import not_in_archive
from axdup.media.metadata.new_sidecar import tags_in
from axdup.media.metadata.write_xmp import document_of, joined
from axdup.model.assets import Moment, Tags
from tests.importing.test_import_sidecars import names_in, photo
from tests.support.apple_photos import ApplePhotos
from tests.support.helpers import snapshot, write
from tests.support.libraries import lightroom
from tests.support.reviewing import jpeg
from tests.support.sidecars import xmp

AS_SHOT = "2009-06-13T14:00:00+02:00"
DAY = "2009/2009-06-13"


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state"


@pytest.fixture
def bundle(root):
    return root / "mac/Photos Library.photoslibrary"


@pytest.fixture
def run(root, state):
    def run(*sources, apply=True, **options):
        sources = [root / source for source in sources]
        return axdup.import_files(sources, root / "nas", apply=apply, state=state, **options)

    return run


def said(path):
    return tags_in(path.read_bytes())


@pytest.mark.parametrize("is_whole_disk", [False, True])
def test_apple_photos_arrive_under_their_real_names(run, root, state, bundle, is_whole_disk):
    with ApplePhotos(bundle) as photos:
        tags = {"title": "Vows", "people": ["Anna"], "albums": ["Family|Wedding"]}
        parts = {"clip": b"clip", "edited": photo(2)}
        photos.add("IMG_1.JPG", photo(1), taken=AS_SHOT, favourite=True, **parts, **tags)
        photos.add("IMG_2.JPG", photo(3), taken=AS_SHOT, raw=b"raw", albums=["Family|Wedding"])
        photos.add("IMG_4.JPG", photo(4), taken="2009-06-14T01:00:00+02:00")
        photos.add("../IMG_5.JPG", photo(5), taken=AS_SHOT)
        photos.add("IMG_6.JPG", photo(6), edited=photo(7), in_bin=True)
    write(bundle, {"resources/derivatives/1/x_1_105_c.jpeg": photo(8)})
    before, source = snapshot(bundle), "mac" if is_whole_disk else bundle
    done, nas = run(source), root / "nas"
    shots = [name for name in names_in(nas) if not name.endswith(".xmp")]
    wedding = ["IMG_1.JPG", "IMG_1.mov", "IMG_1_edited.jpeg", "IMG_2.JPG", "IMG_2.cr2"]
    others = [f"{DAY}/IMG_5.JPG", "2009/2009-06-14/IMG_4.JPG"]
    assert shots == [*others, *(f"2009/Wedding/{name}" for name in wedding)]
    for name in "IMG_1.JPG.xmp", "IMG_1_edited.jpeg.xmp":
        found = said(nas / "2009/Wedding" / name)
        assert (found.rating, found.title, found.faces[0].name) == (5, "Vows", "Anna")
        assert set(found.keywords) - {"Wedding"} == {"Family|Wedding"}
    assert said(nas / "2009/2009-06-14/IMG_4.JPG.xmp").taken.time.hour == 1
    assert not (nas / DAY / "IMG_5.JPG.xmp").exists()  # its date is only the camera's
    assert done.safe, done.verdict
    assert "2 files in a library's bin" in done.verdict
    assert any("cannot come along" in item.reason for item in done.left)
    assert axdup.missing(root / source, nas, state=state).safe
    assert run(source).operations == ()
    assert snapshot(bundle) == before


def test_two_items_of_one_name_keep_their_own_companions(run, root, bundle):
    with ApplePhotos(bundle) as photos:
        for seed in 1, 2:
            parts = {"clip": bytes([seed]), "edited": photo(seed + 2)}
            photos.add("IMG_1.JPG", photo(seed), taken=AS_SHOT, **parts)
    assert run(bundle).safe
    day = root / "nas" / DAY
    for seed, number in (1, ""), (2, " (2)"):
        assert (day / f"IMG_1{number}.JPG").read_bytes() == photo(seed)
        assert (day / f"IMG_1{number}.mov").read_bytes() == bytes([seed])
        assert (day / f"IMG_1_edited{number}.jpeg").read_bytes() == photo(seed + 2)


def test_a_new_photo_at_the_path_of_a_binned_one_is_imported(run, root, bundle):
    write(root / "card", {"1.jpg": photo(1), "2.jpg": photo(2)})
    with ApplePhotos(bundle) as photos:
        for name in "1.jpg", "2.jpg":
            photos.add(name, root / "card" / name, in_bin=True)
    write(root / "card", {"2.jpg": photo(3, comment=b"a later shot")})
    run("card", libraries=bundle)
    assert names_in(root / "nas") == [f"{DAY}/2.jpg"]


def test_the_bytes_alone_do_not_make_a_library_safe(run, root, state, bundle):
    with ApplePhotos(bundle) as photos:
        photos.add("IMG_1.JPG", photo(1), taken=AS_SHOT, title="Vows", edited=photo(2))
    write(root / "nas", {"a/1.jpg": photo(1), "a/1.jpg.xmp": xmp('xmp:Label="Red"')})
    report = axdup.missing(bundle, root / "nas", state=state)
    assert not report.safe
    assert report.missing[0].reason == "Its copy lacks what its library says of it: title"
    assert report.missing[1].reason == "Its real name is IMG_1_edited.jpeg"
    assert not run(bundle, carry=False).safe
    assert (root / "nas/a/1_edited.jpeg").exists()
    assert run(bundle).safe
    found = said(root / "nas/a/1.jpg.xmp")
    assert (found.title, found.label) == ("Vows", "Red")
    shutil.copytree(bundle, root / "whole" / bundle.name)
    assert axdup.missing(bundle, root / "whole", state=state).safe


def test_an_original_that_is_not_here_is_named(run, root, state, bundle):
    write(root, {"elsewhere/IMG_3.JPG": photo(3)})
    with ApplePhotos(bundle) as photos:
        photos.add("IMG_1.JPG", photo(1))
        photos.add("Beach.HEIC", None)
        photos.add("Deleted.HEIC", None, in_bin=True)
        photos.add("IMG_3.JPG", root / "elsewhere/IMG_3.JPG")
    assert str(bundle / "Beach.HEIC") in {item.path for item in run(bundle, apply=False).left}
    assert [os.path.basename(x.path) for x in run(bundle).missing] == ["Beach.HEIC", "IMG_3.JPG"]
    sources = [bundle, root / "elsewhere"]
    for result in run(*sources), axdup.missing(sources, root / "nas", state=state):
        (file,) = result.missing
        assert (result.safe, file.path) == (False, str(bundle / "Beach.HEIC"))
        assert "iCloud" in file.reason
        assert result.verdict.startswith("Not safe to wipe: a photo library lists 1 file")
    retired = axdup.retire(root / "mac", root / "nas", state=state)
    assert str(bundle / "Beach.HEIC") in {item.path for item in retired.left}


def test_a_picture_that_the_bundle_does_not_list_is_imported(run, root, bundle):
    with ApplePhotos(bundle) as photos:
        photos.add("IMG_1.JPG", photo(1), taken=AS_SHOT)
    write(bundle, {"originals/A/A1.jpeg": photo(2)})
    assert run(bundle).safe
    assert f"{DAY}/A1.jpeg" in names_in(root / "nas")


def test_a_library_that_cannot_be_read_is_not_safe(run, root, bundle):
    files = {"originals/A/A1.jpeg": photo(1), "resources/derivatives/A/A1.jpeg": photo(2)}
    write(bundle, files | {"database/Photos.sqlite": b"no database" * 20})
    done = run(bundle)
    assert (done.safe, names_in(root / "nas")) == (False, [f"{DAY}/A1.jpeg"])
    assert any("not a database" in (file.reason or "") for file in done.missing)
    with pytest.raises(axdup.AxdupError, match="not a database"):
        run(bundle, libraries=bundle)


def test_a_named_catalogue_is_ahead_of_its_sidecars(run, root):
    write(root / "card", {"1.jpg": photo(1), "1.jpg.xmp": xmp('xmp:Rating="2"'), "2.jpg": photo(2)})
    first = {"rating": 4, "pick": 1, "taken": "1985-05-01T10:00:00", "albums": ["Grandma"]}
    photos = {"1.jpg": first, "2.jpg": {"pick": -1}}
    catalogue = lightroom(root / "work/a.lrcat", root / "card", photos)
    done = run("card", libraries=catalogue)
    sidecar = root / "nas/1985/Grandma/1.jpg.xmp"
    assert (said(sidecar).rating, said(sidecar).taken.time.year) == (4, 1985)
    assert b"PickLabel>3<" in sidecar.read_bytes()
    assert said(root / "nas" / DAY / "2.jpg.xmp").rating == -1
    assert done.safe, done.verdict
    assert any("edits and their history" in item.reason for item in done.left)
    assert run("card", libraries=catalogue).operations == ()


@pytest.mark.parametrize(
    ("path", "first_taken", "year"),
    [
        ("x/IMG-20090613-WA0001.jpg", None, "2009"),
        ("2009-06-13/a.jpg", None, "2009"),
        ("x/told.jpg", None, "2009"),
        ("x/IMG-20090613-WA0001.jpg", "2021-01-01T10:00:00", "2020"),
        ("x/Scan 2022-03-04.jpg", None, "2020"),
        ("x/a.jpg", None, "2020"),
    ],
)
def test_a_date_that_a_library_guessed_yields(run, root, state, path, first_taken, year):
    write(root / "card", {path: jpeg(1)})
    if "told" in path:
        told = document_of(Tags(taken=Moment(datetime(2009, 6, 13, 10))))
        write(root / "card", {f"{path}.xmp": told})
    tags = {"taken": "2020-06-01T01:45:58", "first_taken": first_taken, "rating": 3}
    catalogue = lightroom(root / "work/a.lrcat", root / "card", {path: tags})
    assert run("card", libraries=catalogue).safe
    (found,) = map(said, (root / "nas" / year).rglob("*.xmp"))
    assert found.rating == 3
    assert bool(found.taken and found.taken.time.year == 2020) == (year == "2020")
    assert axdup.missing(root / "card", root / "nas", libraries=catalogue, state=state).safe


def test_a_new_photo_at_a_listed_path_gets_none_of_the_old_tags(run, root):
    write(root / "card", {f"{seed}.jpg": photo(seed) for seed in (1, 2, 3, 4)})
    shot, other = AS_SHOT[:19], "2005-01-01T10:00:00"
    photos = {
        "1.jpg": {"size": 9, "taken": other},
        "2.jpg": {"size": 9, "taken": shot},  # tags were written into it
        "3.jpg": {"size": 9, "taken": other, "first_taken": shot},
        "4.jpg": {"size": len(photo(4)), "taken": other},
    }
    photos = {name: tags | {"rating": 3} for name, tags in photos.items()}
    done = run("card", libraries=lightroom(root / "work/a.lrcat", root / "card", photos))
    rated = sorted(x.name for x in (root / "nas").rglob("*.xmp") if said(x).rating)
    assert rated == ["2.jpg.xmp", "3.jpg.xmp", "4.jpg.xmp"]
    assert (root / "nas" / DAY / "1.jpg").exists()
    assert ["another photo" in file.reason for file in done.missing] == [True]


def test_a_lost_file_is_looked_for(run, root, state):
    write(root, {"old/a/1.jpg": photo(1), "old/a/2.jpg": photo(2), "other/3.jpg": photo(3)})
    lightroom(root / "old/a.lrcat", root / "old", ["a/1.jpg", "a/2.jpg", "a/3.jpg", "b/4.jpg"])
    assert not run("old", all_files=True).safe
    (root / "old/a/2.jpg").unlink()
    (root / "nas" / DAY / "2.jpg").rename(root / "nas/renamed.jpg")
    report = axdup.missing(root / "old", [root / "nas", root / "other"], state=state)
    reasons = {os.path.basename(file.path): file.reason for file in report.missing}
    assert reasons.keys() == {"2.jpg", "3.jpg", "4.jpg"}
    assert reasons["3.jpg"].endswith(f"A file of that name is at {root}/other/3.jpg")
    assert reasons["4.jpg"].endswith("Its disk may be away")
    axdup.scan(root / "nas", state=state)
    report = axdup.missing(root / "old", root / "nas", state=state)
    assert report.missing[0].reason.endswith(f"A copy of it is at {root}/nas/renamed.jpg")


def test_picasas_stars_captions_and_albums_reach_the_sidecars(run, root):
    ini = (
        "[.album:a1]\nname=Best\n[1.jpg]\nstar=yes\ncaption=Vows\nalbums=a1\n[gone.jpg]\nstar=yes\n"
    )
    write(root / "card", {"1.jpg": photo(1), ".picasa.ini": ini.encode()})
    done = run("card")
    (found,) = map(said, (root / "nas").rglob("*.xmp"))
    assert (found.rating, found.caption, found.keywords) == (5, "Vows", ("Best",))
    assert [file.path for file in done.missing] == [str(root / "card/.picasa.ini")]


_TAGS = st.builds(
    Tags,
    taken=st.sampled_from([None, *(Moment(datetime(2009, 6, 13, hour)) for hour in (1, 2))]),
    rating=st.sampled_from([None, 1, 5]),
    title=st.sampled_from(["", "a", "b"]),
    keywords=st.sampled_from([(), ("x",), ("x", "y")]),
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(_TAGS, _TAGS)
def test_what_a_sidecar_lacks_is_lacking_until_it_is_added(ours, theirs):
    document = document_of(theirs)
    lacking = not_in_archive(ours, Tags(), [document])
    for name in "taken", "rating", "title":
        is_new = getattr(ours, name) and getattr(ours, name) != getattr(theirs, name)
        assert getattr(lacking, name) == getattr(ours if is_new else Tags(), name)
    assert set(lacking.keywords) == set(ours.keywords) - set(theirs.keywords)
    assert not_in_archive(ours, Tags(), [joined(document, document_of(lacking))]) == Tags()
