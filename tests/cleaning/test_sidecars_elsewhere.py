"""Sidecars in subfolders, tags in extended attributes, and names whose accents differ in form."""

import os
import struct
import unicodedata
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from axdup.model.families import Families
from tests.support.helpers import content, settle, snapshot, write
from tests.support.reviewing import jpeg
from tests.support.sidecars import xmp

PLACES = [
    "CaptureOne/Settings153/{}.dng.cos",
    "NKSC_PARAM/{}.dng.nksc",
    "SILKYPIX_DS/{}.dng.10.spd",
    ".comments/{}.dng.xml",
    "New Editor/v2/state/{}.DNG_edits.bin",
    "xmp/{}.xmp",
]
NFC, NFD = (unicodedata.normalize(form, "Café") for form in ("NFC", "NFD"))


def names(root):
    return {name for name in snapshot(root) if ".axdup" not in name}


def tag(path, **attributes):
    for name, value in attributes.items():
        os.setxattr(path, f"user.{name.replace('_', '.')}", value.encode())
    settle()


def apple_double(label=0, fork=bytes(286), **attributes):
    """As macOS writes one, with a header of 120 bytes."""
    names = [f"com.apple.{name}\0".encode() for name in attributes]
    names = [
        (bytes([len(name)]) + name).ljust((len(name) + 14) // 4 * 4 - 10, b"\0") for name in names
    ]
    at, listed = 120 + sum(10 + len(name) for name in names), b""
    for name, value in zip(names, attributes.values(), strict=True):
        listed += struct.pack(">IIH", at, len(value), 0) + name
        at += len(value)
    head = struct.pack(
        ">II16sH6I", 0x51607, 0x20000, b"Mac OS X", 2, 9, 50, at - 50, 2, at, len(fork)
    )
    head += struct.pack(">8sH24x4s30xH", b"JPEG8BIM", label, b"ATTR", len(names))
    return head + listed + b"".join(attributes.values()) + fork


@given(
    st.sets(
        st.builds(
            os.path.join,
            st.sampled_from(["/p", "/p/a", "/p/a/b", "/p/a/b/c", "/p/a/b/c/d", "/p/e"]),
            st.sampled_from(["1.jpg", "2.jpg", "1.jpg.cos", "2.jpg.cos", "1.txt"]),
        )
    )
)
def test_a_sidecar_belongs_to_the_nearest_folder_with_photos(paths):
    def has_photos(folder):
        return any(path.endswith(".jpg") and os.path.dirname(path) == folder for path in paths)

    def owner(path):
        folder, name = os.path.split(path)
        photo = f"{name[0]}.jpg"
        if f"{folder}/{photo}" in paths:
            return f"{folder}/{photo}"
        if has_photos(folder) and name.endswith(".txt"):
            return path
        for _ in range(3):
            if has_photos(folder := os.path.dirname(folder)):
                return f"{folder}/{photo}" if f"{folder}/{photo}" in paths else path
        return path

    found = Families.among(paths)
    for path in paths:
        assert set(found.of(path)) == {other for other in paths if owner(other) == owner(path)}


@pytest.mark.parametrize("action", ["quarantine", "hardlink"])
def test_the_copy_with_a_sidecar_or_a_rating_is_the_keeper(axdup, root, action):
    stems = [*map(str, range(len(PLACES))), "rated", "tagged", "unheard-of", NFC]
    write(root, {f"a/{stem}.dng": stem for stem in stems})
    write(root, {f"backup/{stem}.dng": stem for stem in stems})
    write(root, {f"backup/{place.format(n)}": b"edits" for n, place in enumerate(PLACES)})
    write(root, {f"backup/{NFD}.dng.xmp": b"edits"})
    tag(root / "backup/rated.dng", baloo_rating="8")
    tag(root / "a/tagged.dng", xdg_tags="Anna")
    tag(root / "backup/tagged.dng", xdg_tags="Tom,Anna")
    tag(root / "backup/unheard-of.dng", gallery_stars="3")
    tag(root / "a/rated.dng", xdg_origin_url="https://example.org", com_dropbox_attrs="1")
    before = snapshot(root / "backup")
    axdup("scan", root, "--all-files")  # so that the equal sidecars are in a group too
    axdup("clean", "--action", action, "--apply")
    assert snapshot(root / "backup") == before
    if action == "hardlink":
        assert all((root / f"a/{x}.dng").samefile(root / f"backup/{x}.dng") for x in stems)
        assert all((root / "backup" / name).stat().st_nlink == 1 for name in before if "/" in name)
    else:
        assert not names(root / "a")


def test_copies_with_something_of_their_own_stay_and_equal_families_go(axdup, root):
    for folder in "ab":
        write(root / folder, {f"{n}.dng": n for n in range(5)})
        write(root / folder, {"C1/S/0.dng.cos": b"same", "C1/S/1.dng.cos": folder.encode()})
        write(root / folder, {".AppleDouble/0.dng": apple_double(label=2)})
        tag(root / folder / "2.dng", baloo_rating=str(ord(folder)))
    axdup("scan", root)
    tag(root / "b/3.dng", baloo_rating="2")
    write(root, {"b/NKSC_PARAM/4.dng.nksc": b"new"})
    before = snapshot(root)
    plan = axdup("clean", "--carry")
    assert "extended attribute user.baloo.rating" in plan
    assert "4.dng.nksc has no equal" in plan
    axdup("clean", "--carry", "--apply")
    assert before.keys() - names(root) == {"b/0.dng", "b/C1/S/0.dng.cos"}
    axdup("undo")
    assert snapshot(root) == before


def test_a_rescan_sees_a_rating_that_was_just_set(axdup, root):
    write(root, {"a.jpg": 1, "b.jpg": 1})
    axdup("scan", root, "--ignore-inodes")
    tag(root / "b.jpg", baloo_rating="8")
    keeper = axdup.json("scan", root, "--ignore-inodes")["groups"][0]["files"][0]
    assert (keeper["path"], keeper["reason"]) == (str(root / "b.jpg"), "has tags")


def test_a_sidecar_takes_no_photo_along_from_outside_the_scan(axdup, root):
    write(root, {f"{x}/{name}": name for x in "ab" for name in ("1.dng", "C1/1.dng.cos")})
    axdup("scan", root / "a/C1", root / "b/C1", "--all-files")
    assert "1.dng is outside the scanned folders" in axdup("clean")


def test_a_version_with_a_sidecar_or_a_rating_stays(axdup, root):
    write(root, {f"a/{n}.jpg": jpeg(n) for n in range(3)})
    write(root, {f"b/{n}.jpg": jpeg(n) + bytes(2) for n in range(3)})
    write(root, {"b/.comments/0.jpg.xml": b"a caption"})
    tag(root / "b/1.jpg", baloo_rating="8")
    axdup("scan", root, "--similar", "--keep", root / "a")
    axdup("clean", "--similar", "--lossless", "--apply")
    assert names(root / "b") == {"0.jpg", ".comments/0.jpg.xml", "1.jpg"}


@pytest.mark.parametrize("packed", [False, True])
def test_an_import_brings_a_sidecar_into_the_same_subfolder(axdup, root, tmp_path, packed):
    files = {
        **{f"{stem}.dng": stem for stem in ("new", "taken", "there", NFC)},
        **{f"C1/S/{stem}.dng.cos": b"edits" for stem in ("new", "taken", "there", NFD)},
    }
    source = tmp_path / "card"
    if packed:
        with zipfile.ZipFile(source := tmp_path / "card.zip", "w") as pack:
            for name, data in files.items():
                pack.writestr(name, data if isinstance(data, bytes) else content(data))
    else:
        write(source, files)
    write(root, {"all/taken.dng": 1, f"all/{NFC}.dng": 2, "old/renamed.dng": "there"})
    before = names(root)
    arguments = "import", source, "--into", root, "--layout", "all", "--apply"
    assert axdup.json(*arguments)["safe"]
    assert {unicodedata.normalize("NFC", name) for name in names(root) - before} == {
        *(f"all/{stem}.dng" for stem in ("new", "taken (2)", f"{NFC} (2)")),
        *(f"all/C1/S/{stem}.dng.cos" for stem in ("new", "taken (2)", f"{NFC} (2)")),
        "old/C1/S/renamed.dng.cos",
        "old/renamed.xmp",  # with the name that it had in the source
    }
    assert not axdup.json(*arguments)["operations"]
    axdup("undo")
    assert names(root) == before
    assert not (root / "old/C1").exists()


def test_a_rating_that_the_archive_lacks_is_not_backed_up(axdup, root, tmp_path):
    card = tmp_path / "card"
    write(card, {"1.jpg": 1, "2.jpg": 2, "copy of 2.jpg": 2})
    write(root, {"1.jpg": 1})
    tag(card / "1.jpg", baloo_rating="8")
    tag(card / "copy of 2.jpg", xdg_tags="Anna")
    imported = axdup.json("import", card, "--into", root, "--move", "--apply", expect={0, 1})
    assert not imported["safe"]
    assert names(card) == {"1.jpg"}
    (arrived,) = root.glob("*/*2.jpg")
    assert os.getxattr(arrived, "user.xdg.tags") == b"Anna"
    axdup("purge", "--apply")
    (missing,) = axdup.json("missing", card, "--in", root, expect=1)["missing"]
    assert "user.baloo.rating" in missing["reason"]
    assert "user.baloo.rating" in axdup("retire", card, "--in", root, "--apply", expect={1, 3})
    tag(root / "1.jpg", baloo_rating="8")
    assert axdup.json("missing", card, "--in", root)["safe"]
    axdup("retire", card, "--in", root, "--apply")
    assert not card.exists()


def test_a_sidecar_is_carried_and_joined_whatever_the_form_of_its_name(axdup, root):
    write(root, {f"a/{NFC}.jpg": 1, f"b/{NFC}.jpg": 1, "a/1.jpg": 2, f"b/{NFC} 2.jpg": 2})
    write(root, {f"{x}/{NFD}.jpg.xmp": xmp(keywords=[f"tag-{x}"]) for x in "ab"})
    write(root, {f"b/{NFD} 2.jpg.pp3": b"edits"})
    axdup("scan", root, "--keep", root / "a")
    axdup("clean", "--carry", "--apply")
    assert names(root) == {f"a/{NFC}.jpg", f"a/{NFD}.jpg.xmp", "a/1.jpg", "a/1.jpg.pp3"}
    assert b"tag-b" in (root / f"a/{NFD}.jpg.xmp").read_bytes()


def test_the_finders_tags_in_an_apple_double_file_are_its_photos(axdup, root, tmp_path):
    mac, archive = root / "mac", root / "archive"
    doubles = {
        "._0.jpg": apple_double(quarantine=b"0081", **{"metadata:_kMDItemUserTags": b"Anna"}),
        ".AppleDouble/1.jpg": apple_double(label=4),
        "._2.jpg": apple_double(fork=bytes(70_000)),  # more than an attribute can hold
        "._3.jpg": apple_double(quarantine=b"0081"),
        "._4.jpg": apple_double(label=4)[:40],
    }
    for folder in mac, archive:
        write(folder, {f"{n}.jpg": n for n in range(5)})
    write(mac, doubles)

    def missing(archive):
        found = axdup.json("missing", mac, "--in", archive, expect=1)["missing"]
        return [os.path.basename(item["path"]) for item in found]

    assert missing(archive) == ["0.jpg", "1.jpg", "2.jpg"]
    assert "_kMDItemUserTags" in axdup("retire", mac, "--in", archive, expect=1)
    axdup("import", mac, "--into", tmp_path / "new", "--layout", "all", "--apply", expect=1)
    assert missing(tmp_path / "new") == ["2.jpg"]
    assert (
        os.getxattr(tmp_path / "new/all/0.jpg", "user.com.apple.metadata:_kMDItemUserTags")
        == b"Anna"
    )
    axdup("scan", root, "--keep", archive)
    axdup("clean", "--apply")
    assert names(mac) == {*doubles, "0.jpg", "1.jpg", "2.jpg"}
