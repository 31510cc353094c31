"""`--similar`, on drawn pictures."""

import io
import os
import random
import re
import sqlite3
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import cv2
import numpy as np
import pillow_heif
import psutil
import pytest
import rawpy
from blake3 import blake3
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageOps, TiffImagePlugin

from axdup.catalogue.picture_store import PictureStore
from axdup.match.pictures.verify import compare
from axdup.media.pictures import descriptors, picture_calls
from axdup.media.pictures.fingerprint import fingerprint
from axdup.media.turns import turned
from axdup.model.pictures import VERDICT_DERIVATION
from tests.support.changes import CHANGES, changed
from tests.support.formats import saved
from tests.support.helpers import ax_run, groups_in, snapshot, wait_for, write
from tests.support.pictures import picture

pillow_heif.register_heif_opener()


def encoded(image, kind="JPEG", **options):
    return saved(image, kind.upper(), **options)


def exif(**tags):
    data = Image.Exif()
    data.update({{"model": 272, "orientation": 274}[name]: value for name, value in tags.items()})
    return data.tobytes()


def dng(image):
    """A linear DNG with no preview."""
    tags = TiffImagePlugin.ImageFileDirectory_v2()
    tags[50706], tags.tagtype[50706] = b"\1\4\0\0", 1
    data = encoded(image, "TIFF", tiffinfo=tags)
    rgb, linear_raw = (struct.pack("<HHIH", 262, 3, 1, value) for value in (2, 34892))
    return data.replace(rgb, linear_raw, 1)


def kinds(report):
    """For each group that is not exact: {keeper: {member: kind}}."""
    return {
        os.path.basename(keeper["path"]): {os.path.basename(f["path"]): f["kind"] for f in others}
        for keeper, *others in (g["files"] for g in report["groups"] if g["kind"] != "exact")
    }


def similar(axdup, root, files, expect=0):
    write(root, files)
    return axdup.json("scan", root, "--similar", expect=expect)


def kind_of(one, other):
    match = compare(*(fingerprint(encoded(image, "PNG"), "x") for image in (one, other)))
    return match and match.kind


def test_every_change_is_found_and_clean_leaves_them(axdup, project, root):
    files = {"original.jpg": encoded(picture(1), quality=95, exif=exif(model="X"))}
    files |= {"other.jpg": encoded(picture(2)), "copy.jpg": files["original.jpg"]}
    for name in CHANGES:
        data, extension = changed(picture(1), name)
        files[f"{name}.{extension}"] = data
    report = similar(axdup, root, files)
    found = kinds(report)["original.jpg"]
    assert {name.split(".")[0]: kind for name, kind in found.items()} == {
        name: "similar" if name in ("tone", "caption") else "same-photo" for name in CHANGES
    }
    group, exact = report["groups"]
    assert (group["kind"], exact["kind"]) == ("similar", "exact")
    keeper = group["files"][0]
    assert (keeper["reason"], keeper["width"], keeper["height"]) == (
        "has the camera's EXIF",
        480,
        320,
    )
    assert ax_run(project, root, "similar").report["groups"] == report["groups"]
    assert axdup("scan", root, "--similar", "--format", "fdupes").count("\n") == 3
    axdup("clean", "--apply", "--action", "delete")
    assert sorted(snapshot(root)) == sorted(set(files) - {"copy.jpg"})


def test_same_pixels_means_every_frame_at_full_depth(axdup, root):
    jpeg = encoded(picture(1))
    deep = np.asarray(picture(2)).astype(np.uint16) * 256
    frames = [picture(n).quantize(64, Image.Quantize.FASTOCTREE) for n in (3, 4, 5)]
    files = {
        "a.jpg": encoded(picture(1), exif=exif(model="X")),
        "a-stripped.jpg": jpeg,
        "a-as.png": encoded(Image.open(io.BytesIO(jpeg)), "PNG"),
        "b.png": cv2.imencode(".png", deep)[1].tobytes(),
        "b-as.tif": cv2.imencode(".tif", deep)[1].tobytes(),
        "b-low-bits.png": cv2.imencode(".png", deep + 1)[1].tobytes(),
        "c.gif": encoded(frames[0], "GIF", save_all=True, append_images=frames[1:2]),
        "c-comment.gif": encoded(
            frames[0], "GIF", save_all=True, append_images=frames[1:2], comment="hi"
        ),
        "c-ending.gif": encoded(frames[0], "GIF", save_all=True, append_images=frames[2:]),
    }
    write(root, {name: files.pop(name) for name in ("b.png", "c.gif")})
    assert kinds(similar(axdup, root, files)) == {
        "a.jpg": {"a-stripped.jpg": "same-pixels", "a-as.png": "same-pixels"},
        "b.png": {"b-as.tif": "same-pixels", "b-low-bits.png": "same-photo"},
        "c-comment.gif": {"c.gif": "same-pixels", "c-ending.gif": "similar"},
    }


