"""Takeouts as Google writes them, packed and unpacked."""

import codecs
import json
import os
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

import axdup as library
from axdup.importing.import_text import render_text
from axdup.media.metadata.read_tags import all_in_sidecar, sidecar_tags
from axdup.media.metadata.takeout_json import read_takeout_json
from axdup.model.companions import families, tag_sidecars
from tests.importing.test_import_packs import NOON, TOP, YEAR, photo
from tests.support.helpers import write
from tests.support.packs import packed, takeout_json

META = ".supplemental-metadata"
SMILES = "😀" * 22
EVERY_FORM = pytest.mark.parametrize("kind", ["zip", "tgz", "folder"])


def run(root, kind, *parts, **options):
    """Imports the parts. Returns the result, and the sources."""
    sources = [root / f"takeout-{number}.{kind}" for number in range(len(parts))]
    for source, files in zip(sources, parts, strict=True):
        if kind == "folder":
            write(source, files)
        else:
            source.write_bytes(packed(kind, files))
    options = {"carry": True, "apply": True, "state": root / "state", **options}
    return library.import_files(sources, root / "archive", **options), sources


def tags_of(root, data):
    (path,) = (x for x in (root / "archive").rglob("*.*") if x.is_file() and x.read_bytes() == data)
    return sidecar_tags(path.with_name(f"{path.name}.xmp").read_bytes(), ".xmp")


def left(result):
    return {os.path.basename(item.path): item.reason for item in result.left}


def jsons_of(name, names):
    return tag_sidecars(name, families(names).get(name, ()))


@pytest.mark.parametrize(
    ("name", "its_json"),
    [
        (f"{SMILES}😀.jpg", f"{SMILES}😀.json"),
        *((f"a{SMILES}😛.jpg", f"a{SMILES}{half}.json") for half in ("", "?", "_", "\ufffd")),
        (f"a{SMILES}😛.jpg", f"a{SMILES}\udced\udca0\udcbd.json"),
        (f"a{SMILES}😛(2).jpg", f"a{SMILES}?(2).json"),
        (f"{'n' * 41}.jpeg", f"{'n' * 41}.jpeg.json"),
        (f"{'n' * 41}.jpg", f"{'n' * 41}.jpg..json"),
        (f"{'n' * 45}(1).jpg", f"{'n' * 45}.(1).json"),
        *(
            (name, f"At last.{META}.json")
            for name in ("At last..jpg", "At last.jpg", "At last_.jpg")
        ),
        ("At last_.jpg", "At last..json"),
        ("5-6-2019.jpg", f"5_6_2019.jpg{META}.json"),
        ("5-6-2019(1).jpg", f"5_6_2019{META}(1).json"),
        ("x-edytowany.jpg", "x.jpg.json"),
        ("x-EFFECTS-edited.jpg", "x.jpg.json"),
        (unicodedata.normalize("NFD", "été-modifié(1).jpg"), f"été.jpg{META}(1).json"),
        (unicodedata.normalize("NFD", "x-수정됨.jpg"), "x.jpg.json"),
        ("PXL_20210102_221126856.MP~2.jpg", "PXL_20210102_221126856.MP~2.jpg.suppl.json"),
        ("PXL_20210102_221126856.MP~2", "PXL_20210102_221126856.MP~2.jpg.suppl.json"),
    ],
    ids=ascii,
)
def test_a_json_is_paired_however_google_spelled_it(name, its_json):
    assert jsons_of(name, [name, its_json, "other.jpg", "other.jpg.json"]) == [its_json]


def test_a_slash_in_the_name_of_a_json_is_no_subfolder():
    assert families(["5_6.jpg"], ["5/6.jpg.json"])["5_6.jpg"] == ("5/6.jpg.json", "5_6.jpg")


@given(
    st.text("abé😀", min_size=1, max_size=50),
    st.sets(
        st.tuples(st.sampled_from(["", "(1)", "(12)"]), st.sampled_from(["JPG", "PNG", "MOV"]))
    ),
    st.sampled_from(["", META]),
)
def test_each_file_gets_the_json_that_google_would_name_after_it(stem, files, suffix):
    def cut(text, length):
        return text.encode("utf-16-le")[: 2 * length].decode("utf-16-le", "ignore")

    jsons = {
        f"{cut(stem, 47)}{number}.{kind}": f"{cut(f'{stem}.{kind}{suffix}', 46)}{number}.json"
        for number, kind in files
    }
    for name, its_json in jsons.items():
        assert jsons_of(name, {*jsons, *jsons.values()}) == [its_json]


