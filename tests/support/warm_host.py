"""Fork each private server from a process that has its imports behind it.

They are half the cost of a small scan. The server is the real one; only Python's start is spared.
A command that a test starts as a program of its own, as the manual's are, does without this.
"""

import importlib._bootstrap
import multiprocessing
import os
import pickle
import runpy
import select
import signal
import subprocess
import sys
import traceback
from types import SimpleNamespace

from tests.support import warm_decoders, warm_processes

ADDRESS = "AXDUP_TESTS_WARM_HOST"
_PRELOADED = (
    "accelerator.launch",
    "accelerator.urd",
    "axdup.cleaning.reclaimable",
    "axdup.scanning.cluster_reads",
    "axdup.engine.host",
    "axdup.engine.subjobs",
    "axdup.scanning.report_text",
    "axdup.lines.dedup",
    "axdup.match.pictures.revisit",
    "axdup.pipeline.build_command",
    "numpy.ma",
    "waitress",
)
_LARGEST_MESSAGE = 2**17


def use():
    """For the scans that this process starts."""
    from axdup.engine import server

    server.subprocess = SimpleNamespace(Popen=_start, PIPE=subprocess.PIPE)


def _start(command, **options):
    if "PYTHONPATH" in options["env"]:  # it may stand in for what was imported
        return subprocess.Popen(command, **options)
    return _Host(command, **options)


class _Host:
    """As much of a `Popen` as the command uses. Its connection is the host's standard input."""

    def __init__(self, command, cwd, env, stdout, umask, **_):
        self._connection, self._code = warm_processes.connect(ADDRESS), None
        arguments = [os.fspath(argument) for argument in command[-2:]]
        self._connection.send(pickle.dumps((arguments, cwd, env, stdout.name, umask)))
        self.pid = int(self._connection.recv(20))

    def poll(self):
        if self._code is None and select.select([self._connection], [], [], 0)[0]:
            self.wait()
        return self._code

    def wait(self):
        if self._code is None:
            self._code = int(self._connection.recv(20))
        return self._code

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self._connection:
            self.wait()


def _watch_host(connection):
    try:
        if not (pid := os.fork()):
            _host(connection, *pickle.loads(connection.recv(_LARGEST_MESSAGE)))
        connection.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    finally:
        os._exit(0)


def _host(connection, arguments, folder, environment, log, umask):
    from axdup.engine import host

    try:
        os.setsid()
        connection.send(b"%d" % os.getpid())
        os.chdir(folder)
        os.umask(umask)
        os.environ.clear()
        os.environ.update(environment)
        with connection, open(log, "ab") as file:
            for descriptor, source in enumerate([connection, file, file]):
                os.dup2(source.fileno(), descriptor)
        for stream in sys.stdout, sys.stderr:
            stream.reconfigure(errors="backslashreplace", write_through=True)
        os.execv = _run_in_place  # the server starts the runner of its methods so
        warm_decoders.use()
        os._exit(host.main(*arguments))
    finally:
        traceback.print_exc()
        os._exit(1)


def _forget_imports_under_way():
    """The server's other threads did not survive the fork, and would hold these locks for ever."""
    locks = importlib._bootstrap._module_locks
    for name in list(locks):
        sys.modules.pop(name, None)
    locks.clear()


def _run_in_place(_python, command):
    try:
        _forget_imports_under_way()
        for number in signal.SIGTERM, signal.SIGUSR1:
            signal.signal(number, signal.SIG_DFL)
        sys.argv = command[1:]
        multiprocessing.set_start_method(None, force=True)
        del sys.modules["accelerator.runner"]
        runpy.run_module("accelerator.runner", run_name="__main__")
    except Exception:  # noqa: BLE001 - it must not return into the server's code
        traceback.print_exc()
    finally:
        os._exit(1)


if __name__ == "__main__":
    warm_processes.serve(_PRELOADED, _watch_host)
