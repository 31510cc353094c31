"""A version goes only if each of its parts is accounted for."""

import io
import json
import struct
import zlib

import imagecodecs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms, PngImagePlugin

from axdup.media.containers.jpeg_segments import with_end_marker
from axdup.media.metadata.read_tags import all_in_sidecar
from axdup.media.parts.picture_assets import assets_of
from axdup.media.pictures.condition import jpeg_damage
from axdup.model.assets import cannot_be_carried, holds, with_sidecars
from tests.support.cameras import jpeg
from tests.support.formats import CLIP, boxed, saved
from tests.support.helpers import need, write
from tests.support.pictures import picture
from tests.support.random_tags import clean, make_cases
from tests.support.sidecars import exiftool, read_back, xmp

PHOTO = picture(1, 96, 64)
JPEG = jpeg(PHOTO)
SOUND = b"RIFF" + bytes(range(1, 206)) * 6
CRS = 'xmlns:crs="http://ns.adobe.com/camera-raw-settings/1.0/" crs:Exposure2012="+0.50"'
PANORAMA = 'xmlns:GPano="http://ns.google.com/photos/1.0/panorama/" GPano:ProjectionType="sphere"'
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
PLAIN = {
    kind: saved(PHOTO, kind)
    for kind in ("JPEG", "PNG", "WEBP", "TIFF", "GIF", "BMP", "HEIF", "AVIF", "JPEG2000")
} | {
    "JXL": imagecodecs.jpegxl_encode(np.asarray(PHOTO)),
    "JXL in boxes": imagecodecs.jpegxl_encode(np.asarray(PHOTO), usecontainer=True),
    "PSD": struct.pack(">4sH6xHIIHH14x", b"8BPS", 1, 3, 64, 96, 8, 3)
    + np.asarray(PHOTO).transpose(2, 0, 1).tobytes(),
}


def examined(data):
    return assets_of(data, "a", examine=True)


def held(version, keeper=JPEG):
    return ", ".join(holds(examined(version), examined(keeper)))


def exif(order="<", **tags):
    block = Image.Exif()
    block.endian = order
    for name, value in tags.items():
        number = ExifTags.Base[name]
        (block if number < 0x829A else block.get_ifd(ExifTags.IFD.Exif))[number] = value
    return block


def tagged(order="<", **tags):
    return saved(PHOTO, "JPEG", exif=exif(order, **tags))


def with_segment(marker, body, place=2):
    return JPEG[:place] + struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body + JPEG[place:]


def with_chunk(kind, body):
    chunk = len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4)
    return PLAIN["PNG"][:-12] + chunk + PLAIN["PNG"][-12:]


def png_texts(**texts):
    info = PngImagePlugin.PngInfo()
    for key, text in texts.items():
        info.add_text(key, text)
    return info


def seft(*blocks):
    """Samsung's trailer."""
    entries, distance = b"", sum(map(len, blocks))
    for block in blocks:
        entries += struct.pack("<HHII", 0, 0x0A01, distance, len(block))
        distance -= len(block)
    directory = b"SEFH" + struct.pack("<II", 107, len(blocks)) + entries
    return b"".join(blocks) + directory + struct.pack("<I", len(directory)) + b"SEFT"


@pytest.mark.parametrize("kind", PLAIN)
def test_a_plain_file_has_nothing_and_any_bytes_after_it_count(kind):
    assert held(PLAIN[kind]) == ""
    assert "bytes after the picture's end" in held(PLAIN[kind] + SOUND)
    assert held(PLAIN[kind] + b"x") != ""
    assert held(PLAIN[kind] + SOUND, PLAIN[kind] + SOUND) == ""
    assert held(PLAIN[kind] + SOUND, PLAIN[kind] + SOUND[:-1]) != ""


UNKNOWN = {
    'JPEG segment APP9 "Notes"': with_segment(0xE9, b"Notes\0buy milk"),
    "JPEG comment": with_segment(0xFE, b"after the pixels", len(JPEG) - 2),
    "9 bytes of unknown use in the file": JPEG[:20] + b"in a gap!" + JPEG[20:],
    "EXIF data that cannot be taken apart": with_segment(0xE1, b"Exif\0\0II*\0\xff\xff\0\0"),
    "XMP data that cannot be taken apart": saved(PHOTO, "JPEG", xmp=b"<notes>mine</notes>"),
    "Photoshop's paths": with_segment(0xED, b"Photoshop 3.0\x008BIM\x07\xd0\0\0\0\0\0\x02ab"),
    "colour profile": saved(PHOTO, "JPEG", icc_profile=SRGB.replace(b"rXYZ", b"gXYZ", 1)),
    'PNG chunk "noTe"': with_chunk(b"noTe", b"mine"),
    'PNG chunk "gAMA"': with_chunk(b"gAMA", (100_000).to_bytes(4)),
    'PNG text "?[2Jprompt"': with_chunk(b"tEXt", b"\x1b[2Jprompt\0a cat"),
    'box "note"': PLAIN["AVIF"] + boxed(b"note", b"mine"),
    "GIF comment": saved(PHOTO, "GIF", comment=b"mine"),
    "EXIF tag 0xfde9": saved(PHOTO, "TIFF", tiffinfo={65001: "mine"}),
    "further channels": saved(PHOTO.convert("RGBX"), "TIFF"),
    "frames": saved(PHOTO.copy(), "HEIF", save_all=True, append_images=[PHOTO.copy()]),
}


