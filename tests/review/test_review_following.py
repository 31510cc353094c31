"""How a clean follows the choices: what it carries, what lapses, and what it warns of."""

import pytest

from axdup.model.keeper import OWN_COMPANIONS
from tests.support.helpers import content, write
from tests.support.keepers import opened, photo, saved, scaled, xmp
from tests.support.unscanned import Routes, all_copies, copies, report_file, versions, with_file

PHOTO = "same-photo"


def going(review):
    return ["/".join(step["path"].split("/")[-2:]) for step in review.get("plan")["steps"]]


def reasons(review, kind):
    return {name: file["reason"] for name, (_, file) in review.files(kind).items()}


def test_the_choice_to_carry_is_stored_and_the_cards_and_the_command_follow_it(axdup, root):
    small = saved(scaled(opened(saved(photo(1))), 0.5), xmp=xmp(rating=5))
    write(root, {"a/big.jpg": saved(photo(1)), "b/small.jpg": small})
    write(root, {"a/2.cr2": 2, "b/2.cr2": 2, "b/2.cr2.pp3": b"edits"})
    report = report_file(
        root,
        with_file(versions(root, "a/big.jpg", "b/small.jpg"), 1, holds=("rating",)),
        with_file(copies(root, "a/2.cr2", "b/2.cr2"), 1, keep=True, reason=OWN_COMPANIONS),
    )
    review = Routes(axdup, report)
    review.choose("keeper", "a/big.jpg", PHOTO)
    review.in_bulk("accept")
    [warning] = review.get("plan")["warnings"]
    assert "small.jpg goes" in warning and warning.endswith("That loses: rating.")
    assert warning in axdup("clean", "--report", report)

    def shown():
        ready = sum(kind["ready"] for kind in review.get("overview")["kinds"])
        return review.fates()["b/2.cr2"], ready, review.get("steps")["carry"]

    without, carried = ("keep", len(small), False), ("remove", len(small) + 10_000, True)
    assert shown() == without
    review.post("carry", carry=True)
    assert shown() == carried
    review.post("take-back")
    assert shown() == without
    review.post("redo")
    review = Routes(axdup, report)
    assert shown() == carried
    cleaned = axdup.json("clean", "--report", report, "--apply")
    assert (cleaned["reclaimable_bytes"], cleaned["warnings"]) == (carried[1], [])
    assert b"Rating" in (root / "a/big.jpg.xmp").read_bytes()
    assert (root / "a/2.cr2.pp3").exists() and not list((root / "b").iterdir())


def test_what_a_removed_version_holds_is_told_beside_the_keeper_that_was_chosen(axdup, root):
    best = saved(photo(1), xmp=xmp(label="Red"))
    rated = saved(photo(1), xmp=xmp(label="Red", rating=3))
    write(root, {"a/best.jpg": best, "a/bare.jpg": saved(photo(1)), "a/rated.jpg": rated})
    group = versions(root, "a/best.jpg", "a/bare.jpg", "a/rated.jpg")
    review = Routes(axdup, report_file(root, group))
    review.choose("keeper", "a/bare.jpg", PHOTO)
    held = [warning.rpartition(": ")[2] for warning in review.get("plan")["warnings"]]
    assert held == ["label.", "rating; label."]


def test_keep_outranks_an_accepted_suggestion_and_a_choice_that_overrules_it_is_told(axdup, root):
    write(root, {f"{folder}/{n}.jpg": n for folder in ("a", "originals") for n in (1, 2)})
    review = Routes(axdup, report_file(root, *all_copies(root)))
    review.choose("keeper", "a/2.jpg")
    review.in_bulk("accept")
    ruled = (copies(root, f"originals/{n}.jpg", f"a/{n}.jpg") for n in (1, 2))
    report = report_file(root, *(with_file(g, 0, reason="matches originals") for g in ruled))
    review = Routes(axdup, report)
    assert sorted(going(review)) == ["a/1.jpg", "originals/2.jpg"]
    assert reasons(review, "exact")["originals/1.jpg"] == "matches originals"
    [warning] = review.get("plan")["warnings"]
    assert f"overrules --keep for 1 file, such as {root}/originals/2.jpg" in warning
    assert review.in_bulk("accept")["groups"] == 1
    axdup("clean", "--report", report, "--apply")
    assert warning in axdup.err