@EVERY_FORM
def test_files_that_share_a_stem_keep_their_own_tags(root, kind):
    names = ["IMG_0200(1).JPG", "IMG_0200(1).PNG", "IMG_0200(1).MOV", "IMG_0200(1)-edited.PNG"]
    names += ["IMG_7.JPG", "IMG_7.PNG"]
    photos = {f"{YEAR}/{name}": photo(20 * n) for n, name in enumerate(names)}
    jsons = {
        f"{YEAR}/IMG_0200.{x}{META}(1).json": takeout_json(NOON + n, description=x)
        for n, x in enumerate(["JPG", "PNG", "MOV"])
    }
    jsons[f"{YEAR}/IMG_7.PNG.json"] = takeout_json(NOON, description="7")
    result, sources = run(root, kind, photos, jsons)
    captions = [tags_of(root, photo(20 * n)).caption for n in (0, 1, 2, 3, 5)]
    assert captions == ["JPG", "PNG", "MOV", "PNG", "7"]
    assert not list((root / "archive").rglob("IMG_7*.JPG.xmp"))
    again = library.import_files(sources, root / "archive", state=root / "state")
    assert result.safe and not again.operations


def test_the_title_tells_whose_a_json_is_where_its_name_cannot(root):
    long = "n" * 46
    titles = {  # a photo's name, and its JSON's name and title
        f"{long}a.jpg": (f"{long}.json", f"{long}a one.jpg"),
        f"{long}b.jpg": (f"{long}(1).json", f"{long}b two.jpg"),
        f"{long}a(1).jpg": (f"{long}(2).json", f"{long}a three.jpg"),
        "5_6_2019.jpg": ("2019.jpg.json", "5/6/2019.jpg"),
    }
    files = {f"{YEAR}/{name}": photo(30 * n) for n, name in enumerate(titles)}
    for name, title in titles.values():
        files[f"{YEAR}/{name}"] = takeout_json(NOON, title=title, description=title)
    _, sources = run(root, "zip", files)
    assert [tags_of(root, photo(30 * n)).caption for n in range(4)] == [
        x for _, x in titles.values()
    ]
    again = library.import_files(sources, root / "archive", carry=True, state=root / "state")
    assert again.safe and not again.operations


@EVERY_FORM
def test_two_peoples_takeouts_do_not_swap_their_tags(root, kind):
    anna = {f"{YEAR}/IMG_1.jpg": photo(1), f"{YEAR}/IMG_1.jpg.json": takeout_json(NOON, tags=["A"])}
    tom = {f"{YEAR}/IMG_1.jpg": photo(99)}
    tom[f"{YEAR}/IMG_1.jpg{META}.json"] = takeout_json(NOON, tags=["T"])
    run(root, kind, anna, tom)
    assert [tags_of(root, photo(shade)).keywords for shade in (1, 99)] == [("A",), ("T",)]


@EVERY_FORM
def test_the_bin_and_the_bookkeeping_are_listed_and_block_no_verdict(root, kind):
    trashed, home = takeout_json(NOON, trashed=True), "Takeout/Google\xa0Fotos"
    binned = {
        f"{home}/Fotos von 2019/gone.jpg": photo(10),
        f"{home}/Fotos von 2019/gone-bearbeitet.jpg": photo(30),
        f"{home}/Papierkorb/no json.jpg": photo(50),
        f"{home}/Papierkorb/twice.jpg": photo(70),
    }
    googles = {
        f"{home}/Mama_Papa/Metadaten.json": json.dumps({"title": "Mama/Papa"}).encode(),
        f"{home}/Trash/Metadaten(1).json": json.dumps({"title": "Trash art"}).encode(),
        f"{home}/print-subscriptions.json": b"[]",
        f"{home}/Erinnerungstitel.json": b'{"title": ["Sommer"]}',
        "Takeout/archive_browser.html": b"<html>",
    }
    kept = {f"{home}/Mama_Papa/IMG_1.jpg": photo(70), f"{home}/Trash/IMG_2.jpg": photo(90)}
    late = {f"{home}/Fotos von 2019/gone.jpg{META}.json": trashed}
    result, sources = run(root, kind, binned | kept, googles | late)
    reasons = left(result)
    assert set(reasons) == set(map(os.path.basename, binned | late | googles))
    assert all("bin" in reasons[os.path.basename(name)] for name in binned | late)
    assert sorted(x.name for x in (root / "archive").rglob("*.jpg")) == ["IMG_1.jpg", "IMG_2.jpg"]
    assert tags_of(root, photo(70)).keywords == ("Mama/Papa",)
    assert [x.parent.name for x in (root / "archive").rglob("IMG_2.jpg")] == ["Trash art"]
    for answer in result, library.missing(sources, root / "archive", state=root / "state"):
        assert answer.safe and not answer.missing
        assert "5 files in Google's bin and 5 files of Google's bookkeeping" in answer.verdict


