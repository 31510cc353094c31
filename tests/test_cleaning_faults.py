"""Random trees, random changes after the scan, and a fault at every step of a clean."""

import errno
import os
import shutil
import traceback
from contextlib import suppress
from itertools import count

from hypothesis import given, settings
from hypothesis import strategies as st

from axdup.cleanup import files, journal, undo
from axdup.cleanup.apply import apply
from axdup.cleanup.plan import make_plan
from axdup.errors import AxdupError
from axdup.report.model import Group, Member, Report, Stats
from tests.helpers import snapshot

STEPS = "open fsync link symlink replace unlink mkdir rmdir utime".split(" ")  # noqa: SIM905
KILLED, FINISHED, FAULT_NOT_REACHED = 9, 0, 4
NAMES = [f"{d}/{n}" for d in "abc" for n in ("1.jpg", "1.xmp", "2.jpg")]

trees = st.dictionaries(st.sampled_from(NAMES), st.sampled_from([b"x", b"y"]), min_size=4)
changes = st.dictionaries(
    st.sampled_from(NAMES), st.sampled_from(["edit", "delete", "symlink", "hardlink"]), max_size=2
)
actions = st.sampled_from(["quarantine", "across", "delete", "hardlink", "symlink"])


def build(root, tree, keepers, changed):
    shutil.rmtree(root, ignore_errors=True)
    for name, data in tree.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)
    groups = []
    for data in sorted(set(tree.values())):
        names = sorted((name for name in tree if tree[name] == data), key=keepers.index)
        members = (Member(str(root / name), 1, name == names[0]) for name in names)
        groups.append(Group("exact", data.hex(), 0, tuple(members)))
    for name, change in changed.items():
        path, other = root / name, root / min(set(tree) - set(changed))
        if name in tree and change == "edit":
            path.write_bytes(b"z")
        elif name in tree:
            path.unlink()
            {"symlink": path.symlink_to, "hardlink": path.hardlink_to}.get(change, str)(other)
    return Report((str(root),), Stats(0, 0, 0), tuple(groups), ())


def clean_with_fault(report, action, journals, fault_at, kill):
    """In a child process, so that a kill runs no clean-up code."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    calls = count()

    def faulty(function):
        def call(*arguments, **keywords):
            if next(calls) == fault_at:
                if kill:
                    os._exit(KILLED)
                error = errno.EMLINK if function.__name__ == "link" else errno.ENOSPC
                raise OSError(error, os.strerror(error))
            return function(*arguments, **keywords)

        return call

    def other_file_system(source, target):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    try:
        plan = make_plan(report, "quarantine" if action == "across" else action, {})
        os.sync = os.fsync = lambda *_: None  # a kill does not need them, and they are slow
        for name in STEPS:
            setattr(os, name, faulty(getattr(os, name)))
        files.rename_new = faulty(other_file_system if action == "across" else files.rename_new)
        with suppress(AxdupError, OSError):
            apply(plan, journals)
        os._exit(FINISHED if next(calls) > fault_at else FAULT_NOT_REACHED)
    except BaseException:  # noqa: BLE001
        traceback.print_exc()
        os._exit(1)


def test_no_content_is_lost_and_undo_restores(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: None)
    root, journals = tmp_path / "photos", tmp_path / "cleans"
    cases = []

    @settings(max_examples=40)
    @given(trees, st.permutations(NAMES), changes, actions, st.booleans())
    def check(tree, keepers, changed, action, kill):
        for fault_at in count():
            shutil.rmtree(journals, ignore_errors=True)
            report = build(root, tree, keepers, changed)
            before = snapshot(root)
            code = clean_with_fault(report, action, journals, fault_at, kill)
            assert code in (KILLED, FINISHED, FAULT_NOT_REACHED)
            after = snapshot(root)
            cases.append(after != before)

            outside = {value[0] for name, value in after.items() if ".axdup-" not in name}
            assert outside >= {value[0] for value in before.values()}
            if "link" in action:
                for name, (data, *_) in before.items():
                    assert isinstance(data, str) or (root / name).read_bytes() == data
            for log in journal.load_all(journals):
                assert undo.undo(log, [log])[1] == []
            restored = snapshot(root)
            assert {n: v for n, v in restored.items() if ".axdup-quarantine" not in n} == before
            if code == FAULT_NOT_REACHED:
                break

    check()
    print(f"{len(cases)} cases, {sum(cases)} of which changed files")
    assert sum(cases) > 100
