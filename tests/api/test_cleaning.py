"""`axdup.plan`, `apply`, `undo` and `purge` have the rules of the commands, and trust no plan."""

import os
from dataclasses import replace

import pytest
from blake3 import blake3

import axdup
from axdup import AxdupError, Group, Member, Operation, Plan, Report, Stats
from tests.support.helpers import content, edit_in_place, snapshot, write


@pytest.fixture
def state(tmp_path):
    return tmp_path / "own-state"


@pytest.fixture
def report(root):
    """Three photos in `a`, and their copies in `b`."""
    write(root, {f"{side}/{n}.jpg": n for side in "ab" for n in range(3)})
    groups = []
    for n in range(3):
        files = (Member(f"{root}/{side}/{n}.jpg", len(content(n)), side == "a") for side in "ab")
        groups.append(Group("exact", blake3(content(n)).hexdigest(), 0, tuple(files)))
    return Report((str(root),), Stats(0, 0, 0), tuple(groups), ())


def names(items):
    return sorted(os.path.basename(item.path) for item in items)


def test_a_scan_is_planned_cleaned_purged_and_undone(root, state, report):
    before = snapshot(root)
    axdup.scan(root, keep=[str(root / "a")], state=state)
    plan = axdup.plan(state=state)
    assert {(item.path, item.keeper) for item in plan.operations} == {
        (f"{root}/b/{n}.jpg", f"{root}/a/{n}.jpg") for n in range(3)
    }
    assert snapshot(root) == before
    cleaned = axdup.apply(plan)
    assert os.listdir(root / "b") == []
    assert cleaned.reclaimable_bytes == plan.reclaimable_bytes == 3 * len(content(0))
    assert len(axdup.purge(state=state).operations) == 3
    assert all(os.path.exists(item.to) for item in cleaned.operations)
    assert axdup.purge(apply=True, state=state).reclaimable_bytes == plan.reclaimable_bytes
    assert not any(os.path.exists(item.to) for item in cleaned.operations)
    assert axdup.undo(cleaned).restored == 3
    assert snapshot(root) == before


def test_operations_can_be_taken_out_of_a_plan_but_not_added(root, state, report):
    plan = axdup.plan(report, action="delete", state=state)
    first, second, _ = sorted(plan.operations, key=lambda operation: operation.path)
    reversed_one = replace(second, path=second.keeper, keeper=second.path)
    cleaned = axdup.apply(replace(plan, operations=(first, reversed_one)))
    assert cleaned.operations == (first,)
    assert [item.path for item in cleaned.skipped] == [second.keeper]
    assert sorted(snapshot(root)) == ["a/0.jpg", "a/1.jpg", "a/2.jpg", "b/1.jpg", "b/2.jpg"]


def test_a_plan_that_was_made_by_hand_is_refused(root, report):
    before = snapshot(root)
    operation = Operation("delete", f"{root}/b/0.jpg", f"{root}/a/0.jpg", len(content(0)))
    with pytest.raises(AxdupError, match="Only a plan from"):
        axdup.apply(Plan((operation,)))
    assert snapshot(root) == before


def test_what_changed_since_the_plan_stays_and_its_empty_clean_undoes_no_other(root, state, report):
    write(root, {"a/3.jpg": 3, "b/3.jpg": 3})
    files = tuple(Member(f"{root}/{side}/3.jpg", len(content(3)), side == "a") for side in "ab")
    other = replace(report, groups=(Group("exact", blake3(content(3)).hexdigest(), 0, files),))
    axdup.apply(axdup.plan(other, action="delete", state=state))
    plan = axdup.plan(report, action="delete", state=state)
    edit_in_place(root / "a/0.jpg")
    write(root, {"b/1.xmp": b"a rating"})
    (root / "best.jpg").symlink_to("b/2.jpg")
    cleaned = axdup.apply(plan)
    assert (cleaned.name, cleaned.operations) == (None, ())
    assert names(cleaned.skipped) == ["0.jpg", "1.jpg", "2.jpg"]
    with pytest.raises(AxdupError, match="changed nothing"):
        axdup.undo(cleaned, state=state)
    assert sorted(os.listdir(root / "b")) == ["0.jpg", "1.jpg", "1.xmp", "2.jpg"]


def test_the_rules_of_the_command_hold(root, state, report, tmp_path):
    archive = str(root / "b")
    guarded = replace(report, roots=(str(root), archive), references=(archive,))
    plan = axdup.plan(guarded, state=state)
    assert (plan.operations, names(plan.left)) == ((), ["0.jpg", "1.jpg", "2.jpg"])
    assert names(axdup.plan(report, only=root / "b/1.jpg", state=state).operations) == ["1.jpg"]
    for arguments, message in (
        ({"action": "shred"}, "no action"),
        ({"lossless": True}, "goes with --similar or --videos"),
        ({"action": "delete", "quarantine": tmp_path}, "quarantine action only"),
        ({"quarantine": root / "b/held"}, "The quarantine cannot be"),
        ({"only": root / "none"}, "No such file"),
    ):
        with pytest.raises(AxdupError, match=message):
            axdup.plan(guarded, state=state, **arguments)