def test_formats_are_decoded_by_content_and_the_heic_is_kept(axdup, root):
    photo = picture(1)
    sideways = photo.rotate(90, expand=True)
    grey16 = Image.fromarray(np.asarray(photo.convert("L")).astype(np.uint16) * 257)
    files = {
        "export.jpg": encoded(photo.resize((960, 640)), exif=exif(model="X")),
        "turned.jpg": encoded(sideways, exif=exif(orientation=6)),
        "cmyk.jpg": encoded(photo.convert("CMYK")),
        "really-png.jpg": encoded(photo.convert("RGBA"), "PNG"),
        "deep.png": encoded(grey16, "PNG"),
        "gif.gif": encoded(photo.resize((240, 160)), "GIF"),
        **{f"{kind}.{kind}": encoded(photo, kind) for kind in ("webp", "avif", "tiff", "bmp")},
    }
    camera = encoded(sideways, "HEIF", exif=exif(orientation=6))
    report = similar(axdup, root, files | {"camera.heic": camera})
    assert kinds(report) == {"camera.heic": dict.fromkeys(files, "same-photo")}
    assert all(f["width"] > f["height"] for f in report["groups"][0]["files"])


def test_a_raw_is_the_original_but_not_of_its_own_jpeg(axdup, root):
    raw = dng(picture(1))
    developed = np.asarray(rawpy.imread(io.BytesIO(raw)).postprocess())
    files = {"1.DNG": raw, "1.JPG": encoded(Image.fromarray(developed))}
    assert kinds(similar(axdup, root, files)) == {}
    export = encoded(Image.fromarray(developed).resize((900, 600)))
    assert kinds(similar(axdup, root, {"export.jpg": export})).keys() == {"1.DNG"}


def test_plain_pictures_match_nothing(axdup, root):
    rng = np.random.default_rng(0)
    images = [Image.new("RGB", (400, 300), colour) for colour in ("blue", "white", "#fefefe")]
    images += [Image.fromarray(rng.integers(0, 9, (300, 400), np.uint8)) for _ in range(2)]
    for light in 200, 230:
        images.append(Image.new("L", (400, 300), 20))
        images[-1].paste(light, (0, 0, 400, 150))
    assert (
        similar(axdup, root, {f"{n}.jpg": encoded(i) for n, i in enumerate(images)})["groups"] == []
    )


def page(seed, lines):
    rng, image = random.Random(seed), Image.new("RGB", (800, 1100), "white")
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, 0, 800, 90), "navy")
    draw.rectangle((0, 90, 150, 1100), "grey")
    for line in range(lines):
        words = ("".join(rng.choices("etaoinshrdlu", k=rng.randint(2, 9))) for _ in range(9))
        draw.text((170, 120 + 24 * line), " ".join(words), "black", font_size=18)
    return image


@pytest.mark.parametrize("lines", [1, 5, 40])
def test_pages_with_one_layout_are_never_the_same_photo(lines):
    assert kind_of(page(1, lines), page(2, lines)) != "same-photo"
    signed = page(1, lines)
    ImageDraw.Draw(signed).text((700, 1080), "7", "black", font_size=12)
    assert kind_of(page(1, lines), signed) == "similar"


def test_frames_of_a_burst_are_at_most_similar():
    frames = [picture(1), picture(1)]
    for frame, x in zip(frames, (200, 215), strict=True):
        ImageDraw.Draw(frame).ellipse((x, 150, x + 16, 190), "black")
    assert kind_of(*frames) == "similar"


def test_resemblance_does_not_chain(axdup, root):
    a, b, c = picture(1), picture(1), picture(1)
    b.paste(picture(2).crop((0, 0, 480, 80)))
    c.paste(picture(2).crop((0, 0, 480, 160)))
    assert (kind_of(a, b), kind_of(b, c), kind_of(a, c)) == ("similar", "similar", None)
    files = {"a.jpg": encoded(a, exif=exif(model="X")), "b.jpg": encoded(b), "c.jpg": encoded(c)}
    assert not any(
        {"a.jpg", "c.jpg"} <= {k, *m} for k, m in kinds(similar(axdup, root, files)).items()
    )


