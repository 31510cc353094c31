"""The migration of an old state folder loses nothing, whatever befalls it."""

import json
import multiprocessing
import os
import pickle
import shutil
import sqlite3
import sys

import pytest

from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.scans import ScanStore
from axdup.catalogue.state_folder import State
from axdup.model.errors import AxdupError
from tests.releases.evidence import assert_keeps
from tests.releases.release import FIRST_RELEASE
from tests.releases.stored import REVIEWED, SIMILAR
from tests.support.helpers import fill, mounted, small_disk, snapshot, write

FORK = multiprocessing.get_context("fork")
BEFORE_ROWS = "c47a847"


def opened(state):
    """All that a state folder holds once a command has opened it."""
    State(state).check()
    workdir = str(state / "workdir")
    with ScanStore(workdir) as store, Catalogue(workdir) as catalogue:
        scans = [
            (scan, store.report_of(scan), store.coverage(scan.report)) for scan in store.scans()
        ]
        files = [sorted(catalogue.listed(scan.listing)) for scan, *_ in scans]
        digests = set(catalogue.db.execute("SELECT name, ctime_ns, sample, digest FROM files"))
    return scans, files, digests, sorted(path.relative_to(state) for path in state.rglob("[!.]*"))


def copy_of(old, folder):
    return shutil.copytree(old.state, folder, symlinks=True)


def job_of(state, scan, method):
    """With no method, the job of the build script."""
    fields = (state / "urd.db/axdup/scan.urd").read_text().splitlines()[int(scan) - 1].split("\t")
    jobs = dict(json.loads(fields[6])) | {None: json.loads(fields[-1])}
    return state / "workdir" / jobs[method]


def open_and_die(state, last_step):
    """A step is the start or the end of a transaction, or a rename or a removal."""
    steps = []

    def step(name):
        steps.append(name)
        if len(steps) == last_step:
            os._exit(9)

    def connect(*arguments, real=sqlite3.connect, **keywords):
        db = real(*arguments, **keywords)
        db.execute("PRAGMA cache_size = 0")  # so that unfinished work reaches the file
        db.set_trace_callback(lambda sql: sql.startswith(("BEGIN", "COMMIT")) and step("rows"))
        return db

    sqlite3.connect = connect
    sys.addaudithook(lambda event, _: event in ("os.rename", "os.remove") and step(event))
    State(state).check()
    (state.parent / "steps").write_text(" ".join(steps))


def exit_code_of(target, *arguments):
    child = FORK.Process(target=target, args=arguments)
    child.start()
    child.join()
    return child.exitcode


