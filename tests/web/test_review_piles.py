"""Filters, orders, piles and pairs of folders."""

import os
import re
from dataclasses import replace

import pytest
from blake3 import blake3
from playwright.sync_api import expect

from axdup.catalogue.state_folder import State
from axdup.display import quote
from axdup.model.errors import AxdupError
from axdup.model.report import Group, Member, Report, Stats
from axdup.review.bulk import Bulk
from axdup.review.choices import Choices
from axdup.review.path_search import PathSearch
from axdup.review.piles import pile_of, piles
from axdup.review.review import Review
from axdup.review.selection import Filters, selected
from axdup.review.totals import Totals
from axdup.scanning import report_text
from tests.support.helpers import Axdup
from tests.support.reviewing import jpeg
from tests.support.unscanned import report_file
from tests.web.browsing import opened

SCREENSHOT = "Screenshot at 9.41\u202fAM.png"
NAMES = [SCREENSHOT, "写真\u3000一.jpg", "👩\u200d🔬.jpg", "cafe\u0301.jpg"]
OVERRIDDEN = "\u202egpj.exe"
ODD = os.fsdecode(b"old\xff")


def member(path, data, **fields):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return Member(str(path), len(data), **fields)


def copies(root, data, *names):
    files = tuple(member(root / name, data, keep=name == names[0]) for name in names)
    return Group("exact", blake3(data).hexdigest(), len(data) * (len(names) - 1), files)


def versions(root, name, kind="same-photo", score=0.9, **fields):
    big, small = name.encode() * 20, name.encode() * 10
    fields = {"keep": False, "digest": blake3(small).hexdigest(), "score": score, **fields}
    best = {"digest": blake3(big).hexdigest(), "kind": kind, "score": 1.0}
    files = (
        member(root / "camera" / name, big, keep=True, **best),
        member(root / "sent" / name, small, kind=kind, **fields),
    )
    return Group(kind, files[0].digest, len(small), files)


def report_of(root, groups):
    return Report((str(root),), Stats(0, 0, 0), tuple(groups), (), entangled=())


def album(root):
    groups = [
        copies(root, jpeg(n), f"{month}/{name}", f"backup/{month}/{name}")
        for n, (month, name) in enumerate(zip(["2019/May", "2020/June"] * 2, NAMES, strict=True))
    ]
    return [
        *groups,
        copies(root, b"1" * 900, "notes/one.txt", f"{ODD}/one.txt"),
        copies(root, b"2" * 800, f"notes/{OVERRIDDEN}", f"{ODD}/two.txt"),
        copies(root, b"3" * 700, "top.txt", "top [1].txt", "notes/top [2].txt"),
        copies(root, b"lesser.jpg" * 10, "sent/lesser.jpg", "phone/forwarded.jpg"),
        versions(root, "lesser.jpg", score=0.95),
        versions(root, "rated.jpg", holds=("rating",)),
        versions(root, "edit.jpg", "similar", score=0.7),
    ]


@pytest.fixture
def review(root, tmp_path):
    (tmp_path / "state").mkdir()
    return Review(report_of(root, album(root)), State(tmp_path / "state"))


def counted(review):
    totals = Totals(review)
    totals.sums()
    return review, totals


def total_bytes(review):
    """What a clean would free, and what waits for a choice."""
    numbers = range(len(review.groups))
    frees = map(review.frees_of, numbers, review.savings.planned(numbers))
    waiting = (review.groups[n].files[place] for n in numbers for place in review.waiting(n))
    return sum(sum(sizes.values()) for sizes in frees) + sum(file.size for file in waiting)


def found(review, **filters):
    """The name of each group's suggested keeper."""
    groups = (review.groups[number] for number in selected(review, Filters(**filters)))
    return [os.path.basename(group.files[0].path) for group in groups]


