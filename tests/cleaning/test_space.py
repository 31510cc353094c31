"""The scan, the plan and the page count the same reclaimable bytes, and a clean frees them."""

import fcntl
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from axdup.catalogue import report_file
from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.state_folder import State
from axdup.cleaning import reclaimable
from axdup.cleaning.clean import preview
from axdup.cleaning.clean_options import Request
from axdup.match import exact
from axdup.model.keeper import Chooser
from axdup.model.places import Places
from axdup.model.report import Report, Stats
from axdup.model.settings import Settings
from axdup.model.space import Storage, freed_by
from axdup.review.choices import Choices
from axdup.review.review import Review
from axdup.review.totals import Totals
from axdup.scanning import hashing
from axdup.scanning.survey import survey
from axdup.web.overview_routes import overview_of
from tests.support.helpers import ax_run, content, settle, write
from tests.support.mounts import loop_disk
from tests.support.reviewing import reviewing

FICLONE = 0x40049409
MIB = 2**20


def on_page(review):
    return sum(kind["ready"] for kind in overview_of(review, Totals(review))["kinds"])


def totals(axdup, tmp_path, *arguments):
    """Of the scan, its groups, the plan and the page."""
    axdup("scan", *arguments, "--format", "json", "-o", tmp_path / "report.json")
    report, state = report_file.load(tmp_path / "report.json"), State(axdup.state)
    return {
        report.stats.reclaimable_bytes,
        sum(group.reclaimable_bytes for group in report.groups),
        preview(state, Request(report)).freed,
        on_page(Review(report, state)),
    }


def test_companions_links_and_symlinks_give_one_total(axdup, root, tmp_path):
    write(root, {f"{side}/{n}.CR2": n for side in "ab" for n in range(1, 6)})
    write(root, {"a/1.xmp": b"one", "b/1.xmp": b"two", "a/2.xmp": b"equal", "b/2.xmp": b"equal"})
    os.link(root / "b/3.CR2", tmp_path / "outside.CR2")
    (root / "best.CR2").symlink_to("b/4.CR2")
    settle()
    assert totals(axdup, tmp_path, root, "--keep", root / "a") == {20_005}
    assert axdup.json("scan", root)["run"]["bytes_read"] == 0
    text = axdup("scan", root, "--keep", root / "a")
    assert "19.5 KiB to reclaim." in text
    for note in "stays: its sidecar 1.xmp has no equal", "has another hard link", "of a symlink":
        assert note in text
    with reviewing(axdup) as review:
        assert review.files("exact")["b/1.CR2"][0]["saving"] == "all stay"
        review.choose("keeper", "b/4.CR2")
        assert review.get("overview")["ready"] == "29.3 KiB"
        assert "freeing 29.3 KiB" in review.get("plan")["summary"]


def clone(source, target):
    target.parent.mkdir(exist_ok=True)
    with source.open("rb") as original, target.open("wb") as copy:
        fcntl.ioctl(copy, FICLONE, original.fileno())


@pytest.mark.parametrize("kind", ["xfs", "btrfs"])
def test_blocks_that_are_shared_already_are_not_reclaimable(axdup, tmp_path, kind):
    with loop_disk(kind, tmp_path / "disk") as disk:
        root = disk / "photos"
        write(root, {f"a/{n}.jpg": content(n, 4 * MIB) for n in range(1, 6)})
        write(root, {f"b/{n}.jpg": content(n, 4 * MIB) for n in (2, 3, 4)})
        clone(root / "a/1.jpg", root / "b/1.jpg")  # frees nothing
        clone(root / "b/2.jpg", root / "b/twin.jpg")  # the two free one
        clone(root / "b/3.jpg", disk / "outside.jpg")  # frees nothing
        clone(root / "a/5.jpg", root / "b/5.jpg")
        with (root / "b/5.jpg").open("r+b") as file:  # frees the quarter that is written again
            file.write(content(5, 4 * MIB)[:MIB])
        os.sync()
        settle()
        arguments = root, "--keep", root / "a"
        assert totals(axdup, tmp_path, *arguments) == {9 * MIB}
        assert axdup.json("folders", *arguments)["stats"]["reclaimable_bytes"] == 9 * MIB
        # This changes no file's times.
        axdup("clean", "--action", "reflink", "--apply", "--only", root / "b/4.jpg")
        assert totals(axdup, tmp_path, *arguments) == {5 * MIB}