@pytest.mark.parametrize("name", UNKNOWN)
def test_a_part_that_is_not_understood_is_named(name):
    assert held(UNKNOWN[name]) == name
    assert held(UNKNOWN[name], UNKNOWN[name]) == ""


def test_what_only_says_how_it_was_written_does_not_count():
    written = exif(Software="Exporter", DateTime="2020:01:02 03:04:05", ExifImageWidth=96)
    for version in (
        saved(PHOTO, "JPEG", exif=written, icc_profile=SRGB, dpi=(300, 300), progressive=True),
        saved(PHOTO, "JPEG", comment=b"Lavc60.31.102", keep_rgb=True) + bytes(100),
        saved(PHOTO, "JPEG", xmp=xmp('xmp:CreatorTool="Exporter" xmp:Rating="0"')),
        saved(PHOTO, "PNG", pnginfo=png_texts(**{"Software": "A", "date:create": "2020"})),
        tagged(Artist="  ", UserComment=b"ASCII\0\0\0" + bytes(40)),
    ):
        assert held(version) == ""


def test_words_in_its_history_count_although_they_end_as_a_files_name_does():
    def history(text):
        space = 'xmlns:mm="http://ns.adobe.com/xap/1.0/mm/"'
        return saved(PHOTO, "JPEG", xmp=xmp(f'{space} mm:History="{text}"'))

    assert held(history("IMG_1.jpg")) == ""
    assert held(history("Printed for Ann, see ann.com")) == "editing history"


def test_tags_are_the_same_in_any_format_and_however_they_were_copied(root):
    # A maker note whose one value lies at an offset from the start of the EXIF block.
    def camera(offset):
        note = struct.pack("<HHHIII", 1, 6, 2, 8, offset, 0) + b"IMG:One\0"
        tags = {"Make": "Acme", "Artist": "Ann", "FNumber": 1.78, "ApertureValue": 1.6637}
        return tags | {"ExposureTime": 0.00826, "Flash": 16, "MakerNote": note}

    keeper = tagged(**camera(200))
    for kind in "JPEG", "PNG", "WEBP", "AVIF", "HEIF":
        assert held(saved(PHOTO, kind, exif=exif(">", **camera(300)).tobytes()), keeper) == ""
    write(root, {"keeper.jpg": keeper, "copy.jpg": JPEG})
    exiftool("-m", "-tagsFromFile", root / "keeper.jpg", "-all:all", root / "copy.jpg")
    assert held((root / "copy.jpg").read_bytes(), keeper) == ""
    assert held(tagged(**camera(200) | {"FNumber": 2.0}), keeper) == "camera settings"
    assert held(keeper.replace(b"IMG:One", b"IMG:Two"), keeper) == "maker notes"


def test_a_value_that_another_overrules_or_that_says_more_counts():
    caption = xmp(elements="<dc:description>New</dc:description>")
    both = saved(PHOTO, "JPEG", exif=exif(ImageDescription="Old"), xmp=caption)
    assert held(both, tagged(ImageDescription="New")) == "further caption"
    date = {"DateTimeOriginal": "2020:01:02 03:04:05"}
    assert held(tagged(**date, OffsetTimeOriginal="+02:00"), tagged(**date)) == "time zone"
    assert held(tagged(**date), tagged(**date, OffsetTimeOriginal="+02:00")) == ""

    sidecar = [all_in_sidecar(caption, "a.xmp")]
    old, plain = (
        with_sidecars(examined(d), sidecar) for d in (tagged(ImageDescription="Old"), JPEG)
    )
    assert cannot_be_carried(old, plain) == ("earlier caption",)
    takeout = json.dumps({"title": "a.jpg", "sharedAlbumComments": [{"text": "Hi"}]}).encode()
    shared = with_sidecars(plain, [all_in_sidecar(takeout, "a.json")])
    assert holds(shared, plain) == ('Takeout\'s "sharedAlbumComments"',)


@settings(max_examples=60)
@given(st.integers(0xE0, 0xEF), st.binary(min_size=1, max_size=20), st.booleans())
def test_no_segment_with_words_in_it_is_overlooked(marker, before, is_last):
    assert held(with_segment(marker, before + b"mine", len(JPEG) - 2 if is_last else 2))


def test_no_tag_that_exiftool_writes_is_lost(root, tmp_path):
    need("exiftool")
    cases = make_cases(root, seed=3, count=25)
    plainly = clean(root, cases, tmp_path / "state", carry=False)
    left = [case for case in cases if case.version.exists()]
    carried = clean(root, left, tmp_path / "state", carry=True)
    assert [lost for _, lost in plainly + carried if lost] == []
    assert len(carried) >= 8


