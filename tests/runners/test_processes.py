"""The pool of processes."""

import os
import signal
import subprocess
import sys
from contextlib import closing

import psutil
import pytest

from axdup import AxdupError
from axdup.runners.processes import Pool
from tests.support.helpers import wait_for

pytestmark = pytest.mark.usefixtures("real_decoders")

# A script with no `__main__` guard, and with workers that each wait for a child of their own.
SCRIPT = """
import subprocess
from axdup.runners.processes import Pool

print("started", flush=True)
try:
    list(Pool(workers=2)(subprocess.run, [["sleep", "300"]] * 3))
except KeyboardInterrupt:
    print("stopped")
"""
PID = "__import__('os').getpid()"
DECODER = "__import__('axdup.media.worker').media.worker.this_thread.pictures"


@pytest.fixture
def pool():
    with closing(Pool(workers=2)) as pool:
        yield pool


def test_one_host_serves_every_call_and_a_call_that_was_left_spoils_no_other(pool):
    hosts = ["__import__('os').getppid()"] * 2
    assert len({*pool(eval, hosts), *pool(eval, hosts)}) == 1
    assert next(pool(eval, ["1", "2", "3"])) == 1
    assert list(pool(eval, ["4", "5"])) == [4, 5]


def test_a_forked_decoder_that_crashes_or_hangs_costs_one_call(pool):
    calls = "'os:abort', []", "'time:sleep', [], 9, seconds=0.1", "'os:getppid', []"
    asked = ", ".join(f"{DECODER}.call(int, {call})" for call in calls)
    for crashed, hung, parent, worker in pool(eval, [f"{asked}, {PID}"] * 2):
        assert (crashed.reason, hung.reason) == ("The decoder crashed", "Decoding took over 0.1 s")
        assert parent == worker


def test_a_forked_decoder_keeps_none_of_its_workers_files(pool):
    asked = f"{DECODER}.call(list, 'os:listdir', [], '/proc/self/fd')"
    for descriptors in pool(eval, [f"__import__('os').dup2(2, 200) and {asked}"] * 2):
        assert sorted(map(int, descriptors)) == [0, 1, 2, 3, 4]  # with its answers and the listing


def test_results_come_in_order_and_one_batch_needs_no_pool(pool):
    pid, *numbers = pool(eval, [PID, "print('no result') or 1", "2", "3"])
    assert (pid != os.getpid(), numbers) == (True, [1, 2, 3])
    assert list(pool(eval, [PID])) == [os.getpid()]


def test_a_workers_error_is_raised_and_its_death_is_explained(pool):
    with pytest.raises(ZeroDivisionError):
        list(pool(eval, ["1", "1 / 0"]))
    for victim in "getpid", "getppid":
        death = f"(os := __import__('os')).kill(os.{victim}(), 9)"
        with pytest.raises(AxdupError, match="was killed"):
            list(pool(eval, [death, "1"]))


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_nothing_outlives_the_caller(tmp_path, how):
    (tmp_path / "script.py").write_text(SCRIPT)
    pipes = dict(stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    caller = subprocess.Popen([sys.executable, tmp_path / "script.py"], process_group=0, **pipes)
    family = psutil.Process(caller.pid)
    wait_for(lambda: [child.name() for child in family.children(True)].count("sleep") == 2)
    os.killpg(caller.pid, how)  # as a terminal does
    # Every descendant holds standard error open.
    out, err = caller.communicate(timeout=30)
    assert (out, err) == (b"started\n" + b"stopped\n" * (how == signal.SIGINT), b"")