def test_noscan_counts_from_what_the_scan_recorded(project, root):
    write(root, {f"{side}/{n}.CR2": n for side in "ab" for n in (1, 2)})
    write(root, {"a/1.xmp": b"one", "b/1.xmp": b"two", "a/2.xmp": b"equal", "b/2.xmp": b"equal"})
    ax_run(project, root, script="alternative")
    shutil.rmtree(root)
    again = ax_run(project, root, "noscan", script="alternative", AXDUP_KEEP="newest")
    assert again.report["stats"]["reclaimable_bytes"] == 10_005


@given(
    st.lists(st.lists(st.integers(0, 2), min_size=4, max_size=4), min_size=1, max_size=5),
    st.sets(st.integers(0, 4)),
)
def test_shared_blocks_are_freed_with_their_last_holder(layouts, chosen):
    blocks = {str(n): list(enumerate(layout)) for n, layout in enumerate(layouts)}
    every = [block for own in blocks.values() for block in own]
    known = {
        path: Storage(
            4, path, 1, tuple((n, n + 1, at) for n, at in own if every.count((n, at)) > 1)
        )
        for path, own in blocks.items()
    }
    going = [path for path in blocks if int(path) in chosen]
    staying = {block for path, own in blocks.items() if path not in going for block in own}
    assert sum(freed_by(going, known).values()) == len(set(every) - staying)


def report_of(root, catalogue_folder):
    """The scan's own steps, without a server."""
    with Catalogue(catalogue_folder) as catalogue:

        def read(files, kind, wanted):
            unread = hashing.to_read(files, kind, wanted)
            return hashing.hash_files(files, kind, unread, 1, catalogue)

        inventory = survey(Settings((root,)), catalogue, [read]).inventory
        rows = sorted(
            (file.digest, os.fsencode(file.path), file.size, file.mtime_ns)
            for file in catalogue.listed(inventory.listing)
            if file.digest
        )
    recorded = inventory.entanglement
    groups = list(exact.find_groups(rows, inventory, Chooser(Places((root,)))))
    tied = tuple(group for group in groups if recorded.involves(group, inventory.places()))
    planned = reclaimable.as_planned(
        Report((root,), Stats(0, 0, 0), tied, ()), recorded, inventory.places()
    )
    groups = (*planned, *(group for group in groups if group not in tied))
    stats = Stats(0, 0, sum(group.reclaimable_bytes for group in groups))
    return Report((root,), stats, groups, (), entangled=frozenset(g.digest for g in tied))


def used(folder):
    files = (path.stat() for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return sum({file.st_ino: file.st_size for file in files}.values())


names = st.builds(
    "{}/{}.{}".format,
    st.sampled_from(["photos/a", "photos/b", "photos/c", "outside"]),
    st.sampled_from("12"),
    st.sampled_from(["jpg", "CR2", "xmp"]),
)
kinds = st.sampled_from(["file"] * 5 + ["link", "symlink"])


@settings(max_examples=60)
@given(st.dictionaries(names, st.tuples(kinds, st.integers(0, 3)), min_size=8), st.integers(0, 9))
def test_all_totals_agree_and_are_what_a_clean_frees(files, choice):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        top, written = Path(folder).resolve(), []
        (top / "photos").mkdir()
        for name, (kind, seed) in files.items():
            path = top / name
            path.parent.mkdir(exist_ok=True)
            if kind == "file" or not written:
                path.write_bytes(content(seed, [100, 100, 1000, 0][seed]))
                written.append(path)
            else:
                (os.link if kind == "link" else os.symlink)(written[seed % len(written)], path)
        (top / "catalogue").mkdir()
        report = report_of(str(top / "photos"), str(top / "catalogue"))
        with State(top / "state").locked() as state:
            review = Review(report, state)
            plan = preview(state, Request(report, "delete"))
            assert report.stats.reclaimable_bytes == plan.freed == on_page(review)
            if review.groups:
                number = choice % len(review.groups)
                Choices(review).keep_only(number, review.places(number)[-1], ())
                plan = preview(state, Request(report, "delete"))
                assert plan.freed == on_page(review)
        before = used(top)
        for operation in plan.operations:
            os.unlink(operation.path)
        assert before - used(top) == plan.freed
        assert all(path.exists() for path in (top / "photos").rglob("*"))
