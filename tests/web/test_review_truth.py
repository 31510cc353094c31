"""The cards, the headline, the plan and the result of a clean all say the same."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st
from playwright.sync_api import expect

from axdup.catalogue import report_file as from_json
from axdup.catalogue.state_folder import State
from axdup.cleaning.clean import preview
from axdup.cleaning.clean_options import Request
from axdup.model.errors import AxdupError
from axdup.review import savings
from axdup.review.bulk import Bulk
from axdup.review.choices import Choices
from axdup.review.review import Review
from axdup.review.totals import Totals
from axdup.web.group_routes import group_views
from axdup.web.overview_routes import overview_of
from tests.support import keepers
from tests.support.helpers import content, snapshot, write
from tests.support.keepers import photo, saved, scaled
from tests.support.long_report import write_report
from tests.support.unscanned import copies, report_file, versions
from tests.web.browsing import opened


def rewrite(path):
    """As an editor does that keeps the size."""
    path.write_bytes(path.read_bytes()[::-1])
    later = path.stat().st_mtime_ns + 10**9
    os.utime(path, ns=(later, later))


def files_of(review):
    views = group_views(review, dict.fromkeys(range(len(review.groups)), 99))
    return {f"{file['folder']}/{file['name']}": file for view in views for file in view["files"]}


def test_cards_headline_plan_and_result_agree_and_say_why(axdup, root):
    names = ["plain", "sidecar", "gone", "orphan", "edited", "grown"]
    write(root, {f"{side}/{name}.cr2": content(name, 1024) for side in "ab" for name in names})
    write(root, {"b/sidecar.xmp": b"edits", "a/big.cr2": 1, "small.cr2": content(2, 2048)})
    groups = [copies(root, f"a/{name}.cr2", f"b/{name}.cr2") for name in names]
    report = report_file(root, versions(root, "a/big.cr2", "small.cr2"), *groups)
    with opened(axdup, "--report", report, viewport={"width": 1200, "height": 1200}) as page:
        headline = page.locator(".headline")
        expect(headline.locator("strong")).to_have_text("5.0 KiB")
        page.get_by_role("button", name="Keep only this").first.click()
        expect(page.locator("#overview")).to_contain_text("2.0 KiB of it with no exact copy")

        (root / "b/gone.cr2").unlink()
        (root / "a/orphan.cr2").unlink()
        rewrite(root / "b/edited.cr2")
        (root / "a/grown.cr2").write_bytes(content("grown", 1025))
        page.goto(f"{page.url}?order=path")  # no reload, just as in a new tab
        expect(headline.locator("strong")).to_have_text("3.0 KiB")
        for name, saving, verdict in (
            ("plain", "1.0 KiB to free", "Remove"),
            ("sidecar", "all stay", "leaves it. Its sidecar sidecar.xmp has no equal"),
            ("gone", "all stay", "No longer there"),
            ("orphan", "all stay", "orphan.cr2: No such file"),
            ("edited", "all stay", "leaves it. It no longer equals its keeper"),
            ("grown", "all stay", "leaves it. It no longer equals its keeper"),
        ):
            group = page.locator(".group", has_text=f"{name}.cr2")
            expect(group.locator(".saving")).to_have_text(saving)
            expect(group.locator(".verdict").last).to_contain_text(verdict)
        expect(page.locator(".verdict.remove")).to_have_count(2)

        page.get_by_title(f"Directly in {root.name}", exact=True).click()
        expect(page.locator(".name")).to_have_text(["big.cr2", "small.cr2"])
        page.locator("#clean").click()
        expect(page.locator("#dialog")).to_contain_text("2 files to quarantine, freeing 3.0 KiB")
        before = set(snapshot(root))
        said = axdup("clean", "--report", report, "--apply", expect=3)
        page.goto(page.url.partition("?")[0])
        expect(headline.locator("strong")).to_have_text("Nothing more to free")
        expect(page.locator("#undo")).to_be_visible()
    assert "freeing 3.0 KiB" in said and "`axdup purge --last-copies` frees the space" in said
    assert before - set(snapshot(root)) == {"b/plain.cr2", "small.cr2"}


def test_your_choice_is_only_on_what_was_chosen_and_can_always_be_reset(root, tmp_path):
    write(root, {"a/1.cr2": 1, "b/1.cr2": 1, "big.cr2": 2, "small.cr2": 3, "new.cr2": 4})
    state = State(tmp_path / "state")
    with state.locked():
        groups = copies(root, "a/1.cr2", "b/1.cr2"), versions(root, "big.cr2", "small.cr2")
        person = Choices(Review(from_json.load(report_file(root, *groups)), state))
        person.keep_only(0, 1, ())
        person.mark_distinct(1)
        (root / "b").rename(root / "c")
        groups = (
            copies(root, "a/1.cr2", "c/1.cr2"),
            versions(root, "big.cr2", "small.cr2", "new.cr2"),
        )
        review = Review(from_json.load(report_file(root, *groups)), state)
    files = files_of(review)
    assert "moved" in files[f"{root}/c/1.cr2"]["reason"]
    assert [files[f"{root}/{name}.cr2"]["fate"] for name in ("small", "new")] == [
        "keep",
        "undecided",
    ]
    [joined] = group_views(review, {1: 9})
    assert (joined["status"], joined["distinct"], joined["has_decision"]) == ("open", True, True)


def test_a_version_left_to_the_rule_is_labelled_as_the_judge_finds_it(root, tmp_path):
    small = [saved(scaled(keepers.opened(saved(photo(seed), quality=95)), 0.5)) for seed in (1, 2)]
    write(
        root, {"big.jpg": saved(photo(1), quality=95), "small.jpg": small[0], "not.jpg": small[1]}
    )
    report = from_json.load(report_file(root, versions(root, "big.jpg", "small.jpg", "not.jpg")))
    with State(tmp_path / "state").locked() as state:
        review = Review(report, state)
        bulk = Bulk(review, "accept")
        bulk.apply(bulk.propose([0]))
        files, plan = files_of(review), preview(state, Request(report))
    assert files[f"{root}/small.jpg"]["fate"] == "remove"
    [left] = plan.staying
    assert (files[left.path]["fate"], files[left.path]["reason"]) == ("stays", left.reason)
    assert overview_of(review, Totals(review))["kinds"][0]["ready"] == plan.freed == len(small[0])


def test_only_what_is_shown_or_touched_is_planned(root, tmp_path, monkeypatch):
    write(
        root, {f"{f}/{n // 100}/{n}.jpg": b"%d" % n for f in ("2024", "backup") for n in range(450)}
    )
    write_report(tmp_path / "report.json", root, 450)
    planned, make_plan = [], savings.follow_choices

    def noting(state, report, *arguments, **options):
        planned.append(len(report.groups))
        return make_plan(state, report, *arguments, **options)

    monkeypatch.setattr(savings, "follow_choices", noting)
    monkeypatch.setattr(savings, "_LOOKED_AT_ONCE", 200)
    with State(tmp_path / "state").locked() as state:
        review = Review(from_json.load(tmp_path / "report.json"), state)
        group_views(review, {449: 9})
        assert planned == [1]
        totals = Totals(review)
        assert [totals.sums(0).uncounted for _ in range(3)] == [250, 50, 0]
        before = totals.sums().sizes.total()
        Choices(review).mark_distinct(100)
        planned.clear()
        assert (totals.sums().sizes.total(), planned) == (before - 3, [])
        (root / "backup/2/200.xmp").touch()
        Choices(review).keep_only(200, 0, [0, 1])
        assert (totals.sums().sizes.total(), planned) == (before - 6, [1])


NAMES = [f"{folder}/{name}" for folder in "abc" for name in ("1.jpg", "1.cr2", "1.xmp", "2.jpg")]


@settings(max_examples=40)
@given(
    st.dictionaries(st.sampled_from(NAMES), st.integers(0, 3), min_size=7),
    st.lists(
        st.tuples(st.sampled_from("kkxxndec"), st.integers(0, 9), st.integers(0, 9)), max_size=6
    ),
)
def test_after_any_choices_and_edits_the_page_is_the_whole_plan(seeds, events):
    with (
        tempfile.TemporaryDirectory(dir="/dev/shm") as folder,
        State(f"{folder}/state").locked() as state,
    ):
        root = Path(folder).resolve() / "photos"
        write(root, {name: content(seed, 10 + seed) for name, seed in seeds.items()}, settled=False)
        alike = [[name for name in seeds if seeds[name] == seed] for seed in set(seeds.values())]
        groups = [copies(root, *names) for names in alike if len(names) > 1]
        report = from_json.load(report_file(root, *groups, versions(root, *(n[0] for n in alike))))
        review = Review(report, state)
        totals, person = Totals(review), Choices(review)
        for event, number, place in events:
            totals.sums()
            number %= len(review.groups)
            seen = review.places(number)
            place %= len(seen)
            path = Path(review.groups[number].files[place].path)
            with suppress(AxdupError, FileNotFoundError):
                if event in "kx":
                    (person.keep_only if event == "k" else person.toggle)(number, place, seen)
                elif event == "c":
                    person.set_carrying(not review.decisions.carries)
                elif event == "n":
                    person.mark_distinct(number)
                else:
                    (Path.unlink if event == "d" else rewrite)(path)
                    review.refresh()
        plan = preview(state, Request(report))
        assert sum(n for share, n in totals.sums().sizes.items() if share.ready) == plan.freed
        views = [group_views(review, {number: 99})[0] for number in range(len(review.groups))]
    files = [file for view in views for file in view["files"]]
    removed = {f"{file['folder']}/{file['name']}" for file in files if file["fate"] == "remove"}
    assert removed == {item.path for item in plan.operations if not item.carries}
    assert all(file["reason"] or file["trouble"] for file in files if file["fate"] == "stays")
