"""What spares a large review its work must not change an answer."""

import os
import struct
from dataclasses import replace

import pytest

from axdup.catalogue import report_file as from_json
from axdup.catalogue.state_folder import State
from axdup.cleaning.clean import preview
from axdup.cleaning.clean_options import Request
from axdup.review.bulk import Bulk
from axdup.review.choices import Choices
from axdup.review.review import Review
from axdup.review.totals import Totals
from tests.support.helpers import write
from tests.support.unscanned import Routes, all_copies, copies, report_file, with_file

WITH_A_COMMENT = b"\0\5\x16\7" + bytes(20) + struct.pack(">HIII", 1, 4, 38, 4) + b"Anna"


def rewrite(path):
    path.write_bytes(path.read_bytes()[::-1])
    os.utime(path, ns=(2**62, 2**62))


def make_a_symlink(path):
    path.rename(path.with_name("moved"))
    path.symlink_to("moved")


def add(name, data=b"x"):
    return lambda path: write(path.parent, {name: data}, settled=False)


TROUBLES = {
    "none": lambda path: None,
    "gone": lambda path: path.unlink(),
    "grown": lambda path: (path.write_bytes(bytes(999)), os.utime(path, (0, 0))),
    "rewritten": rewrite,
    "a symlink": make_a_symlink,
    "pinned": lambda path: path.with_name("link").symlink_to(path),
    "a hard link": lambda path: os.link(path, path.with_name("link")),
    "tagged": lambda path: os.setxattr(path, "user.xdg.tags", b"Anna"),
    "tagged by a Mac": add("._1.jpg", WITH_A_COMMENT),
    "tagged by Netatalk": add(".AppleDouble/1.jpg", WITH_A_COMMENT),
    "a sidecar": add("1.xmp"),
    "a sidecar below": add("Settings/1.jpg.cos"),
    "synced": add(".stfolder/x"),
    "a program's": add(".immich"),
    "a cache": add("CACHEDIR.TAG", b"Signature: 8a477f597d28d172789f06886806bc55"),
}


@pytest.mark.parametrize("troubled", "ab")
@pytest.mark.parametrize("preferred", "ab")
def test_each_group_frees_what_the_plan_says(root, tmp_path, troubled, preferred):
    files = {f"{side}/{name}/1.jpg": n for n, name in enumerate(TROUBLES) for side in "ab"}
    write(root, files, settled=False)
    groups = [copies(root, f"a/{name}/1.jpg", f"b/{name}/1.jpg") for name in TROUBLES]
    report = from_json.load(report_file(root, *groups))
    with State(tmp_path / "state").locked() as state:
        review = Review(report, state)
        if preferred == "b":
            bulk = Bulk(review, "prefer", str(root / "b"))
            bulk.apply(bulk.propose(range(len(groups))))
        for name, cause in TROUBLES.items():
            cause(root / troubled / name / "1.jpg")
        review.refresh()
        shown = {share.folder: size for share, size in Totals(review).sums().sizes.items()}
        plan = preview(state, Request(report))
    assert shown == {os.path.dirname(path): size for path, size in (+plan.frees).items()}
    if troubled != preferred:
        assert {os.path.basename(folder) for folder in shown} <= {"none", "a cache"}
    assert any(folder.endswith("/none") for folder in shown)
    assert review.savings.known()[0].is_plain


def test_the_totals_follow_a_choice_that_only_crosses_a_border(root, tmp_path):
    write(root, {"a/1.jpg": b"photo", "b/1.jpg": b"photo", "b/.dropbox": b""}, settled=False)
    report = from_json.load(report_file(root, copies(root, "a/1.jpg", "b/1.jpg")))
    with State(tmp_path / "state").locked() as state:
        review = Review(report, state)
        bulk, person = Bulk(review, "prefer", str(root / "a")), Choices(review)
        totals, freed = Totals(review), []
        for choose in (
            lambda: bulk.apply(bulk.propose([0])),
            lambda: person.keep_only(0, 0, [0, 1]),  # the same file goes, but now by hand
            person.take_back,
        ):
            choose()
            freed.append(totals.sums().sizes.total())
            assert freed[-1] == preview(state, Request(report)).freed
    assert freed == [0, 5, 0]


@pytest.mark.parametrize("kind", ["a reference", "a sidecar of a photo above", "a system file"])
def test_a_file_can_be_special_in_an_ordinary_folder(root, tmp_path, kind):
    kept = "a/.nfs0000000000000000000000a1" if kind == "a system file" else "a/1.jpg"
    copy = "b/Settings/1.jpg.cos" if kind.startswith("a sidecar") else "b/2.jpg"
    write(root, {kept: 1, copy: 1, "b/1.jpg": 2}, settled=False)
    report = from_json.load(report_file(root, copies(root, kept, copy)))
    if kind == "a reference":
        named = (str(root / copy),)
        report = replace(report, roots=report.roots + named, references=named)
    with State(tmp_path / "state").locked() as state:
        totals = Totals(Review(report, state))
        assert totals.sums().sizes.total() == preview(state, Request(report)).freed == 0


def test_a_group_that_was_edited_to_keep_none_frees_nothing(root, tmp_path):
    write(root, {"a/1.jpg": 1, "b/1.jpg": 1, "a/.immich": b""}, settled=False)
    group = with_file(copies(root, "a/1.jpg", "b/1.jpg"), 0, keep=False)
    report = from_json.load(report_file(root, group))
    with State(tmp_path / "state").locked() as state:
        totals = Totals(Review(report, state))
        assert totals.sums().sizes.total() == preview(state, Request(report)).freed == 0


@pytest.mark.parametrize("meanwhile", ["a keeper is gone", "a choice is made"])
def test_a_preview_is_not_applied_once_it_is_untrue(axdup, root, meanwhile):
    write(root, {f"{side}/{n}.jpg": n for side in "ab" for n in range(2)}, settled=False)
    page = Routes(axdup, report_file(root, *all_copies(root)))
    asked = {"action": "prefer", "filters": {}, "folder": str(root / "b"), "override": False}
    key = page.post("bulk/preview", **asked)["key"]
    if meanwhile == "a keeper is gone":
        (root / "b/1.jpg").unlink()
    else:
        page.post(f"keeper/{page.get('ids')['keys'][0]}/0", seen=[0, 1])
    assert page.request("POST", "bulk", {**asked, "key": key})[0] == 409
    assert page.in_bulk("prefer", root / "b")["groups"] == 1
