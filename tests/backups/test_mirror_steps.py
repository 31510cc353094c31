"""The steps of a backup, apart from the plan that chooses them."""

import os
import tempfile
from pathlib import Path

from blake3 import blake3
from hypothesis import example, given, settings
from hypothesis import strategies as st

import axdup
from axdup.backups.mirror_plan import FileStamp, MirrorPlan, MirrorStep
from axdup.backups.run_mirror import run_mirrors
from axdup.catalogue.state_folder import State

QUARANTINE = ".axdup-quarantine"


def fill(top, files):
    top.mkdir(exist_ok=True)
    for path, data in files.items():
        (top / path).parent.mkdir(parents=True, exist_ok=True)
        (top / path).write_bytes(data)
        os.utime(top / path, (10**9, 10**9))  # so that only their bytes tell them apart


def tree(top):
    """With the folders, as None."""
    paths = (path for path in top.rglob("*") if QUARANTINE not in path.parts)
    return {str(x.relative_to(top)): x.read_bytes() if x.is_file() else None for x in paths}


def quarantined(top):
    return sorted(path.read_bytes() for path in (top / QUARANTINE).rglob("*") if path.is_file())


def planned(home, old, new):
    archive, backup = home / "archive", home / "backup"
    fill(archive, new)
    fill(backup, old)
    leaving = {path: data for path, data in old.items() if new.get(path) != data}
    stamps = {path: FileStamp(len(data), 10**18) for path, data in old.items()}
    steps, unmatched = [], []
    for path, data in new.items():
        step = MirrorStep("copy", path, len(data), blake3(data).hexdigest())
        if old.get(path) == data:
            continue
        if origin := next((x for x in leaving if leaving[x] == data), None):
            del leaving[origin]
            steps.append(step._replace(action="rename", old=stamps[origin], old_path=origin))
        else:
            unmatched.append(step)
    for step in unmatched:
        if leaving.pop(step.path, None):
            step = step._replace(action="replace", old=stamps[step.path])
        steps.append(step)
    steps += [MirrorStep("quarantine", x, len(old[x]), old=stamps[x]) for x in leaving]
    return MirrorPlan(str(archive), str(backup), steps)


def run(home, plan):
    with State(home / "state").locked() as state:
        return run_mirrors(state, [plan])[1][0]


def without_files_as_folders(files):
    return {x: data for x, data in files.items() if not any(y.startswith(f"{x}/") for y in files)}


PATHS = st.lists(st.sampled_from(["a", "A", "b.xmp"]), min_size=1, max_size=3).map("/".join)
TREES = st.dictionaries(PATHS, st.sampled_from([b"1", b"2", b"3", b"4", b"5"]), max_size=5).map(
    without_files_as_folders
)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(TREES, TREES)
@example({"a": b"1", "b": b"2"}, {"a": b"2", "b": b"1"})
@example({"a": b"1", "b": b"2"}, {"b": b"1", "c": b"2", "a": b"3"})
@example({"a": b"1", "b/c": b"2"}, {"a/a": b"1", "b": b"2"})
def test_any_tree_becomes_any_other_and_an_undo_brings_it_back(old, new):
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        plan = planned(home, old, new)
        before = tree(home / "backup")
        done = run(home, plan)
        assert (done.skipped, done.steps) == ([], plan.steps)
        assert tree(home / "backup") == tree(home / "archive")
        gave_way = (x for x in plan.steps if x.action in ("replace", "quarantine"))
        assert quarantined(home / "backup") == sorted(old[step.path] for step in gave_way)
        if plan.steps:
            undone = axdup.undo(state=home / "state")
            assert undone.name == "backup-1"
            assert undone.skipped + undone.lost + undone.kept == ()
            assert tree(home / "backup") == before
            assert not (home / "backup" / QUARANTINE).exists()