@pytest.mark.parametrize(
    ("typed", "path", "finds"),
    [
        ("screenshot at 9.41 am", SCREENSHOT, True),
        ('"9.41 AM"', SCREENSHOT, True),
        ('"AM 9.41"', SCREENSHOT, False),
        ("png 9.41", SCREENSHOT, True),
        ("png 9.42", SCREENSHOT, False),
        ("Screenshot at *.png", SCREENSHOT, True),
        ("👩🔬", "👩\u200d🔬.jpg", True),
        ("CAF\u00c9", "cafe\u0301.jpg", True),
        ("cafe\u0301", "caf\u00e9.jpg", True),
        ("cafe malmo", "Malm\u00f8/Caf\u00e9.jpg", True),
        ("\u304b", "\u304c.jpg", False),
        ("/p/Backup 2", "Backup/2019.jpg", False),
        ("/p/Backup 2/a b", "Backup 2/a b.jpg", True),
        ("*.jpg", "a.JPG", True),
        ("*.jpg", "a.jpg.xmp", False),
        ("img_?.jpg", "my_img_1.jpg", False),
        ("20[01]? *.jpg", "2019/May/a.jpg", True),
        ("/p/*/may/", "2019/May/a.jpg", True),
        ("top [1]", "top [1].txt", True),
        ("[z-a] ([", "a.jpg", False),
        ("*a" * 40 + "b", "a" * 250, False),
        ("$'new\\nline'", "new\nline", True),
        ("$'/p/old\\xff'", f"{ODD}/a", True),
    ],
)
def test_what_is_typed_finds_a_path(typed, path, finds):
    assert PathSearch(typed).finds(f"/p/{path}") == finds


def test_a_filter_or_order_that_makes_no_sense_is_refused_or_selects_nothing(review):
    for name in "kind", "status", "folder", "under", "pile", "pair", "step":
        assert found(review, **{name: "nonsense"}) == []
    for filters in {"order": "nonsense"}, {"path": "a" * 10_000}:
        with pytest.raises(AxdupError):
            found(review, **filters)


def test_the_words_must_be_in_one_path_and_a_folder_is_not_its_subfolders(review, root):
    assert found(review, path="backup may png") == [SCREENSHOT]
    assert found(review, path="camera sent") == []
    assert found(review, folder=str(root)) == ["top.txt"]
    assert found(review, folder=quote(f"{root}/{ODD}")) == ["one.txt", OVERRIDDEN]


def test_a_version_is_found_by_the_copy_that_is_shown_for_it(review):
    (number,) = selected(review, Filters(path="forwarded"))
    Choices(review).keep_only(number, 1, [0, 1])
    assert found(review, path="phone/forwarded", kind="same-photo") == ["lesser.jpg"]


def test_groups_are_found_by_their_state(review):
    choices = Choices(review)
    choices.mark_distinct(*selected(review, Filters(path="edit")))
    choices.keep_only(*selected(review, Filters(path="top.txt")), 1, [0, 1, 2])
    assert found(review, status="distinct") == ["edit.jpg"]
    assert found(review, status="decided") == ["top.txt", "edit.jpg"]
    assert found(review, status="by-hand") == ["top.txt", "edit.jpg"]
    bulk = Bulk(review, "accept")
    step = bulk.apply(bulk.propose(selected(review, Filters(pile="lesser"))))
    assert found(review, status="in-bulk") == found(review, step=f"{step.id}") == ["lesser.jpg"]
    assert len(found(review, status="open")) == len(review.groups) - 3


def test_the_terminal_shows_names_as_they_read(review):
    text = "".join(map(report_text.render_group, review.groups))
    assert all(f"/{name}\n" in text for name in NAMES)
    assert OVERRIDDEN not in text


def test_orders(review):
    assert found(review, order="count")[0] == "top.txt"
    assert found(review, order="score")[-3:] == ["lesser.jpg", "rated.jpg", "edit.jpg"]
    by_path = ["top.txt", SCREENSHOT, NAMES[2], NAMES[3], NAMES[1], "edit.jpg"]
    assert found(review, order="path")[:6] == by_path


def test_a_group_lies_in_the_pile_of_its_hardest_version(root):
    lesser, trimmed = versions(root, "a.mp4", "same-video"), versions(root, "b.mp4", "part-of")
    assert pile_of(lesser) == "lesser"
    assert pile_of(replace(lesser, files=(*lesser.files, trimmed.files[1]))) == "lookalikes"
    for fields in {"holds": ("place",)}, {"keep": True}, {"damaged": "cut short"}:
        assert pile_of(versions(root, "a.jpg", **fields)) == "holding"
    assert pile_of(versions(root, "a.NEF")) == "holding"