def test_what_cannot_be_decoded_is_listed(axdup, root):
    png = encoded(picture(1), "PNG")
    header = b"IHDR" + struct.pack(">II", 60_000, 60_000) + png[24:29]
    huge = png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]
    files = {"cut.jpg": encoded(picture(1))[:9000], "huge.png": huge, "x.jxl": b"no picture"}
    files |= {"a.png": png, "b.jpg": encoded(picture(1)), "film.mp4": b"not decoded"}
    report = similar(axdup, root, files, expect=3)
    for item, words in zip(
        report["skipped"], ("truncated", "300 megapixels", "format"), strict=True
    ):
        assert words in item["reason"]
    assert len(kinds(report)) == 1


def test_a_missing_extra_is_named(axdup, root, tmp_path):
    write(root, {"a.heic": encoded(picture(1), "HEIF"), "b.jpg": encoded(picture(1))})
    axdup.environment["PYTHONPATH"] = str(tmp_path)
    hide = "import sys; sys.modules[{!r}] = None".format
    (tmp_path / "sitecustomize.py").write_text(hide("threadpoolctl"))
    assert "pip install 'axdup[similar]'" in axdup.refuses("scan", root, "--similar")
    (tmp_path / "sitecustomize.py").write_text(hide("pillow_heif"))
    assert "pip install 'axdup[heic]'" in axdup("scan", root, "--similar", expect=3)
    del axdup.environment["PYTHONPATH"]
    assert groups_in(similar(axdup, root, {}), root) == [["a.heic", "b.jpg"]]


@pytest.mark.usefixtures("real_decoders")
def test_a_decoder_that_dies_costs_one_file(root):
    data = encoded(picture(1))
    write(root, {"a.jpg": data})
    task = str(root / "a.jpg"), blake3(data).hexdigest()
    before = set(psutil.Process().children())
    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(picture_calls.fingerprint, *task)
        wait_for(lambda: set(psutil.Process().children()) - before).pop().send_signal(11)
        assert result.result() == ("The decoder crashed", False)
        assert pool.submit(picture_calls.fingerprint, *task).result().traits.width == 480


def test_nothing_is_decoded_or_verified_twice(project, root):
    def work():
        ax_run(project, root, "similar")
        output = project.ax("job", "-O", "fingerprint", "similar")[1]
        return [int(count) for count in re.findall(r"(?:Decoded|Verified) (\d+)", output)]

    write(root, {f"old/{n}.jpg": encoded(picture(100 + n // 2), quality=50 + n) for n in range(6)})
    assert work() == [6, 3]
    (root / "old").rename(root / "moved")
    write(root, {"new.jpg": encoded(picture(100).resize((240, 160)))})
    assert work() == [1, 1]


def test_many_near_identical_pictures_take_few_comparisons_each(axdup, root):
    base = np.asarray(picture(200, 120, 80)).astype(int)
    rng = np.random.default_rng(0)
    noisy = (
        (base + rng.integers(-2, 3, base.shape)).clip(0, 255).astype(np.uint8) for _ in range(60)
    )
    write(root, {f"{n}.jpg": encoded(Image.fromarray(pixels)) for n, pixels in enumerate(noisy)})
    assert sum(map(len, groups_in(similar(axdup, root, {}), root))) > 56
    with closing(sqlite3.connect(axdup.state / "workdir" / PictureStore.FILENAME)) as store:
        query = "SELECT count(*) FROM verdicts WHERE derivation = ?"
        [(verified,)] = store.execute(query, [VERDICT_DERIVATION])
    assert 50 < verified < 3 * 60  # of 1,770 pairs


@settings(max_examples=12)
@given(st.integers(0, 99), st.integers(0, 7))
def test_turning_a_vector_equals_describing_the_turned_picture(seed, orientation):
    original = fingerprint(encoded(ImageOps.grayscale(picture(seed, 128, 128)), "PNG"), "x")
    grey = turned(descriptors.grey_of(original), orientation).astype(np.uint8)
    expected = descriptors.describe(original._replace(grey=grey.tobytes()))[0]
    assert (
        descriptors.orientations(descriptors.describe(original)[0])[orientation] @ expected > 0.999
    )
