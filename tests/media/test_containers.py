"""What files carry besides a picture, their condition, and formats that are easily misread."""

import io
import json
import os
import struct
import subprocess
import time
from dataclasses import replace

import imagecodecs
import numpy as np
import pytest
from blake3 import blake3
from PIL import Image, ImageOps

from axdup.catalogue.picture_store import PictureStore
from axdup.match.examiner import examined_assets
from axdup.match.pictures.picture_matcher import revisit
from axdup.media.parts.picture_assets import assets_of
from axdup.media.pictures import jxl, picture_calls
from axdup.media.pictures.decode import decode
from axdup.media.pictures.fingerprint import fingerprint, sketch
from axdup.media.pictures.pixel_digest import pixel_digest
from axdup.model.assets import Container, holds
from axdup.model.pictures import Match, UndecodableError, Verdict
from axdup.model.settings import Settings
from axdup.scanning.survey import survey_here
from tests.support.cameras import jpeg, shot
from tests.support.formats import (
    CLIP,
    boxed,
    cut_out,
    flattened,
    saved,
    tiff_of_12_bits,
    with_crop_box,
)
from tests.support.helpers import need
from tests.support.pictures import picture
from tests.support.sidecars import xmp

PHOTO, OTHER = picture(1), picture(2)
JPEG = jpeg(PHOTO)
GAIN_MAP = xmp('xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/" hdrgm:Version="1.0"')
DEPTH = xmp('xmlns:GDepth="http://ns.google.com/photos/1.0/depthmap/" GDepth:Data="AAAA"')


def examined(data):
    return assets_of(data, "a", examine=True)


def two(kind, first=PHOTO, second=OTHER):
    return saved(first.copy(), kind, save_all=True, append_images=[second.copy()])


def difference(data, expected):
    shown = decode(data, "a", 1000).image
    return np.abs(np.asarray(shown, int) - np.asarray(expected.convert("RGB"))).mean()


def zeroed(data):
    kept = len(data) * 2 // 3
    return data[:kept] + bytes(len(data) - kept)


def with_preview():
    """Pillow gives the second picture no type, and such a one might be anything."""
    data = two("MPO", second=PHOTO)
    entry = data.index(struct.pack("<I", len(data) - data.rindex(b"\xff\xd8\xff"))) - 4
    return data[:entry] + struct.pack("<I", 0x10002) + data[entry + 4 :]


CARRIED = {
    "a motion photo": (lambda: JPEG + b"MotionPhoto_Data" + CLIP, "motion clip"),
    "a HEIC with a clip": (lambda: saved(PHOTO, "HEIF") + boxed(b"mpvd", CLIP), "motion clip"),
    "Ultra HDR": (
        lambda: saved(PHOTO, "JPEG", xmp=GAIN_MAP) + jpeg(OTHER),
        "XMP tag Version, gain map",
    ),
    "Ultra HDR that lost its map": (lambda: saved(PHOTO, "JPEG", xmp=GAIN_MAP), "XMP tag Version"),
    "a portrait": (lambda: saved(PHOTO, "JPEG", xmp=DEPTH), "XMP tag Data, depth map"),
    "a layered TIFF": (lambda: saved(PHOTO, "TIFF", tiffinfo={37724: b"8BIMLayr"}), "layers"),
    "two pages": (lambda: two("TIFF"), "frames"),
    "two pictures": (lambda: two("HEIF"), "frames"),
    "an animation": (lambda: two("WEBP"), "frames, timing of its frames"),
    "a JPEG with a preview": (with_preview, ""),
    "a cut-out": (lambda: saved(cut_out(PHOTO), "PNG"), "transparency"),
    "an AVIF cut-out": (lambda: saved(cut_out(PHOTO), "AVIF"), "transparency"),
    "an unused alpha channel": (lambda: saved(PHOTO.convert("RGBA"), "PNG"), ""),
    "16 bits": (lambda: imagecodecs.png_encode(np.asarray(PHOTO, np.uint16) * 257), "bit depth"),
    "JPEG 2000": (lambda: saved(PHOTO, "JPEG2000"), ""),
}


@pytest.mark.parametrize("case", CARRIED)
def test_what_a_container_carries_is_held(case):
    make, expected = CARRIED[case]
    found, plain = examined(make()), examined(JPEG)
    assert ", ".join(holds(found, plain)) == expected
    assert holds(plain, found) == holds(found, found) == ()
    assert found.condition.damage == ""


def test_another_clip_is_held():
    assert holds(examined(JPEG + CLIP[:-1] + b"9"), examined(JPEG + CLIP)) == ("motion clip",)


