"""Signals, crashes, full disks and odd state folders, with real processes."""

import os
import shutil
import signal
import time

import psutil
import pytest

from tests.support import standins
from tests.support.helpers import Axdup, fill, groups_in, small_disk, wait_for, write

PAIR = {"a/1.jpg": 1, "b/1.jpg": 1}
GROUPS = [["a/1.jpg", "b/1.jpg"]]
MANY = PAIR | {f"more{n}/x.jpg": n + 10 for n in range(30)}


# It stops with its groups written and not committed. A small cache spills them to the log.
HELD_UP = """
import os, signal
from axdup.catalogue.scans import ScanStore
add = ScanStore._add
def add_and_stop(store, found):
    store.db.execute("PRAGMA cache_size = 1")
    report = add(store, found)
    os.kill(os.getpid(), signal.SIGSTOP)
    return report
ScanStore._add = add_and_stop
"""


def under_way(axdup, root):
    """The command, held up in the middle of recording its scan."""
    held = Axdup(axdup.state)
    standins.stand_in(held, HELD_UP)
    command = held.start("scan", root, "--full")
    wait_for(lambda: psutil.Process(command.pid).status() == psutil.STATUS_STOPPED)
    return command


@pytest.mark.parametrize(("sent", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_killed_scan_is_not_in_the_history_and_keeps_its_work(axdup, root, sent, code):
    write(root, MANY)
    command = under_way(axdup, root)
    process = psutil.Process(command.pid)
    assert (process.children(), process.net_connections("all")) == ([], [])
    assert axdup.json("history")["scans"] == []
    command.send_signal(sent)
    command.send_signal(signal.SIGCONT)
    assert b"Traceback" not in command.communicate()[1]
    assert command.returncode == code

    assert axdup.json("history")["scans"] == []
    report = axdup.json("scan", root, "--full")
    assert (groups_in(report, root), report["run"]["bytes_read"]) == (GROUPS, 0)


def test_the_command_imports_no_engine(axdup, root):
    write(root, PAIR)
    axdup.environment["PYTHONPROFILEIMPORTTIME"] = "1"
    assert groups_in(axdup.json("scan", root), root) == GROUPS
    assert "axdup.scanning.grouping" in axdup.err
    assert "accelerator" not in axdup.err
    assert "axdup.engine" not in axdup.err


def test_sigkill_at_any_moment(axdup, root, tmp_path):
    write(root, PAIR)
    started = time.monotonic()
    axdup.start("scan", root, "--state", tmp_path / "timed").communicate()
    seconds = time.monotonic() - started
    for share in 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95:  # the first half goes to imports
        command = axdup.start("scan", root, "--full", "--rehash")
        time.sleep(share * seconds)
        command.kill()
        command.communicate()
    assert groups_in(axdup.json("scan", root), root) == GROUPS


def test_a_second_command_waits_and_says_so(axdup, root):
    write(root, MANY)
    first = under_way(axdup, root)
    second = axdup.start("scan", root, "--format", "json")
    assert b"Waiting for another axdup" in second.stderr.readline()
    first.send_signal(signal.SIGCONT)
    assert b'"bytes_read": 0' in second.communicate()[0]
    assert (first.wait(), second.returncode) == (0, 0)


@pytest.mark.parametrize("room", [0, 60_000, 180_000])
def test_a_full_disk_is_named_and_the_next_run_works(axdup, root, tmp_path, room):
    write(root, MANY)
    with small_disk(tmp_path / "disk", "16m") as disk:
        axdup.state = disk / "state"
        (disk / "filler").write_bytes(bytes(16 * 2**20 - room))
        assert "space" in axdup.refuses("scan", root, "--full")
        (disk / "filler").unlink()
        assert groups_in(axdup.json("scan", root, "--full"), root) == GROUPS


def test_history_and_prune_work_on_a_full_disk(axdup, root, tmp_path):
    write(root, PAIR)
    with small_disk(tmp_path / "disk", "4m") as disk:
        axdup.state = disk / "state"
        for _ in range(3):
            axdup("scan", root)
        write(axdup.state, {"previews/cached": bytes(2**20)})
        fill(disk)
        assert len(axdup.json("history")["scans"]) == 3
        pruned = axdup.json("prune")
        assert pruned["scans"] == 1
        assert pruned["bytes_before"] - pruned["bytes_after"] >= 2**20


def test_a_log_that_a_power_cut_has_torn_costs_no_earlier_scan(axdup, root, tmp_path):
    write(root, PAIR)
    axdup("scan", root, "--full")
    write(root, {"new.jpg": 2})
    command = under_way(axdup, root)
    command.kill()
    command.communicate()
    for sixths in range(1, 6):
        torn = Axdup(shutil.copytree(axdup.state, tmp_path / f"torn{sixths}"))
        log = torn.state / "workdir/catalogue.sqlite-wal"
        os.truncate(log, log.stat().st_size * sixths // 6)
        report = torn.json("scan", root, "--full")
        assert groups_in(report, root) == GROUPS
        assert report["run"]["files_hashed"] <= 1
        assert len(torn.json("history")["scans"]) == 2


def test_the_state_may_have_any_path_and_move_to_other_cores(axdup, root, tmp_path):
    write(root, PAIR)
    axdup.state = tmp_path / ("long " * 40) / os.fsdecode(b'${HOME} "[a]" 100%\n#\xff*')
    axdup.environment["TMPDIR"] = str(axdup.state.parent)
    axdup("scan", root, "--full")
    axdup("scan", root, "--full")
    assert "No differences" in axdup("diff")
    axdup.state = axdup.state.rename(tmp_path / "moved")
    assert "1 file" in axdup("clean")
    axdup.prefix = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    report = axdup.json("scan", root)
    assert (groups_in(report, root), report["run"]["bytes_read"]) == (GROUPS, 0)
    assert "No differences" in axdup("diff", 1)


def test_a_newer_state_is_refused_untouched(axdup, root):
    write(axdup.state, {"axdup-state.json": b'{"format": "axdup-state", "version": 99}'})
    for command in ["scan", root], ["history"], ["prune"]:
        assert "newer axdup" in axdup.refuses(*command)
    assert os.listdir(axdup.state) == ["axdup-state.json"]
