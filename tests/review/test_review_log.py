"""The log of choices, and choices in bulk, without a browser."""

import os
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from axdup.catalogue.state_folder import State
from axdup.cleaning.clean import preview
from axdup.cleaning.clean_options import Request
from axdup.model.errors import AxdupError
from axdup.model.report import Group, Member, Report, Stats
from axdup.review.bulk import Bulk
from axdup.review.choices import Choices
from axdup.review.review import Review
from tests.support.helpers import write

GROUPS = 3


def copies_report(root):
    write(root, {f"{f}/{n}.mov": b"x" for f in "ab" for n in range(GROUPS)}, settled=False)
    groups = (
        Group("exact", f"d{n}", 1, tuple(Member(f"{root}/{f}/{n}.mov", 1, f == "a") for f in "ab"))
        for n in range(GROUPS)
    )
    return Report((str(root),), Stats(0, 0, 0), tuple(groups), ())


class NaiveLog:
    """What holds is what the standing steps give, when they are replayed from the start."""

    def __init__(self):
        self.standing, self.undone, self.in_bulk = {}, [], set()

    def state(self):
        state = dict.fromkeys(range(GROUPS))
        for step in sorted(self.standing):
            state |= self.standing[step]
        return state

    def add(self, step, wanted):
        changes = {n: choice for n, choice in wanted.items() if choice != self.state()[n]}
        assert (step.groups if step else 0) == len(changes)
        if changes:
            self.standing[step.id], self.undone = changes, []
            if step.in_bulk:
                self.in_bulk.add(step.id)

    def can_take_back(self, step):
        later = {n for other, changes in self.standing.items() if other > step for n in changes}
        if step not in self.standing:
            return False
        return step in self.in_bulk or later.isdisjoint(self.standing[step])


def shown(review, number):
    if not (decision := review.decisions.get(review.groups[number])):
        assert review.outcomes[number].status == "open"
        return None
    outcome = review.outcomes[number]
    return "distinct" if outcome.status == "distinct" else "ab"[outcome.keeper], decision.in_bulk


ACTIONS = [
    "a",
    "b",
    "distinct",
    "reset",
    "bulk",
    "override",
    "undo",
    "undo",
    "toast",
    "redo",
    "redo",
    "restart",
]


@settings(max_examples=60)
@given(st.lists(st.tuples(st.sampled_from(ACTIONS), st.integers(0, 5)), min_size=6, max_size=16))
def test_the_log_follows_a_naive_model(actions):
    with (
        tempfile.TemporaryDirectory(dir="/dev/shm") as folder,
        State(f"{folder}/state").locked() as state,
    ):
        root = Path(os.path.realpath(folder))
        report, model = copies_report(root), NaiveLog()
        review = Review(report, state)
        for action, value in actions:
            person, number = Choices(review), value % GROUPS
            if action in ("a", "b"):
                step = person.keep_only(number, "ab".index(action), ())
                model.add(step, {number: (action, False)})
            elif action == "distinct":
                model.add(person.mark_distinct(number), {number: (action, False)})
            elif action == "reset":
                model.add(person.reset(number), {number: None})
            elif action in ("bulk", "override"):
                bulk = Bulk(review, "prefer", f"{root}/b", override=action == "override")
                reached = [
                    n
                    for n, now in model.state().items()
                    if n >= number and (not now or (action == "override" and now[0] != "b"))
                ]
                step = bulk.apply(bulk.propose(range(number, GROUPS)))
                model.add(step, dict.fromkeys(reached, ("b", True)))
            elif action in ("undo", "toast"):
                named = value if action == "toast" else None
                step = max(model.standing, default=0) if named is None else named
                if model.can_take_back(step):
                    assert person.take_back(named).id == step
                    model.undone.append((step, model.standing.pop(step)))
                else:
                    with pytest.raises(AxdupError):
                        person.take_back(named)
            elif action == "redo" and model.undone:
                step, model.standing[step] = model.undone.pop()
                assert person.redo().id == step
            elif action == "redo":
                with pytest.raises(AxdupError):
                    person.redo()
            else:
                review = Review(report, state)
            assert {n: shown(review, n) for n in range(GROUPS)} == model.state()
        review = Review(report, state)
        assert {n: shown(review, n) for n in range(GROUPS)} == model.state()
        for step, changes in model.standing.items():
            listed = [review.decisions.changed_by(step, group) for group in review.groups]
            assert listed == [n in changes for n in range(GROUPS)]


@pytest.fixture
def state(tmp_path):
    with State(tmp_path / "state").locked() as state:
        yield state