@pytest.mark.parametrize("other_keeper", [True, False])
def test_accepted_versions_lapse_when_the_scan_keeps_one_of_them(axdup, root, other_keeper):
    write(
        root,
        {"a/big.jpg": saved(photo(1)), "b/small.jpg": saved(scaled(opened(saved(photo(1))), 0.5))},
    )
    group = versions(root, "a/big.jpg", "b/small.jpg")
    assert Routes(axdup, report_file(root, group)).in_bulk("accept")["after"]["files"] == 1
    if other_keeper:
        group = versions(root, "b/small.jpg", "a/big.jpg")
    else:
        group = with_file(group, 1, keep=True, reason="in a reference folder")
    review = Routes(axdup, report_file(root, group))
    assert (going(review), review.get("overview")["decided"]) == ([], 0)


def test_a_preview_in_bulk_is_the_plan_and_says_what_it_reverses(axdup, root):
    write(root, {f"{folder}/{n}.jpg": n for folder in "abc" for n in (1, 2)} | {"a/1.xmp": b"x"})
    review = Routes(axdup, report_file(root, *all_copies(root)))
    shown = review.in_bulk("prefer", root / "b")
    assert (shown["before"]["files"], shown["after"]["files"], shown["reversed"]) == (4, 3, 0)
    sample = {file["path"]: file["fate"] for files in shown["sample"] for file in files}
    assert sample["photos/a/1.jpg"] == "stays"
    assert {path for path in sample if sample[path] == "remove"} == {
        f"photos/{name}" for name in going(review)
    }
    shown = review.in_bulk("prefer", root / "c")
    assert (shown["after"]["files"], shown["spared"]) == (len(going(review)), 1)
    assert shown["reversed"] == 2 and shown["now_going"]["first"].startswith(f"{root}/b/")


def test_your_choice_is_on_no_file_that_only_stays(axdup, root):
    write(root, {"a/big.jpg": 1, "b/mid.jpg": 2, "c/small.jpg": 3})
    write(root, {f"{folder}/1.{end}": content(end) for folder in "ab" for end in ("jpg", "cr2")})
    group = versions(root, "a/big.jpg", "b/mid.jpg", "c/small.jpg")
    review = Routes(
        axdup, report_file(root, with_file(group, 1, holds=("place",)), *all_copies(root))
    )

    def chosen(kind):
        return [name for name, why in reasons(review, kind).items() if why == "your choice"]

    review.choose("keeper", "b/1.jpg")
    assert (chosen("exact"), review.fates()["b/1.cr2"]) == (["b/1.jpg"], "keeper")
    review.choose("toggle", "c/small.jpg", PHOTO)
    assert (chosen(PHOTO), review.fates(PHOTO)["b/mid.jpg"]) == ([], "keep")
    review.choose("reset", "c/small.jpg", PHOTO)
    review.in_bulk("prefer", root / "c")
    assert chosen(PHOTO) == ["c/small.jpg"]
    review.choose("toggle", "b/mid.jpg", PHOTO)
    assert chosen(PHOTO) == ["c/small.jpg"]


def test_a_version_that_stays_for_a_choice_among_its_copies_names_that_choice(axdup, root):
    write(root, {"a/big.jpg": 1, "b/small.jpg": 2, "c/small.jpg": 2})
    group = versions(root, "a/big.jpg", "b/small.jpg")
    review = Routes(axdup, report_file(root, group, *all_copies(root)))
    review.choose("keeper", "a/big.jpg", PHOTO)
    review.choose("distinct", "b/small.jpg")
    assert reasons(review, PHOTO)["b/small.jpg"] == (
        f"It is kept with its exact duplicate {root}/c/small.jpg: you marked them as not duplicates"
    )
