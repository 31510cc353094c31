"""Damage on the way in, which file gets the name, and members of packs compared like files."""

import io
import os
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageEnhance

import axdup as library
from axdup.comparing import member_versions
from axdup.importing.import_text import render_json, render_text
from axdup.media import damage
from axdup.packs.open_packs import OpenPacks
from tests.support import videos
from tests.support.cameras import jpeg, with_exif
from tests.support.formats import saved
from tests.support.packs import packed, takeout_json
from tests.support.pictures import picture
from tests.support.raw import dng_with_preview


def zeroed(data, size=4096):
    middle = len(data) // 2
    return data[:middle] + bytes(size) + data[middle + size :]


def cut(data):
    return data[: len(data) * 2 // 3]


def photo(seed, quality=90, software="1.0", change=lambda image: image):
    image = change(picture(seed))
    return with_exif(jpeg(image, quality), image.size, software=software)


def put(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def media_in(archive):
    paths = (x for x in archive.rglob("*") if x.is_file() and x.parent.name != ".axdup")
    return {x.name: x.read_bytes() for x in paths if x.suffix not in (".xmp", ".json")}


@pytest.fixture
def run(root, tmp_path):
    def run(*sources, **options):
        options = {"layout": "all", "apply": True, **options}
        return library.import_files(sources, root / "archive", state=tmp_path / "state", **options)

    return run


def told(result):
    return {os.path.relpath(item.path, f"{result.archive}/..") for item in result.damaged}


@pytest.mark.parametrize("kind", ["folder", "zip", "tgz"])
def test_the_sound_copy_gets_the_name_and_the_other_is_told(run, root, kind):
    sound = {"1.jpg": photo(1), "2.jpg": photo(2), "3.png": saved(picture(3), "PNG")}
    sound |= {"4.dng": dng_with_preview(picture(4), picture(4, 96, 64)), "5.jpg": photo(5)}
    harmed = {"1.jpg": zeroed(sound["1.jpg"]), "2.jpg": cut(sound["2.jpg"])}
    harmed |= {"3.png": zeroed(sound["3.png"]), "4.dng": zeroed(sound["4.dng"])}
    harmed |= {"f0001.jpg": cut(sound["5.jpg"]), "6.jpg": cut(photo(6)), "7.jpg": zeroed(photo(7))}
    files = {f"a/{x}": data for x, data in harmed.items()}
    files |= {f"b/{x}": data for x, data in sound.items()}
    source = root / "in"
    put(source, files) if kind == "folder" else source.write_bytes(packed(kind, files))

    plan, done = run(source, apply=False), run(source)

    assert plan.damaged == done.damaged
    assert told(done) == {f"in/a/{name}" for name in harmed}
    assert media_in(root / "archive") == {
        **sound,
        "6.jpg": harmed["6.jpg"],
        "7.jpg": harmed["7.jpg"],
    }
    assert done.safe and "5 files only as" in done.verdict
    assert "in/a/6.jpg: It is cut short. No sound copy" in "".join(render_text(done))
    assert '"damaged"' in "".join(render_json(done))
    assert not run(source).operations


def test_a_sound_copy_in_the_archive_counts_under_any_name_and_the_damaged_one_never_moves(
    run, root
):
    there = {"x.jpg": photo(1), "y.jpg": photo(2)}
    put(root / "archive", there)
    source = put(root / "in", {"1.jpg": zeroed(photo(1)), "2.jpg": cut(photo(2))})

    done = run(source, move=True)

    assert told(done) == {"in/1.jpg", "in/2.jpg"} and done.safe
    assert media_in(root / "archive") == there
    assert sorted(os.listdir(source)) == ["1.jpg", "2.jpg"]


def test_a_damaged_file_is_imported_unless_its_bytes_show_that_it_is_the_sound_one(run, root):
    sound = photo(1)
    harmed = {
        "a/1.jpg": cut(photo(2)),  # another photo
        "b/1.jpg": sound[: sound.index(b"\xff\xda") + 20],  # little but the camera's header
        "c/1.jpg": bytes(len(sound)),
        "d/1.jpg": sound[:9000] + random.Random(1).randbytes(600) + sound[9600:],
    }
    done = run(put(root / "in", {**harmed, "e/1.jpg": sound}))

    assert told(done) == {f"in/{name}" for name in harmed}
    found = media_in(root / "archive")
    assert found.pop("1.jpg") == sound and sorted(found.values()) == sorted(harmed.values())


def test_a_covered_face_in_plain_pixels_and_other_sound_files_are_no_damage(run, root):
    plain, flat = saved(picture(1), "BMP"), picture(1).point(lambda _: 128)
    files = {"a/1.bmp": plain, "b/1.bmp": zeroed(plain), "2.jpg": photo(2) + bytes(5000)}
    files |= {"3.jpg": saved(picture(3), "JPEG", progressive=True), "go.mod": b"module x\n"}
    files |= {"4.jpg": saved(flat.resize((2000, 2000)), "JPEG", optimize=True)}
    files |= {f"5{x}.{x}": saved(picture(5, 96, 64), x) for x in ("gif", "webp", "tiff", "avif")}

    done = run(put(root / "in", files))

    assert not done.damaged and len(media_in(root / "archive")) == len(files)


def test_each_copy_of_a_live_photo_gives_its_sound_half(run, root):
    still, clip = photo(1), videos.clip(1, 1)
    files = {"a/1.jpg": still, "a/1.mp4": cut(clip), "b/1.jpg": cut(still), "b/1.mp4": clip}

    done = run(put(root / "in", files))

    assert media_in(root / "archive") == {"1.jpg": still, "1.mp4": clip}
    assert told(done) == {"in/a/1.mp4", "in/b/1.jpg"} and done.safe


@pytest.mark.parametrize("has_ffmpeg", [True, False])
def test_videos_are_checked_as_far_as_the_install_can(run, root, monkeypatch, has_ffmpeg):
    monkeypatch.setattr("axdup.importing.check_files.is_installed", lambda _: has_ffmpeg)
    clip, footage = videos.clip(1), videos.scene(2, 1)
    mkv, wmv = videos.encoded(footage, "mkv"), videos.encoded(footage, "wmv", codec="wmv2")
    files = {"hole.mp4": zeroed(clip), "cut.mkv": cut(mkv)[:-1], "cut.wmv": cut(wmv)}
    files |= {"whole.mp4": videos.clip(3, 1)}
    (root / "in").write_bytes(packed("zip", files))

    found = told(run(root / "in", apply=False))

    assert found == {"in/cut.mkv", "in/cut.wmv", *["in/hole.mp4"] * has_ffmpeg}
    whole = put(root / "whole", {"hole.mp4": clip, "1.mkv": mkv, "2.wmv": wmv})
    assert told(run(root / "in", whole)) == {"in/cut.mkv", "in/cut.wmv", "in/hole.mp4"}
    assert set(media_in(root / "archive")) == {"hole.mp4", "1.mkv", "2.wmv", "whole.mp4"}


@settings(max_examples=60)
@given(st.lists(st.binary(min_size=1, max_size=9), max_size=9), st.data())
def test_chunks_are_read_as_a_file_is(chunks, data):
    file, plain = damage.Forwards(iter(chunks)), io.BytesIO(b"".join(chunks))
    for _ in range(4):
        place, size = data.draw(st.integers(0, 90)), data.draw(st.integers(0, 30))
        assert (file.seek(place), file.read(size)) == (plain.seek(place), plain.read(size))


def test_an_original_gets_the_name_before_an_edit_or_a_recompressed_copy(run, root):
    def brighter(image):
        return ImageEnhance.Brightness(image).enhance(1.2)

    lesser = {
        "1.jpg": photo(1, quality=60),
        "2.jpg": photo(2, 100, "GIMP 2.10", brighter),
        "3.jpg": jpeg(picture(3), 100),
        "4.jpg": photo(4, 100, change=lambda image: image.crop((0, 0, 400, 300))),
    }
    originals = {f"{seed}.jpg": photo(seed) for seed in (1, 2, 3, 4)}
    (root / "a.zip").write_bytes(packed("zip", lesser))

    run(root / "a.zip", put(root / "b", originals))

    numbered = {name.replace(".", " (2)."): data for name, data in lesser.items()}
    assert media_in(root / "archive") == originals | numbered


def test_a_typed_name_is_preferred_among_copies(run, root):
    files = {"IMG_1.JPG": photo(1), "IMG_1.AAE": b"<x/>", "best/Anna and Tom.jpg": photo(1)}
    files |= {"IMG_2.JPG": photo(2), "IMG_2 - Copy.JPG": photo(2)}

    run(put(root / "in", files))

    assert set(media_in(root / "archive")) == {"Anna and Tom.jpg", "Anna and Tom.AAE", "IMG_2.JPG"}


def test_members_are_compared_like_files_a_batch_at_a_time(run, root, tmp_path, monkeypatch):
    def small(seed):
        return jpeg(Image.open(io.BytesIO(photo(seed))), 70)

    clip = videos.clip(1, 1)
    there = {"1.jpg": photo(1), "2.jpg": small(2), "5.jpg": photo(5), "1v.mp4": clip}
    put(root / "archive", there)
    members = {"a/1.jpg": small(1), "a/2b.jpg": photo(2), "a/3.jpg": small(3), "b/3.jpg": photo(3)}
    members |= {"a/4.jpg": photo(4), "a/6.mkv": videos.remuxed(clip, "mkv")}
    members |= {"a/5b.jpg": small(5), "a/5b.jpg.json": takeout_json(10**9, description="Anna")}
    pack, most, unpack = root / "in.tgz", [0], OpenPacks.unpack
    pack.write_bytes(packed("tgz", members))

    def watched(self, member, path):
        unpack(self, member, path)
        held = (tmp_path / "state" / "unpacked").rglob("*.jpg")
        most.append(sum(file.stat().st_size > 0 for file in held))

    monkeypatch.setattr(member_versions, "BATCH_BYTES", 1)
    monkeypatch.setattr(OpenPacks, "unpack", watched)

    done = run(pack, similar=True, videos=True)

    new = {"2b.jpg": photo(2), "3.jpg": photo(3), "4.jpg": photo(4), "5b.jpg": small(5)}
    assert media_in(root / "archive") == there | new
    assert [os.path.basename(item.path) for item in done.superseded] == ["2.jpg"]
    assert done.safe and max(most) == 2
    assert not (tmp_path / "state" / "unpacked").exists()
    options = {"similar": True, "videos": True, "state": tmp_path / "state"}
    assert len(library.missing(pack, root / "archive", **options).versions) == 3


def test_the_names_of_a_damaged_copy_go_to_the_sound_one(run, root):
    files = {"Grandma/Anna laughing.jpg": zeroed(photo(1)), "IMG_1.jpg": photo(1)}

    done = run(put(root / "in", files))

    assert len(done.damaged) == 1 and done.safe
    sidecar = (root / "archive/all/IMG_1.jpg.xmp").read_text()
    assert "Grandma" in sidecar and "Anna laughing" in sidecar