def test_outside_a_takeout_such_names_are_a_persons_own(root):
    files = {"Bin/1.jpg": photo(1), "Bin/metadata.json": b'{"title": "A thesis"}'}
    result, _ = run(root, "folder", files | {f"{YEAR}/notes.json": b'{"title": "Mine"}'})
    assert len(list((root / "archive").rglob("1.jpg"))) == 1
    assert sorted(os.path.basename(x.path) for x in result.missing) == [
        "metadata.json",
        "notes.json",
    ]


@EVERY_FORM
def test_a_bad_json_is_named_in_the_plan_and_its_good_fields_count(root, kind):
    jsons = {
        "1.jpg.json": takeout_json(NOON, geoData="nowhere", description="one"),
        "2.jpg.json": takeout_json(NOON, description="two", people=[{"name": "Zoë"}])[:-9],
        "3.jpg.json": b"\0" * 90,
        "metadata.json": b'{"title": 7}',
    }
    files = jsons | {f"{number}.jpg": photo(40 * number) for number in (1, 2, 3)}
    files = {f"{TOP}/Rome/{name}": data for name, data in files.items()}
    plan, _ = run(root, kind, files, apply=False, carry=False)
    assert set(left(plan)) == set(jsons) and '"geoData"' in left(plan)["1.jpg.json"]
    left_out, _, notes = "".join(render_text(plan)).rpartition("Left out (1)")[2].partition("Note")
    assert "metadata.json" in left_out and all(f"/{n}.jpg.json" in notes for n in (1, 2, 3))
    result, _ = run(root, kind, files)
    tags = [tags_of(root, photo(shade)) for shade in (40, 80)]
    assert [(x.caption, x.taken.time.timestamp()) for x in tags] == [("one", NOON), ("two", NOON)]
    assert not result.safe
    with pytest.raises(ValueError, match="geoData"):  # so a clean does not take it for understood
        all_in_sidecar(jsons["1.jpg.json"], ".json")


def test_the_encoding_of_a_json_changes_nothing_or_is_named():
    fields = {"description": "Café", "photoTakenTime": {"timestamp": NOON}}
    text = json.dumps(fields, indent=1, ensure_ascii=False).replace("\n", "\r\n")
    for data in codecs.BOM_UTF8 + text.encode(), text.encode("utf-16"), text.encode("utf-16-be"):
        said = read_takeout_json(data)
        assert (said.tags.caption, said.tags.taken.time.timestamp()) == ("Café", NOON)
        assert not said.fault
    said = read_takeout_json(text.encode("cp1252"))
    assert "UTF-8" in said.fault and said.tags.taken and not said.tags.caption


def test_a_photo_and_its_json_are_moved_out_of_two_unpacked_parts_and_come_back(axdup, root):
    parts = {f"{YEAR}/1.jpg": photo(1)}, {f"{YEAR}/1.jpg.json": takeout_json(NOON)}
    result, sources = run(root, "folder", *parts, move=True, state=axdup.state)
    paths = [source / name for source, part in zip(sources, parts, strict=True) for name in part]
    assert not result.skipped and not any(path.exists() for path in paths)
    assert all(any(source.rglob("1.jpg*")) for source in sources)  # in its own quarantine
    axdup("undo")
    assert all(path.exists() for path in paths)