def versions_review(root, state, **others):
    """One group: a/best.jpg, and a version in the folder of each name."""
    files = [Member(f"{root}/a/best.jpg", 1, True, "largest", digest="best", kind="same-photo")]
    for name, traits in others.items():
        plain = Member(f"{root}/{name}/x.jpg", 1, False, digest=name, kind="same-photo")
        files.append(replace(plain, **traits))
    write(root, {os.path.relpath(file.path, root): b"x" for file in files})
    group = Group("similar", "best", 1, tuple(files))
    return Review(Report((str(root),), Stats(0, 0, 0), (group,), ()), state)


PRECIOUS = {
    "better": {"keep": True},
    "holding": {"holds": ("place",)},
    "edit": {"kind": "similar"},
    "clip": {"kind": "part-of"},
    "broken": {"damaged": "truncated"},
}


def test_no_choice_in_bulk_gives_up_a_version_that_has_something(root, state):
    review = versions_review(root, state, lesser={"lacks": ("resolution",)}, **PRECIOUS)
    for folder in "", "a", "lesser", *PRECIOUS:
        Choices(review).reset(0)
        bulk = Bulk(review, "prefer", f"{root}/{folder}") if folder else Bulk(review, "accept")
        bulk.apply(bulk.propose([0]))
        assert review.outcomes[0] == ("open", 0, set(), set() if folder == "lesser" else {1})
        # These files are no photos, so the judge refuses even the one that the report calls lesser.
        assert not review.savings.planned([0])[0].going
    assert not preview(state, Request(review.report)).operations


def test_a_hand_choice_leaves_the_other_versions_to_the_rule(root, state):
    review = versions_review(root, state, one={}, two={}, edit={"kind": "similar"})
    bulk, person = Bulk(review, "accept"), Choices(review)
    bulk.apply(bulk.propose([0]))
    person.toggle(0, 1, range(4))
    assert review.outcomes[0] == ("decided", 0, set(), {2})
    assert bulk.propose([0]).left == {"you chose by hand": 1}


def test_keeping_a_copy_takes_its_version_from_the_rule_but_accepting_the_copies_does_not(
    root, state
):
    report = versions_review(root, state, lesser={}).report
    write(root, {"copy.jpg": b"x"})
    files = Member(f"{root}/lesser/x.jpg", 1, True), Member(f"{root}/copy.jpg", 1, False)
    review = Review(
        replace(report, groups=(*report.groups, Group("exact", "lesser", 0, files))), state
    )
    bulk, person = Bulk(review, "accept"), Choices(review)
    for number in 1, 0:
        bulk.apply(bulk.propose([number]))
    assert review.outcomes[0].by_rule == {1}
    person.toggle(1, 0, ())
    assert (review.outcomes[0].by_rule, review.outcomes[1].going) == (set(), {1})
    person.take_back()
    assert review.outcomes[0].by_rule == {1}


def test_a_step_is_not_taken_back_from_under_a_later_one_with_another_keeper(root, state):
    person = Choices(versions_review(root, state, other={}))
    person.keep_only(0, 0, (0, 1))
    reset = person.reset(0)
    person.keep_only(0, 1, (0, 1))
    with pytest.raises(AxdupError, match="Keep only other/x"):
        person.take_back(reset.id)


def test_a_step_in_bulk_is_taken_back_from_under_a_later_one_with_another_keeper(root, state):
    review = versions_review(root, state, other={})
    person, bulk = Choices(review), Bulk(review, "accept", override=True)
    person.keep_only(0, 1, (0, 1))
    accepted = bulk.apply(bulk.propose([0]))
    person.keep_only(0, 0, (0, 1))
    person.take_back(accepted.id)
    assert Review(review.report, state).outcomes == review.outcomes == [("decided", 0, {1}, set())]
    person.take_back()
    assert Review(review.report, state).outcomes == review.outcomes == [("decided", 1, {0}, set())]
    person.redo()
    person.redo()
    person.take_back()
    assert Review(review.report, state).outcomes == review.outcomes == [("decided", 0, set(), {1})]


def test_a_folder_can_be_preferred_to_its_own_subfolder(root, state):
    write(root, {"old/1.mov": b"x", "1.mov": b"x"})
    files = Member(f"{root}/old/1.mov", 1, True), Member(f"{root}/1.mov", 1, False)
    review = Review(
        Report((str(root),), Stats(0, 0, 0), (Group("exact", "d", 1, files),), ()), state
    )
    bulk = Bulk(review, "prefer", str(root))
    bulk.apply(bulk.propose([0]))
    assert review.outcomes[0].going == {0}
