"""After any choices, undos and rescans, the figures that are shown are what a clean does."""

import shutil
import tempfile
from functools import cache
from pathlib import Path

import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from axdup.catalogue import report_file as from_json
from axdup.catalogue.state_folder import State
from axdup.cleaning.clean import clean, preview
from axdup.cleaning.clean_options import Request
from axdup.cleaning.moved_copies import kept_copies
from axdup.model.review import Decision
from axdup.review.bulk import Bulk
from axdup.review.review import Review
from tests.support.helpers import Axdup, write
from tests.support.keepers import opened, photo, saved, scaled
from tests.support.unscanned import Routes, copies, report_file, versions

PHOTO = "same-photo"


@cache
def contents():
    big = saved(photo(1), quality=95)
    small = saved(scaled(opened(big), 0.5))
    return {"big.jpg": big, "small.jpg": small, "x.cr2": b"raw", "x.mov": b"clip", "y.mov": b"y"}


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    """A `workdir` for all the examples, so that the two versions are compared once."""
    return tmp_path_factory.mktemp("findings")


class Person:
    """Uses the page's routes. After each step, `picked` has a file that must not go."""

    def __init__(self, folder, layout):
        self.root, self.axdup = folder / "photos", Axdup(folder / "state")
        self.layout, self.picked = dict(zip(contents(), layout, strict=True)), None
        files = {f"{f}/{name}": contents()[name] for name, fs in self.layout.items() for f in fs}
        # As an empty file, this sidecar is in no group.
        sidecars = {f"{f}/y.xmp": b"" for f in self.layout["y.mov"] if f != "c"}
        write(self.root, files | sidecars, settled=False)

    def scan(self):
        names = [[f"{f}/{name}" for f in folders] for name, folders in self.layout.items()]
        groups = [copies(self.root, *same) for same in names if len(same) > 1]
        self.report = report_file(self.root, versions(self.root, names[0][0], names[1][0]), *groups)
        self.page = Routes(self.axdup, self.report)

    def plan(self):
        plan = preview(State(self.axdup.state), Request(str(self.report)))
        return {operation.path for operation in plan.operations}, plan.freed

    def act(self, action, number):
        if action in ("keeper", "toggle", "distinct", "reset"):
            self.by_hand(action, number)
        elif action == "take-back":
            steps = self.page.get("steps")["steps"]
            step = steps[number % len(steps)] if steps else {"id": 0, "in_bulk": True}
            assert self.page.request("POST", action, {"step": step["id"]})[0] in (200, 409)
            self.picked = self.picked if step["in_bulk"] else None
        elif action == "redo":
            step = self.page.get("steps")["redo"]
            self.page.post(action, 200 if step else 409)
            self.picked = None if step and not step["in_bulk"] else self.picked
        elif action == "rescan":  # which suggests other keepers
            self.layout = {name: folders[::-1] for name, folders in self.layout.items()}
            self.scan()
        else:
            self.in_bulk(action.removeprefix("all "), number)

    def by_hand(self, choice, number):
        cards = [*self.page.files(PHOTO).values(), *self.page.files("exact").values()]
        group, file = cards[number % len(cards)]
        seen = [one["id"] for one in group["files"]]
        status, *_ = self.page.request(
            "POST", f"{choice}/{group['key']}/{file['id']}", {"seen": seen}
        )
        assert status in (200, 409)
        keeps = choice == "keeper" or (choice == "distinct" and group["kind"] == PHOTO)
        self.picked = f"{file['folder']}/{file['name']}" if keeps and status == 200 else None

    def in_bulk(self, action, number):
        folders = self.layout["big.jpg"] + self.layout["small.jpg"]
        folder = self.root / folders[number % len(folders)] if action == "prefer" else ""
        filters = [{}, {"kind": "exact"}, {"kind": PHOTO}, {"path": "cr2"}][number // 3]
        before, freed_before = self.plan()
        shown = self.page.in_bulk(action, folder, **filters)
        after, freed = self.plan()
        assert shown["after"]["bytes"] - shown["before"]["bytes"] == freed - freed_before
        assert shown["after"]["files"] - shown["before"]["files"] == len(after) - len(before)
        assert shown["after"]["only"] == len(after - before)
        assert shown["before"]["only"] == len(before - after)
        assert bool(shown["changed"]) == (before != after)


FOLDERS = st.lists(st.sampled_from("abc"), min_size=1, unique=True)
BY_HAND = ["keeper", "keeper", "toggle", "distinct", "reset"]
IN_BULK = ["all prefer", "all prefer", "all prefer", "all accept", "all distinct", "all reset"]
ACTIONS = st.sampled_from([*IN_BULK, *BY_HAND, "take-back", "take-back", "redo", "rescan"])


@settings(max_examples=20, phases=[Phase.explicit, Phase.generate])  # to shrink takes a minute
@given(
    st.tuples(*[FOLDERS] * 5),
    st.lists(st.tuples(ACTIONS, st.integers(0, 11)), min_size=5, max_size=9),
)
@example(["ab"] * 5, [("all prefer", 1), ("keeper", 0), ("take-back", 1), ("all accept", 0)])
@example(["ab"] * 5, [("distinct", 1), ("rescan", 0), ("all prefer", 0)])
@example(["a", "bc", "ab", "ab", "abc"], [("all accept", 0), ("all prefer", 5), ("all prefer", 9)])
@example(["a", "ab", "a", "a", "a"], [("keeper", 0), ("all prefer", 2)])
def test_the_figures_shown_are_what_a_clean_then_does(findings, layout, events):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        person = Person(Path(folder).resolve(), layout)
        with State(person.axdup.state).locked() as state:
            shutil.rmtree(state.workdir, ignore_errors=True)
            state.workdir.symlink_to(findings)
        person.scan()
        for action, number in events:
            person.act(action, number)
            going, freed = person.plan()
            assert person.picked not in going
            assert sum(kind["ready"] for kind in person.page.get("overview")["kinds"]) == freed
        sizes = {path: path.stat().st_size for path in person.root.glob("?/*")}
        clean(State(person.axdup.state), Request(str(person.report)), approve=lambda plan: plan)
        gone = [path for path in sizes if not path.exists()]
        assert (set(map(str, gone)), sum(map(sizes.get, gone))) == (going, freed)


@pytest.mark.parametrize(
    ("now", "kept", "is_sure"),
    [
        ("/p/a/1 /p/b/1 /p/c/1", "/p/b/1", True),
        ("/p/a/1 /p/new/1", "/p/new/1", True),
        ("/q/a/1 /q/b/1", "/q/b/1", True),
        ("/mnt/p/a/1 /mnt/p/b/1", "/mnt/p/b/1", True),
        ("/q/a/1 /q/b/1 /q/c/1", "/q/b/1 /q/c/1", False),
        ("/p/x/1 /p/y/1", "/p/x/1 /p/y/1", False),
        ("/q/a/1 /q/c/1", "/q/a/1 /q/c/1", False),
        ("/p/a/1", "", True),
    ],
)
def test_a_choice_follows_a_renamed_folder_or_keeps_all_that_may_be_its_file(now, kept, is_sure):
    assert kept_copies(Decision(["/p/b/1"], ["/p/a/1"]), now.split()) == (kept.split(), is_sure)


@pytest.mark.parametrize(("suggested", "staying"), [("a", "b"), ("x", "xy")])
def test_the_copy_picked_as_a_version_is_followed_when_it_moves(axdup, root, suggested, staying):
    def page_for(top, one, other):
        same = copies(top, f"{one}/1.mov", f"{other}/1.mov")
        return Routes(axdup, report_file(top, versions(top, f"{one}/1.mov", "2.mov"), same))

    write(root, {"a/1.mov": 1, "b/1.mov": 1, "2.mov": 2}, settled=False)
    page_for(root, "b", "a").choose("keeper", "b/1.mov", PHOTO)
    top, other = root.rename(root.with_name("renamed")), staying[-1]
    (top / "a").rename(top / suggested)
    (top / "b").rename(top / other)
    fates = page_for(top, suggested, other).fates("exact")
    assert "".join(sorted(name[0] for name in fates if fates[name] != "remove")) == staying


def test_the_kept_side_of_a_pair_loses_no_version_to_its_copy_in_a_third_folder(root, tmp_path):
    write(root, {"third/1.mov": 1, "photos/1.mov": 1, "backup/1.mov": 2}, settled=False)
    groups = (
        versions(root, "third/1.mov", "backup/1.mov"),
        copies(root, "third/1.mov", "photos/1.mov"),
    )
    with State(tmp_path / "state").locked() as state:
        review = Review(from_json.load(report_file(root, *groups)), state)
        bulk = Bulk(review, "prefer", f"{root}/photos", over=f"{root}/backup")
        bulk.apply(bulk.propose([0]))
    assert (review.path(0, 0), review.outcomes[1].going) == (f"{root}/photos/1.mov", {0})


def test_a_preview_in_parts_ends_with_the_figures_of_a_whole_one(axdup, root, monkeypatch):
    write(root, {f"{f}/{n}.mov": n for f in "ab" for n in range(3)}, settled=False)
    report = report_file(root, *(copies(root, f"a/{n}.mov", f"b/{n}.mov") for n in range(3)))
    asked = {"action": "prefer", "filters": {}, "folder": str(root / "b"), "override": False}
    whole, page = Routes(axdup, report).post("bulk/preview", **asked), Routes(axdup, report)
    monkeypatch.setattr("axdup.web.bulk_routes._PATIENCE", 0)
    monkeypatch.setattr("axdup.review.savings._LOOKED_AT_ONCE", 1)
    *parts, last = (page.post("bulk/preview", **asked, inParts=True) for _ in range(3))
    assert [part["unplanned"] for part in parts] == [2, 1]
    assert last == whole and whole["changed"] == 3