@pytest.mark.parametrize("options", [{}, {"optimize": True}, {"progressive": True}])
def test_a_damaged_jpeg_is_known_and_a_quirk_is_not_damage(options):
    data = saved(PHOTO, "JPEG", quality=90, **options)
    middle = len(data) // 2
    damaged = zeroed(data), zeroed(data)[:-2] + data[-2:], data[:middle], data[:middle] + data[-99:]
    damaged += (data[:middle] + bytes(4096) + data[middle + 4096 :],)
    assert [bool(examined(file).condition.damage) for file in damaged] == [True] * len(damaged)
    sound = data, data + bytes(9999), data[:-2] + bytes(999) + data[-2:], data + b"trailer"
    sound += tuple(saved(PHOTO.convert(mode), "JPEG", **options) for mode in ("L", "CMYK"))
    sound += (saved(Image.new("RGB", (2000, 2000), "grey"), "JPEG", **options),)
    assert [examined(file).condition.damage for file in sound] == [""] * len(sound)


def test_damage_is_found_behind_a_sound_thumbnail_and_in_other_formats():
    data = zeroed(shot(PHOTO.resize((1260, 840))))[:-2] + b"\xff\xd9"
    assert not sketch(data) and not assets_of(data, "a", examine=False).condition.examined
    assert examined(data).condition.damage
    assert examined(zeroed(saved(PHOTO, "WEBP", quality=95))).condition.damage
    assert examined(two("GIF")[:-9999]).condition.damage


def test_the_compression_is_estimated():
    for quality in 25, 50, 75, 96, 100:
        assert abs(examined(jpeg(PHOTO, quality)).condition.quality - quality) <= 1
    lossless = saved(PHOTO, "PNG"), saved(PHOTO, "WEBP", lossless=True), saved(PHOTO, "TIFF")
    lossy = JPEG, saved(cut_out(PHOTO), "WEBP"), saved(PHOTO, "TIFF", compression="jpeg")
    assert all(examined(data).condition.lossless for data in lossless)
    assert not any(examined(data).condition.lossless for data in lossy)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "HEIF", "AVIF"])
def test_a_broken_exif_block_does_not_hide_the_picture(kind):
    tags = Image.Exif()
    tags[271] = "A make that is long enough"
    block = tags.tobytes()[6:]
    data = saved(PHOTO, kind, exif=tags.tobytes())
    assert block in data and not examined(data).unreadable_tags
    for broken in b"XX" + block[2:], block[:4] + b"\x7f" * 4 + block[8:]:
        file = data.replace(block, broken)
        if kind == "PNG":  # which has a checksum
            file = saved(PHOTO, kind, exif=broken)
        assert difference(file, PHOTO) < 6 and pixel_digest(file) == pixel_digest(data)
        assert examined(file).unreadable_tags


def test_a_tiff_of_12_bits_is_decoded_or_refused_for_that():
    grey = PHOTO.convert("L")
    assert difference(tiff_of_12_bits(grey), grey) < 1
    assert examined(tiff_of_12_bits(grey)).container.bit_depth == 12
    with pytest.raises(UndecodableError, match="TIFF, with 12 bits"):
        decode(tiff_of_12_bits(PHOTO), "a.tif", 256)


def test_an_avif_is_shown_with_its_crop_box_and_its_alpha_plane():
    whole = saved(PHOTO, "AVIF")
    cropped = with_crop_box(whole, 400, 280)
    assert difference(cropped, PHOTO.crop((40, 20, 440, 300))) < 6
    assert pixel_digest(cropped) not in ("", pixel_digest(whole))
    assert difference(saved(cut_out(PHOTO), "AVIF"), flattened(cut_out(PHOTO), "white")) < 6


def test_an_alpha_plane_that_cannot_be_decoded_is_named(root):
    """ffmpeg can give the alpha plane another depth than the colours, which AVIF forbids."""
    cut_out(PHOTO).resize((64, 64)).save(root / "a.png")
    planes = "[0]format=yuv444p10le[colour];[0]alphaextract[alpha]"
    command = [need("ffmpeg"), "-i", "a.png", "-filter_complex", planes, "-map", "[colour]"]
    command += ["-map", "[alpha]", "-cpu-used", "8", "a.avif"]
    subprocess.run(command, cwd=root, check=True, capture_output=True)
    digest = blake3((root / "a.avif").read_bytes()).hexdigest()
    assert "alpha plane" in picture_calls.fingerprint(str(root / "a.avif"), digest).reason


@pytest.mark.parametrize("size", [(480, 320), (64, 64), (256, 144), (601, 17), (9000, 8)])
def test_the_size_of_a_jpeg_xl_is_known_before_it_is_decoded(size):
    pixels = np.zeros(size[::-1], np.uint8)
    for container in False, True:
        assert jxl.stated_size(imagecodecs.jpegxl_encode(pixels, usecontainer=container)) == size