def test_the_piles_share_out_the_groups_and_the_bytes(review):
    Choices(review).mark_distinct(*selected(review, Filters(path="edit")))
    found_piles = piles(*counted(review))
    assert [(pile.name, pile.groups, pile.open) for pile in found_piles] == [
        ("exact", 8, 8),
        ("lesser", 1, 1),
        ("holding", 1, 1),
        ("lookalikes", 1, 0),
    ]
    assert [pile.size for pile in found_piles[1:]] == [100, 90, 0]
    assert sum(pile.size for pile in found_piles) == total_bytes(review)


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    """Two tests share it, and the first leaves no filter and no choice behind."""
    root = tmp_path_factory.mktemp("piles") / "photos"
    groups = [
        *album(root),
        *(copies(root, name.encode(), f"x/{name}", f"y/{name}") for name in "ab"),
    ]
    with opened(Axdup(root.parent / "state"), "--report", report_file(root, *groups)) as page:
        yield page


def test_names_are_shown_as_they_read_and_filters_find_just_what_they_name(page):
    names = page.locator(".card .name")
    for typed, name in zip(["9.41 am", "写真 一", "👩🔬", "caf\u00e9"], NAMES, strict=True):
        page.fill("#path", typed)
        expect(names).to_have_text([name, name])
        assert names.all_text_contents() == [name, name]
    page.fill("#path", "notes *.exe")
    expect(names).to_have_text([r"$'\xe2\x80\xaegpj.exe'", "two.txt"])
    page.locator(".bar", has_text=re.compile(r"photos\D*700 B")).click()
    expect(names).to_have_text(["top.txt", "top [1].txt", "top [2].txt"])
    page.locator(".chip").click()
    page.fill("#path", "forwarded")
    page.locator(".card", has_text="forwarded.jpg").get_by_text("Keep only this").click()
    expect(page.locator(".tag.done")).to_have_count(1)
    page.fill("#path", "phone/forwarded.jpg")
    expect(page.locator("#count")).to_have_text("2 groups")
    page.fill("#path", "")
    page.get_by_text("Undo choice").click()
    expect(page.locator("#count")).to_have_text("13 groups")
    expect(page.locator(".tag.done")).to_have_count(0)


def test_piles_and_pairs_filter_the_list_and_one_choice_settles_them(page):
    piles, pairs = page.locator(".pile"), page.locator(".pair")
    expect(piles).to_have_count(4)
    expect(piles.get_by_text("Accept…")).to_have_count(2)
    expect(pairs).to_have_count(3)
    expect(pairs.first.locator("img")).to_have_count(3)
    expect(pairs.first.locator("bdi")).to_have_text(["photos", "photos/backup"])
    assert page.locator(".group").first.bounding_box()["y"] < 640
    page.get_by_text("More pairs").click()
    expect(pairs).to_have_count(4)
    expect(pairs.filter(has_text="old").locator("bdi")).to_have_text(["notes", r"$'old\xff'"])

    piles.get_by_text("Versions that have more").click()
    expect(page.locator(".card .name")).to_have_text(["rated.jpg", "rated.jpg"])

    # In the first pair one side lies within the other. The second has a name that is not UTF-8.
    for pair, count, side, fates in (
        (pairs.first, 4, 0, ["Keeper", "Remove"]),
        (pairs.filter(has_text="old\\xff"), 2, 1, ["Remove", "Keeper"]),
    ):
        pair.locator(".pick").click()
        expect(page.locator("#count")).to_have_text(f"{count} groups")
        pair.get_by_text("Keep these").nth(side).click()
        page.locator("dialog[open] button.primary").click()
        expect(pair).to_contain_text("all reviewed")
        expect(page.locator(".verdict b")).to_have_text(fates * count)

    # The filter still lists only that pair.
    piles.filter(has_text="Lesser versions").get_by_text("Accept…").click()
    expect(page.locator("#dialog")).to_contain_text("No group will change, of those that your")
    page.keyboard.press("Escape")
    page.locator(".chip").click()
    piles.filter(has_text="Lesser versions").get_by_text("Accept…").click()
    page.locator("dialog[open] button.primary").click()
    expect(piles.filter(has_text="Lesser versions")).to_contain_text("all reviewed")
    expect(piles.filter(has_text="Exact duplicates")).to_contain_text("4 open")
