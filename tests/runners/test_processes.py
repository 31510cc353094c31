"""The pool of processes."""

import os
import signal
import subprocess
import sys

import psutil
import pytest

from axdup import AxdupError
from axdup.runners.processes import in_processes
from tests.support.helpers import wait_for

# A script with no `__main__` guard, and with workers that each wait for a child of their own.
SCRIPT = """
import subprocess
from axdup.runners.processes import in_processes

print("started", flush=True)
try:
    list(in_processes(subprocess.run, [["sleep", "300"]] * 3, workers=2))
except KeyboardInterrupt:
    print("stopped")
"""
PID = "__import__('os').getpid()"


def test_results_come_in_order_and_one_batch_needs_no_pool():
    pid, *numbers = in_processes(eval, [PID, "print('no result') or 1", "2", "3"], workers=2)
    assert (pid != os.getpid(), numbers) == (True, [1, 2, 3])
    assert list(in_processes(eval, [PID], workers=2)) == [os.getpid()]


def test_a_workers_error_is_raised_and_its_death_is_explained():
    with pytest.raises(ZeroDivisionError):
        list(in_processes(eval, ["1", "1 / 0"], workers=2))
    for victim in "getpid", "getppid":
        death = f"(os := __import__('os')).kill(os.{victim}(), 9)"
        with pytest.raises(AxdupError, match="was killed"):
            list(in_processes(eval, [death, "1"], workers=2))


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
