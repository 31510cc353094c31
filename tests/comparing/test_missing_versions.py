"""`missing --similar`."""

import os

from PIL import ImageDraw

import axdup as library
from tests.support.helpers import write
from tests.support.keepers import opened, photo, saved, scaled, xmp
from tests.support.mounts import bindfs


def jpeg(seed, **options):
    return saved(photo(seed), quality=90, **options)


def small(data):
    return saved(scaled(opened(data), 0.6), quality=80)


def by_name(files):
    return {os.path.basename(file["path"]): file for file in files}


def test_a_card_is_safe_after_its_photos_were_rated_in_the_archive(axdup, root, tmp_path):
    write(root, {"card/1.jpg": jpeg(1), "nas/rated.jpg": jpeg(1, xmp=xmp(rating=4))})
    write(root, {"card/2.jpg": small(jpeg(2)), "nas/2.jpg": jpeg(2)})
    write(root, {"card/3.jpg": jpeg(3), "nas/3.jpg": jpeg(3)})
    arguments = ["missing", root / "card", "--in", root / "nas"]
    assert "versions" not in axdup.json(*arguments, expect=1)
    report = axdup.json(*arguments, "--similar")
    assert (report["safe"], report["missing"]) == (True, [])
    assert [(file["path"], file["version"], file["kind"]) for file in report["versions"]] == [
        (f"{root}/card/1.jpg", f"{root}/nas/rated.jpg", "same-pixels"),
        (f"{root}/card/2.jpg", f"{root}/nas/2.jpg", "same-photo"),
    ]
    text = axdup(*arguments, "--similar")
    assert f"{root}/card/1.jpg  (same-pixels: {root}/nas/rated.jpg)" in text
    assert "All backed up" in text and "2 files only as an equal or better version" in text
    found = library.missing(root / "card", root / "nas", similar=True, state=tmp_path / "python")
    assert found.safe and found.versions[0].version == f"{root}/nas/rated.jpg"


def test_a_version_that_lacks_something_or_is_no_backup_does_not_count(axdup, root):
    blink = photo(4)
    ImageDraw.Draw(blink).ellipse((200, 150, 205, 154), "black")
    pairs = {
        "larger": (jpeg(1), small(jpeg(1))),
        "rated": (jpeg(2, xmp=xmp(rating=4)), jpeg(2)),
        "sidecar": (small(jpeg(3)), jpeg(3)),
        "blink": (saved(blink, quality=90), jpeg(4)),
        "grey": (saved(photo(5).convert("L")), jpeg(5)),
    }
    for name, (ours, theirs) in pairs.items():
        write(root, {f"card/{name}.jpg": ours, f"nas/{name}.jpg": theirs})
    write(root, {"card/sidecar.xmp": xmp(rating=2), "nas/elsewhere.xmp": xmp(rating=2)})
    write(root, {"card/snapshot.jpg": small(jpeg(6)), "nas/.snapshots/1/snapshot/6.jpg": jpeg(6)})
    write(root, {"card/own.jpg": small(jpeg(7)), "card/linked.jpg": jpeg(7)})
    os.link(root / "card/linked.jpg", root / "nas/linked.jpg")
    archives = ["--in", root / "nas", "--in", root / "nas/.snapshots/1/snapshot"]
    report = axdup.json("missing", root / "card", *archives, "--similar", expect=1)
    missing = by_name(report["missing"])
    assert missing.keys() == {f"{name}.jpg" for name in (*pairs, "snapshot", "own", "linked")}
    assert report["versions"] == []
    assert all(f"{root}/nas/{name}.jpg" in missing[f"{name}.jpg"]["reason"] for name in pairs)
    assert "rating" in missing["sidecar.jpg"]["reason"]
    assert "snapshot" in missing["snapshot.jpg"]["reason"]


def test_a_better_version_in_a_second_mount_of_the_source_is_no_backup(axdup, root):
    write(root, {"card/big.jpg": jpeg(1), "card/small.jpg": small(jpeg(1))})
    with bindfs(root / "card", root / "view"):
        arguments = ["missing", root / "card", "--in", root / "view", "--similar"]
        report = axdup.json(*arguments, expect=1)
    assert by_name(report["missing"]).keys() == {"big.jpg", "small.jpg"}


def test_a_picture_that_is_refused_is_only_called_similar(root):
    other = opened(jpeg(1)).convert("RGB")
    ImageDraw.Draw(other).rectangle((20, 20, 40, 40), "red")
    write(root, {"card/1.jpg": jpeg(1), "archive/2.jpg": saved(other)})
    (file,) = library.missing(root / "card", root / "archive", similar=True).missing
    assert file.reason.startswith(f"The similar file {root}/archive/2.jpg cannot be its keeper.")