def test_a_panorama_without_an_end_marker_is_whole_unless_it_is_cut():
    trailer = seft(b"\0\0\x01\x0a" + CLIP + b"\xff\xc4\xff\xd9")
    assert with_end_marker(JPEG[:-2] + trailer) == with_end_marker(JPEG + trailer) == JPEG + trailer
    assert jpeg_damage(with_end_marker(JPEG[:-300] + trailer))


def test_what_only_a_version_has_stays_until_it_is_carried(axdup, root):
    def small(seed, kind="JPEG", **options):
        photo = Image.open(io.BytesIO(originals[seed])).resize((160, 120), Image.Resampling.LANCZOS)
        return saved(photo, kind, quality=80, **options)

    def iptc(data, number, text):
        dataset = struct.pack(">BBBH", 0x1C, 2, number, len(text)) + text
        body = b"Photoshop 3.0\x008BIM\x04\x04\0\0" + len(dataset).to_bytes(4) + dataset
        return data[:2] + b"\xff\xed" + (len(body) + 2).to_bytes(2) + body + data[2:]

    originals = [jpeg(picture(seed, 320, 240), 92) for seed in range(3)]
    box = '<odd:Box rdf:parseType="Resource"><odd:Owner>Bo</odd:Owner></odd:Box>'
    carried = {
        "UserComment": small(0, exif=exif(UserComment=b"ASCII\0\0\0Grandma")),
        "JPEG comment": small(1, comment=b"Our first flat"),
        "Artist": small(0, exif=exif(Artist="Ann")),
        "copyright": small(0, exif=exif(Copyright="(c) Ann")),
        "City": iptc(small(0), 90, b"Paris"),
        "Headline": iptc(small(0), 105, b"Spring"),
        "Camera Raw's edits": small(0, xmp=xmp(CRS)),
        "panorama tags (GPano)": small(0, xmp=xmp(PANORAMA)),
        "caption": small(1, "PNG", pnginfo=png_texts(Description="The harbour")),
        "XMP tag Box": small(1, xmp=xmp(elements=box)),
    }
    staying = {"1,234 bytes after the picture's end": small(1) + SOUND}
    cases = carried | staying
    names = {
        words: f"{n}.{'png' if words == 'caption' else 'jpg'}" for n, words in enumerate(cases)
    }
    write(root / "card", {names[words]: data for words, data in cases.items()})
    write(root / "card", {"sent.jpg": small(0), "view.jpg": small(2)})
    write(root / "nas", {"a.jpg": originals[0], "b.jpg": originals[1]})
    write(root / "nas", {"panorama.jpg": originals[2][:-2] + seft(b"\0\0\x01\x0a" + CLIP)})
    # Of two equal pictures, the one that has more is the keeper, though it is the later one.
    write(root / "card", {"b.jpg": originals[1] + bytes(2)})
    write(root / "nas", {"b.jpg": originals[1][:2] + b"\xff\xe9\0\x06mine" + originals[1][2:]})

    def lacking():
        asked = ["missing", root / "card", "--in", root / "nas", "--similar"]
        return {file["path"].rpartition("/")[2] for file in axdup.json(*asked, expect=1)["missing"]}

    assert lacking() == set(names.values())
    report = axdup.json("scan", root, "--similar", expect={0, 1})
    keepers = [group["files"][0] for group in report["groups"]]
    assert {file["path"] for file in keepers} == {str(path) for path in (root / "nas").iterdir()}
    assert not any(file.get("damaged") for file in keepers)
    plan = axdup.json("clean", "--similar")
    reasons = {file["path"].rpartition("/")[2]: file["reason"] for file in plan["left"]}
    assert reasons == {name: f"It has what its keeper lacks: {w}" for w, name in names.items()}

    axdup("clean", "--similar", "--carry", "--apply")
    assert {path.name for path in (root / "card").iterdir()} == {names[words] for words in staying}
    a, b = read_back(root / "nas/a.jpg.xmp", root / "nas/b.jpg.xmp")
    assert a == {
        **{"UserComment": "Grandma", "Creator": ["Ann"], "Rights": "(c) Ann", "City": "Paris"},
        **{"Headline": "Spring", "Exposure2012": "+0.50", "ProjectionType": "sphere"},
    }
    assert b == {
        "UserComment": "Our first flat",
        "Description": "The harbour",
        "Box": {"Owner": "Bo"},
    }
    # What was carried is in the keeper from now on. Another artist conflicts with it.
    write(root / "card", {names[words]: data for words, data in carried.items()})
    write(root / "card", {"other.jpg": small(0, exif=exif(Artist="Bo"))})
    assert lacking() == {"other.jpg", *(names[words] for words in staying)}
    axdup("scan", root, "--similar", expect={0, 1})
    assert "conflict with its keeper's: Artist" in axdup("clean", "--similar", "--carry")
