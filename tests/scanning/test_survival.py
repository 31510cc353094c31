"""Signals, crashes, full disks and odd state folders, with real processes."""

import os
import signal
import time
from contextlib import suppress

import psutil
import pytest

from tests.support.helpers import groups_in, processes_in, small_disk, wait_for, write

PAIR = {"a/1.jpg": 1, "b/1.jpg": 1}
GROUPS = [["a/1.jpg", "b/1.jpg"]]
MANY = PAIR | {f"more{n}/x.jpg": n + 10 for n in range(30)}


def under_way(axdup, root):
    """The command, and its host, which is held up in the middle of the build script."""
    command = axdup.start("scan", root, "--full")
    wait_for((axdup.state / "workdir/axdup-1").exists)
    [host] = psutil.Process(command.pid).children()
    host.suspend()
    return command, host


@pytest.mark.parametrize("victim", ["ctrl-c", "command", "host", "server", "all three"])
def test_a_killed_scan_leaves_no_process_and_keeps_its_work(axdup, root, victim):
    write(root, MANY)
    command, host = under_way(axdup, root)
    [server] = [child for child in host.children() if child.children()]
    processes = {"command": psutil.Process(command.pid), "host": host, "server": server}
    assert not [c for p in processes_in(axdup.state) for c in connections(p)]
    if victim == "ctrl-c":
        command.send_signal(signal.SIGINT)
    elif victim == "all three":
        for action in psutil.Process.suspend, psutil.Process.kill:
            for process in processes.values():
                action(process)
    else:
        processes[victim].kill()
    with suppress(psutil.NoSuchProcess):
        host.resume()
    assert b"Traceback" not in command.communicate()[1]
    assert command.returncode == {"ctrl-c": 130, "host": 2, "server": 2}.get(victim, -9)
    if victim != "all three":
        wait_for(lambda: not processes_in(axdup.state), 10)

    report = axdup.json("scan", root, "--full")
    assert groups_in(report, root) == GROUPS
    assert report["run"]["files_hashed"] <= len(MANY) - 5
    assert processes_in(axdup.state) == []


def connections(process):
    with suppress(psutil.Error):
        return process.net_connections("inet")
    return []


def test_sigkill_at_any_moment(axdup, root):
    write(root, PAIR)
    for moment in range(12):
        command = axdup.start("scan", root, "--full", "--rehash")
        time.sleep(0.05 + moment * 0.08)
        command.kill()
        command.communicate()
    assert groups_in(axdup.json("scan", root), root) == GROUPS
    wait_for(lambda: not processes_in(axdup.state), 10)


def test_a_second_command_waits_and_says_so(axdup, root):
    write(root, MANY)
    first, host = under_way(axdup, root)
    second = axdup.start("scan", root, "--format", "json")
    assert b"Waiting for another axdup" in second.stderr.readline()
    host.resume()
    assert b'"bytes_read": 0' in second.communicate()[0]
    assert (first.wait(), second.returncode) == (0, 0)


@pytest.mark.parametrize("room", [0, 60_000, 250_000])
def test_a_full_disk_is_named_and_the_next_run_works(axdup, root, tmp_path, room):
    write(root, MANY)
    with small_disk(tmp_path / "disk", "16m") as disk:
        axdup.state = disk / "state"
        (disk / "filler").write_bytes(bytes(16 * 2**20 - room))
        assert "space" in axdup.refuses("scan", root, "--full")
        assert processes_in(disk) == []
        (disk / "filler").unlink()
        assert groups_in(axdup.json("scan", root, "--full"), root) == GROUPS


@pytest.mark.parametrize(
    "torn",
    [
        "workdir/*/post.json",
        "workdir/axdup-2/post.json",
        "workdir/*/setup.json",
        "workdir/*/result.pickle",
        "workdir/*/duplicates.json",
        "workdir/.slices",
        "urd.db/*/*.urd",
    ],
)
def test_torn_files_cost_no_digests(axdup, root, torn):
    write(root, PAIR)
    axdup("scan", root, "--full")
    for path in axdup.state.glob(torn):
        os.truncate(path, path.stat().st_size // 3)
    report = axdup.json("scan", root, "--full")
    assert (groups_in(report, root), report["run"]["bytes_read"]) == (GROUPS, 0)
    assert len(axdup.json("history")["scans"]) == (1 if "urd" in torn else 2)


def test_the_state_may_have_any_path_and_move_to_other_cores(axdup, root, tmp_path):
    write(root, PAIR)
    axdup.state = tmp_path / ("long " * 40) / os.fsdecode(b'${HOME} "[a]" 100%\n#\xff*')
    axdup.environment["TMPDIR"] = str(axdup.state.parent)
    axdup("scan", root, "--full")
    axdup("scan", root, "--full")
    assert "No differences" in axdup("diff")
    axdup.state = axdup.state.rename(tmp_path / "moved")
    assert "1 group" in (axdup.state / "results/duplicates.txt").read_text()
    axdup.prefix = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    report = axdup.json("scan", root)
    assert (groups_in(report, root), report["run"]["bytes_read"]) == (GROUPS, 0)
    assert "No differences" in axdup("diff", 1)


def test_a_newer_state_is_refused_untouched(axdup, root):
    write(axdup.state, {"axdup-state.json": b'{"format": "axdup-state", "version": 99}'})
    for command in ["scan", root], ["history"], ["prune"]:
        assert "newer axdup" in axdup.refuses(*command)
    assert os.listdir(axdup.state) == ["axdup-state.json"]
