"""`clean --similar`. Most reports here are made up, since the rule must not take their word."""

import json
import os
from dataclasses import replace

import pytest
from blake3 import blake3
from PIL import ExifTags, Image, ImageOps

import axdup as api
from axdup.cleaning.prepare_plan import decisions_for
from axdup.model.keeper import OWN_COMPANIONS
from axdup.model.report import Group, Member, Report, Stats
from axdup.model.review import Decision
from tests.support.derived import saved, shrunk, with_eyes
from tests.support.helpers import exact_path, snapshot, write
from tests.support.keepers import opened
from tests.support.pictures import picture

PHOTO = picture(1)
ORIGINAL = saved(PHOTO, quality=94)
SEEN = opened(ORIGINAL)
RATED = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/">'
    b'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    b'<rdf:Description xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="5"/>'
    b"</rdf:RDF></x:xmpmeta>"
)


def small(share=0.6, image=SEEN, **options):
    return saved(shrunk(image, share), quality=75, **options)


def taken(time):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = time
    return exif


def report_of(root, *groups, references=()):
    """Each group is its kind and its names, the keeper first."""
    made = []
    for kind, *names in groups:
        files = []
        for name in names:
            data, keep = (root / name).read_bytes(), not files
            digest = blake3(data).hexdigest()
            reason = "first" if keep else None
            files.append(
                Member(str(root / name), len(data), keep, reason, digest=digest, kind=kind)
            )
        made.append(Group(kind, files[0].digest, 0, tuple(files)))
    references = tuple(str(root / name) for name in references)
    return Report((str(root), *references), Stats(0, 0, 0), tuple(made), (), references)


@pytest.fixture
def outcome(root, tmp_path):
    """The names that a plan removes, and the reason for each that it leaves."""

    def plan(report, similar=True, **options):
        planned = api.plan(report, similar=similar, state=tmp_path / "state", **options)
        going = {os.path.relpath(item.path, root): item.action for item in planned.operations}
        return going, {os.path.relpath(item.path, root): item.reason for item in planned.left}

    return plan


def test_only_what_is_plainly_derived_goes_whatever_the_report_says(root, outcome):
    original = saved(PHOTO, quality=94, exif=taken("2020:01:02 03:04:05"))
    staying = {
        "rated.jpg": (small(xmp=RATED), "has what its keeper lacks: rating"),
        "later.jpg": (small(exif=taken("2020:01:02 03:04:06")), "another capture time"),
        "grey.jpg": (small(image=ImageOps.grayscale(SEEN)), "black and white"),
        "crop.jpg": (small(image=SEEN.crop((0, 0, 320, 320))), "crop"),
        "mirror.jpg": (small(image=ImageOps.mirror(SEEN)), "mirrored"),
        "larger.jpg": (small(1.2), "Its keeper is smaller"),
        "stranger.jpg": (small(image=picture(2)), "differ"),
        "cut.jpg": (small()[:-2000], "damaged"),
    }
    files = {"original.jpg": original, "sent.jpg": small(), "stripped.jpg": ORIGINAL}
    files |= {name: data for name, (data, _) in staying.items()}
    write(root, files)
    report = report_of(root, ("same-pixels", *files))

    going, left = outcome(report, action="delete")
    assert going == {"sent.jpg": "quarantine", "stripped.jpg": "quarantine"}
    assert left.keys() == staying.keys()
    for name, (_, words) in staying.items():
        assert words in left[name], name

    going, left = outcome(report, lossless=True)
    assert list(going) == ["stripped.jpg"]
    assert "pixels differ" in left["sent.jpg"]
    assert outcome(report, similar=False) == ({}, {})
    going, left = outcome(report, similar=False, videos=True)
    assert (going, left["sent.jpg"]) == ({}, "It goes only with --similar")


def test_a_keeper_that_is_damaged_changed_or_in_the_trash_lets_nothing_go(root, outcome):
    third = len(ORIGINAL) // 3
    keepers = {
        "damaged.jpg": ORIGINAL[:-third] + bytes(third),
        ".Trash-0/files/1.jpg": ORIGINAL,
        "changed.jpg": ORIGINAL + b"1",
    }
    write(root, keepers | {f"{n}.jpg": small(0.5 + n / 10) for n in range(3)})
    report = report_of(root, *(("same-photo", name, f"{n}.jpg") for n, name in enumerate(keepers)))
    write(root, {"changed.jpg": ORIGINAL + b"2"})
    going, left = outcome(report)
    assert not going
    assert "keeper is damaged" in left["0.jpg"]
    assert "trash" in left["1.jpg"]
    assert "has changed" in left["2.jpg"]


