"""Which version is the keeper, and what the others hold."""

import os
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageFilter

from axdup.catalogue import report_file
from axdup.media.pictures.compare_quality import compare_quality
from axdup.media.pictures.strip import strip
from axdup.model.pictures import Flaw
from tests.support.helpers import write
from tests.support.keepers import (
    RIVALS,
    camera_exif,
    damaged,
    heic,
    opened,
    photo,
    saved,
    scaled,
    xmp,
)


def by_folder(report):
    """Each group of versions as {name: its record}, under the folder of its keeper."""
    return {
        group["files"][0]["path"].split("/")[-2]: {
            os.path.basename(file["path"]): file for file in group["files"]
        }
        for group in report["groups"]
        if group["kind"] != "exact"
    }


def test_the_original_beats_every_rival_although_that_is_older_and_first_by_name(axdup, root):
    files = {}
    for seed, (name, make) in enumerate(RIVALS.items()):
        original = saved(photo(seed), quality=92)
        files |= {f"{name}/{name}": make(opened(original)), f"{name}/z.jpg": original}
    files["damaged.jpg/damaged.jpg"] = damaged(files["damaged.jpg/z.jpg"])
    write(root, files)
    for name in RIVALS:
        os.utime(root / name / name, (1, 1))
    groups = by_folder(axdup.json("scan", root, "--similar"))
    keepers = {name: next(iter(group)) for name, group in groups.items()}
    assert keepers == dict.fromkeys(RIVALS, "z.jpg")
    assert "zeros" in groups["damaged.jpg"]["damaged.jpg"]["damaged"]
    assert groups["damaged.jpg"]["z.jpg"]["reason"] == "not damaged"
    assert groups["enlarged-200.jpg"]["z.jpg"]["reason"] == "the other is an enlargement"
    assert groups["quality-25.jpg"]["quality-25.jpg"]["lacks"] == ["quality"]
    assert "; damaged: " in axdup("scan", root, "--similar", "--format", "text")


def tagged(path, *tags):
    subprocess.run(["exiftool", "-q", "-overwrite_original", *tags, path], check=True)


def test_the_richer_one_is_kept_and_the_report_says_what_the_others_hold(axdup, root, tmp_path):
    plain = [saved(photo(seed), quality=90) for seed in range(10)]
    clip = b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom" + b"\0\0\x04\x08mdat" + bytes(range(256)) * 4
    small = saved(scaled(opened(plain[5]), 0.5))
    phone = heic(photo(7), exif=camera_exif())
    camera = photo(6, 1536, 1024)
    files = {
        **{
            f"{name}/{n}.jpg": plain[seed]
            for seed, name in enumerate(("place", "words"))
            for n in "az"
        },
        "sidecar/a.jpg": saved(opened(plain[2]), "PNG"),
        "sidecar/z.jpg": plain[2],
        "sidecar/a.xmp": xmp(rating=3),
        "motion/a.jpg": plain[3],
        "motion/z.jpg": plain[3] + clip,
        "pages/a.tif": saved(photo(4), "TIFF"),
        "pages/z.tif": saved(
            photo(4),
            "TIFF",
            tiffinfo={
                37724: b"Adobe Photoshop Document Data Block\0" + b"8BIMLayr\0\0\0\4\0\2\0\0"
            },
        ),
        "both/big.jpg": plain[5],
        "both/small.jpg": small,
        "both/small.xmp": xmp(rating=5),
        "tiny/a.heic": heic(scaled(camera, 1 / 6), exif=camera_exif()),
        "tiny/z.jpg": saved(camera, quality=90, exif=camera_exif()),
        "export/a.jpg": saved(scaled(opened(phone), 1.5), quality=95, exif=camera_exif()),
        "export/z.heic": phone,
        "quality/a.jpg": saved(photo(8), quality=25, exif=camera_exif()),
        "quality/z.jpg": saved(photo(8), quality=96),
    }
    write(root, files)
    tagged(
        root / "place/z.jpg",
        "-GPSLatitude=59.3",
        "-GPSLatitudeRef=N",
        "-GPSLongitude=18.1",
        "-GPSLongitudeRef=E",
    )
    tagged(root / "words/z.jpg", "-IPTC:Keywords=lake")
    report = axdup.json("scan", root, "--similar")
    groups = by_folder(report)
    assert {
        folder: next((n, f["reason"]) for n, f in group.items()) for folder, group in groups.items()
    } == {
        "place": ("z.jpg", "has the most tags"),
        "words": ("z.jpg", "has the most tags"),
        "sidecar": ("a.jpg", "has the most tags"),
        "motion": ("z.jpg", "has a motion clip"),
        "pages": ("z.tif", "has layers"),
        "both": ("big.jpg", "the highest resolution"),
        "tiny": ("z.jpg", "the highest resolution"),
        "export": ("z.heic", "the other is an enlargement"),
        "quality": ("z.jpg", "the least compressed"),
    }
    holds = {
        (folder, name): f["holds"]
        for folder, group in groups.items()
        for name, f in group.items()
        if f["holds"]
    }
    assert holds == {("both", "small.jpg"): ["rating"], ("quality", "a.jpg"): ["camera"]}
    assert groups["place"]["a.jpg"]["lacks"] == ["place"]

    # The scan does not list sidecars, but sees that one was edited in place.
    (root / "both/small.xmp").write_bytes(xmp(label="Red"))
    axdup("scan", root, "--similar", "--format", "json", "-o", tmp_path / "report.json")
    members = [
        f for group in report_file.load(tmp_path / "report.json").groups for f in group.files
    ]
    assert [f.holds for f in members if f.path.endswith("small.jpg")] == [("label",)]
    assert "; has its own label)" in axdup("scan", root, "--similar", "--format", "text")


@pytest.mark.parametrize(
    ("option", "reason"), [("--reference", "in a reference folder"), ("--keep", "matches ")]
)
def test_a_rule_chooses_among_versions_but_gives_up_no_better_one(axdup, root, option, reason):
    original = saved(photo(1), quality=90)
    half, third = (saved(scaled(opened(original), share)) for share in (1 / 2, 1 / 3))
    write(root, {"a/big.jpg": original, "a/third.jpg": third, "chosen/half.jpg": half})
    group = by_folder(axdup.json("scan", root, "--similar", option, root / "chosen"))["chosen"]
    assert group["half.jpg"]["reason"].startswith(reason)
    assert group["big.jpg"]["reason"] == "has a higher resolution than the keeper"
    assert [file["keep"] for file in group.values()] == [True, True, False]


@settings(max_examples=25, deadline=None)
@given(
    st.integers(0, 99),
    st.floats(0.2, 0.95),
    st.integers(30, 98),
    st.sampled_from(
        [Image.Resampling.LANCZOS, Image.Resampling.BICUBIC, Image.Resampling.BILINEAR]
    ),
    st.sampled_from([0, 1, 2]),
)
def test_an_original_is_never_taken_for_an_enlargement_however_soft(
    seed, share, quality, how, blur
):
    original = saved(photo(seed).filter(ImageFilter.GaussianBlur(blur)), quality=92)
    smaller = saved(scaled(opened(original), share, how), quality=quality)
    large, small = strip(original, "a.jpg"), strip(smaller, "b.jpg")
    assert compare_quality(large, small).one != Flaw.ENLARGED
    assert compare_quality(small, large) == compare_quality(large, small).swapped()