def test_jpeg_xl_is_decoded_in_every_frame_and_at_full_depth():
    def encoded(pixels):
        return imagecodecs.jpegxl_encode(pixels, lossless=True, effort=1)

    pixels = np.asarray(PHOTO)
    assert pixel_digest(encoded(pixels)) == pixel_digest(saved(PHOTO, "PNG"))
    deep = pixels.astype(np.uint16) * 257
    assert difference(encoded(deep), PHOTO) == 0
    assert pixel_digest(encoded(deep)) != pixel_digest(encoded(deep ^ 1))
    assert examined(encoded(np.stack([deep, deep]))).container == Container(frames=2, bit_depth=16)
    tags = Image.Exif()
    tags[274] = 6
    turned = saved(PHOTO, "JPEG", exif=tags)
    shown = ImageOps.exif_transpose(Image.open(io.BytesIO(turned)))
    assert difference(imagecodecs.jpegxl_encode_jpeg(turned), shown) < 3


def test_a_scan_matches_them_as_they_are_shown(root, axdup):
    cut, avif, intact = cut_out(picture(3)), saved(picture(4), "AVIF"), jpeg(picture(7))
    files = {
        "cut.png": saved(cut, "PNG"),
        "cut-black.jpg": jpeg(flattened(cut, "black")),
        "cut-white.jpg": jpeg(flattened(cut, "white")),
        "whole.avif": avif,
        "cropped.avif": with_crop_box(avif, 440, 300),
        "one.heic": two("HEIF", picture(5), PHOTO),
        "other.heic": two("HEIF", picture(5), OTHER),
        "a.jxl": imagecodecs.jpegxl_encode(np.asarray(picture(6)), lossless=True, effort=1),
        "a-too.png": saved(picture(6), "PNG"),
        "intact.jpg": intact,
        "zeros.jpg": zeroed(intact),
    }
    for name, data in files.items():
        (root / name).write_bytes(data)
    report = json.loads(axdup("scan", root, "--similar", "--format=json", expect=3))
    kinds = {
        " ".join(sorted(os.path.basename(file["path"]) for file in group["files"])): group["kind"]
        for group in report["groups"]
    }
    assert kinds.pop("cut-black.jpg cut-white.jpg cut.png")
    assert kinds == {
        "cropped.avif whole.avif": "same-photo",
        "one.heic other.heic": "similar",
        "a-too.png a.jxl": "same-pixels",
    }
    [skipped] = report["skipped"]
    assert skipped["path"].endswith("zeros.jpg") and "damaged" in skipped["reason"]


def test_assets_are_stored_by_the_first_read_and_examined_once(root, tmp_path):
    path, data = root / "a.jpg", jpeg(PHOTO, 70) + CLIP
    path.write_bytes(data)
    digest = blake3(data).hexdigest()
    survey_here(Settings(roots=(str(root),), similar=True), str(tmp_path))
    with PictureStore(str(tmp_path)) as store:
        assert store.assets(digest) == assets_of(data, "a.jpg", examine=False)
        assert examined_assets(store, str(path), digest) == examined(data)
        path.unlink()
        assert examined_assets(store, str(path), digest).container.motion_clip


def test_a_changed_sidecar_changes_the_inventory(root, tmp_path):
    (root / "a.jpg").write_bytes(JPEG)
    settings = Settings(roots=(str(root),), similar=True)

    def inventory_with(text=None):
        if text:
            (root / "a.jpg.json").write_text(text)
            os.utime(root / "a.jpg.json", (1, 1))
            time.sleep(0.06)  # until a further write would show in its times
        return survey_here(settings, str(tmp_path)).inventory

    first = inventory_with('{"description": "a"}')
    assert inventory_with() == first
    assert inventory_with('{"description": "b"}') != first


def test_only_the_old_fingerprints_that_were_wrong_are_made_again(root, tmp_path):
    files = {"opaque": saved(PHOTO, "PNG"), "cut": saved(cut_out(PHOTO), "PNG"), "two": two("HEIF")}
    old, verdict = fingerprint(jpeg(OTHER), "a"), Verdict(Match("same-photo", 1.0))
    old = old._replace(traits=replace(old.traits, format="PNG"))
    with PictureStore(str(tmp_path)) as store:
        for name, data in files.items():
            (root / name).write_bytes(data)
            store.add(digest := blake3(data).hexdigest(), old)
            store.add_verdict("00", digest, verdict)
            assert store.without_assets() == {digest}
            revisit(store, str(root / name), digest)
            expected = (old, verdict) if name == "opaque" else (fingerprint(data, name), None)
            assert (store.decoded(digest), store.verdict("00", digest)) == expected