def test_copies_and_protected_files_are_handled_as_in_a_review(root, outcome):
    names = ["a/sent.jpg", "ref/1.jpg", "x.app/1.jpg", "linked.jpg", "live.jpg", "rated.jpg"]
    files = {name: small(0.4 + number / 20) for number, name in enumerate(names)}
    files |= {"b/sent.jpg": files["a/sent.jpg"], "live.mov": b"clip", "rated.jpg.xmp": RATED}
    write(root, files | {"original.jpg": ORIGINAL})
    (root / "link").symlink_to(root / "linked.jpg")
    groups = ("same-photo", "original.jpg", *names), ("exact", "a/sent.jpg", "b/sent.jpg")
    report = report_of(root, *groups, references=["ref"])

    going, left = outcome(report, action="hardlink")
    assert going == {"a/sent.jpg": "quarantine", "b/sent.jpg": "quarantine"}
    words = ["reference", "bundle", "symlink", "clip live.mov", "rating"]
    assert all(word in left[name] for name, word in zip(names[1:], words, strict=True)), left
    assert outcome(report, only=root / "a") == ({"a/sent.jpg": "quarantine"}, {})
    assert outcome(report, only=root / "b", action="delete") == ({"b/sent.jpg": "delete"}, {})


def test_a_persons_choices_come_first(root, tmp_path, outcome):
    files = {"original.jpg": ORIGINAL, "kept.jpg": small(0.5), "new.jpg": small(0.6)}
    write(root, files | {"crop.jpg": small(image=SEEN.crop((0, 0, 300, 300)))})
    report = report_of(root, ("same-photo", *files, "crop.jpg"))
    assert list(outcome(report)[0]) == ["kept.jpg", "new.jpg"]
    [group] = report.groups
    original, kept, new, crop = (file.digest for file in group.files)

    def choose(decision):
        decisions_for(report, tmp_path / "state").save([(group, decision)])
        return outcome(report)

    going, left = choose(Decision([original, kept], [crop]))
    assert sorted(going) == ["crop.jpg", "new.jpg"]
    assert "axdup review" in left["kept.jpg"]
    assert not choose(Decision([original, kept, new, crop], distinct=True))[0]
    going, left = choose(Decision([kept], [original]))
    assert list(going) == ["original.jpg"]
    assert "keeper is smaller" in left["new.jpg"]


def test_a_version_that_the_report_keeps_stays(root, outcome):
    write(root, {"original.jpg": ORIGINAL, "sent.jpg": small()})
    report = report_of(root, ("same-photo", "original.jpg", "sent.jpg"))
    [group] = report.groups
    files = tuple(replace(file, keep=True) for file in group.files)
    going, left = outcome(replace(report, groups=(replace(group, files=files),)))
    assert (going, left) == ({}, {"sent.jpg": "The report keeps it"})


def test_carrying_frees_a_copy_that_was_kept_only_for_its_companions(root, outcome):
    write(root, {"a/1.jpg": ORIGINAL, "b/1.jpg": ORIGINAL, "b/1.mov": b"clip"})
    report = report_of(root, ("exact", "a/1.jpg", "b/1.jpg"))
    [group] = report.groups
    files = group.files[0], replace(group.files[1], keep=True, reason=OWN_COMPANIONS)
    report = replace(report, groups=(replace(group, files=files),))
    assert outcome(report, similar=False) == ({}, {})
    assert outcome(report, None, carry=True)[0].keys() == {"b/1.jpg", "b/1.mov"}


def test_from_a_scan_to_a_purge(axdup, root):
    group, other = picture(3, 1200, 800), saved(picture(4), quality=94)
    sent = os.fsdecode(b"sent\xe9.jpg")
    files = {
        "original.jpg": ORIGINAL,
        sent: small(),
        "awake.jpg": saved(with_eyes(group, (700, 300), shut=False), quality=92),
        "blink.jpg": saved(with_eyes(group, (700, 300), shut=True), quality=92),
        "large.jpg": other,
        "rated.jpg": small(image=opened(other), xmp=RATED),
    }
    write(root, files)
    before = snapshot(root)
    axdup("scan", "--similar", root)

    def clean(*options):
        return json.loads(axdup("clean", "--similar", "--format=json", *options))

    planned = clean()
    assert snapshot(root) == before
    done = clean("--apply", "--action=delete")
    assert (planned["applied"], done["applied"]) == (False, True)
    assert planned["left"] == done["left"]
    left = {os.path.basename(item["path"]): item["reason"] for item in done["left"]}
    assert "rating" in left.pop("rated.jpg")
    [(frame, why)] = left.items()
    assert frame in ("awake.jpg", "blink.jpg") and "blink" in why
    for [operation] in planned["operations"], done["operations"]:
        assert exact_path(operation) == str(root / sent)
        assert (operation["action"], operation["size"]) == ("quarantine", len(files[sent]))
    assert planned["operations"][0]["to"] is None
    stored = root / exact_path(done["operations"][0], "to")
    assert stored.read_bytes() == files[sent]

    assert "1 lesser version with no exact copy" in axdup("purge", "--apply")
    axdup("undo")
    assert snapshot(root) == before
    assert "(a lesser version)" in axdup("clean", "--similar", "--apply")
    axdup("purge", "--apply", "--last-copies")
    assert snapshot(root).keys() == before.keys() - {sent}