def test_a_kill_at_any_step_loses_nothing(old, tmp_path):
    expected, whole = opened(copy_of(old, tmp_path / "alone")), copy_of(old, tmp_path / "whole")
    assert exit_code_of(open_and_die, whole, None) == 0
    steps = (tmp_path / "steps").read_text().split()
    assert len(expected[0]) == 6

    # Each commit, and some of the many removals.
    last_commit = len(steps) - steps[::-1].index("rows")
    points = {1, *range(last_commit, 0, -2), *range(len(steps), last_commit, -len(steps) // 3)}
    assert len(points) > 10
    for point in sorted(points):
        state = copy_of(old, tmp_path / str(point))
        assert exit_code_of(open_and_die, state, point) == 9
        assert opened(state) == expected, point
        shutil.rmtree(state)


def test_commands_that_open_it_at_once_migrate_it_once(old, upgraded, tmp_path):
    def history(barrier):
        barrier.wait()
        State(upgraded.state).check()
        with ScanStore(str(upgraded.state / "workdir")) as store:
            assert len(store.scans()) == 6

    barrier = FORK.Barrier(4)
    children = [FORK.Process(target=history, args=[barrier]) for _ in range(4)]
    for child in children:
        child.start()
    for child in children:
        child.join()
    assert [child.exitcode for child in children] == [0] * 4
    assert opened(upgraded.state) == opened(copy_of(old, tmp_path / "alone"))


def test_a_full_disk_is_named_and_loses_nothing(old, tmp_path):
    expected = opened(copy_of(old, tmp_path / "roomy"))
    with small_disk(tmp_path / "disk", "16m") as disk:
        state, failures = copy_of(old, disk / "state"), 0
        fill(disk)
        while (state / "urd.db").exists():
            try:
                State(state).check()
            except AxdupError as error:
                failures += 1
                assert "space" in str(error)
                os.truncate(disk / "filler", (disk / "filler").stat().st_size - 50_000)
        assert failures > 2
        assert opened(state) == expected


def test_history_purge_and_undo_need_no_room_to_migrate(old, upgraded, tmp_path):
    with small_disk(tmp_path / "disk", "16m") as disk:
        roomy = upgraded.json("history"), upgraded.json("purge", expect={0, 3})
        upgraded.state = copy_of(old, disk / "state")
        fill(disk)
        assert (upgraded.json("history"), upgraded.json("purge", expect={0, 3})) == roomy
        assert "is undone already" in upgraded.refuses("undo", "clean-2")
        assert (upgraded.state / "urd.db").exists()


def test_a_read_only_folder_shows_its_history(old, upgraded, tmp_path):
    state, upgraded.state = upgraded.state, tmp_path / "read-only"
    upgraded.state.mkdir()
    with mounted(upgraded.state, "-o", "bind,ro", state):
        assert_keeps(upgraded.json("history"), old.history)
        State(state).check()
        assert_keeps(upgraded.json("history"), old.history)


def test_a_migration_is_announced_once(upgraded):
    told = []
    for _ in range(2):
        State(upgraded.state, on_migrate=told.append).check()
    assert len(told) == 1


@pytest.mark.parametrize("torn", ["the log", "the record", "the report", "the inventory"])
def test_a_scan_that_a_power_cut_tore_is_left_out(old, upgraded, torn):
    state = upgraded.state
    inventory = "folders.pickle" if old.is_first else "inventory.json"
    path = {
        "the log": state / "urd.db/axdup/scan.urd",
        "the record": job_of(state, REVIEWED, None) / "session.json",
        "the report": job_of(state, REVIEWED, "duplicates") / "duplicates.json",
        "the inventory": job_of(state, REVIEWED, "inventory") / inventory,
    }[torn]
    os.truncate(path, path.stat().st_size - 30)
    assert_keeps(upgraded.json("history")["scans"], old.history["scans"][:-1])


def test_a_scan_that_cannot_be_read_now_is_not_deleted(old, upgraded):
    report = job_of(upgraded.state, SIMILAR, "duplicates") / "duplicates.json"
    aside = report.rename(report.with_name("aside"))
    report.symlink_to(report.name)  # fails as a disk does, even for root
    assert "Cannot use the state folder" in upgraded.refuses("history")
    aside.replace(report)
    assert_keeps(upgraded.json("history"), old.history)


def test_what_a_newer_release_wrote_is_refused_and_stays(old, upgraded):
    jobs = snapshot(upgraded.state / "workdir")
    files = [job_of(upgraded.state, REVIEWED, None) / "session.json"]
    if not old.is_first:
        files.append(job_of(upgraded.state, REVIEWED, "inventory") / "inventory.json")
    for path in files:
        stored = path.read_bytes()
        path.write_text('{"version": 99}')
        assert "newer axdup" in upgraded.refuses("prune", "--keep-scans", "1")
        path.write_bytes(stored)
    now = snapshot(upgraded.state / "workdir")
    assert all(now[name][0] == jobs[name][0] for name in jobs if name.startswith("axdup-"))
    assert_keeps(upgraded.json("history"), old.history)


def test_only_todays_stores_are_left(old, upgraded):
    (upgraded.state / "previews.sqlite").write_bytes(b"the first release's cache")
    upgraded("history")
    names = {path.name for path in upgraded.state.iterdir()} - {"previews"}
    assert names == {"axdup-state.json", "lock", "workdir", "cleans", "decisions.sqlite"}
    assert sorted(os.listdir(upgraded.state / "workdir")) == ["catalogue.sqlite", "pictures.sqlite"]


class MakesFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@pytest.mark.parametrize("old", [FIRST_RELEASE], indirect=True)
def test_a_pickle_runs_no_code(old, upgraded, tmp_path):
    result = job_of(upgraded.state, SIMILAR, "inventory") / "result.pickle"
    fields = pickle.loads(result.read_bytes()) | {"partial": MakesFolder(tmp_path / "made")}
    result.write_bytes(pickle.dumps(fields))
    assert_keeps(upgraded.json("history"), old.history)
    assert not (tmp_path / "made").exists()


def test_the_last_inventory_that_was_kept_in_a_job_opens(installed, axdup, root):
    write(root, {"a/1.jpg": 1, "b/1.jpg": 1})
    earlier = installed(BEFORE_ROWS).on(axdup.state)
    earlier("scan", root, "--full")
    [inventory] = axdup.state.glob("workdir/*/inventory.json")
    assert json.loads(inventory.read_bytes())["version"] == 3
    history, plan = earlier.json("history"), earlier.json("clean")
    assert (axdup.json("history"), axdup.json("clean")) == (history, plan)
    axdup("scan", root, "--full")
    axdup("diff", "--exit-code")
