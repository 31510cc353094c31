"""A process that does its imports once, and then forks for each connection."""

import gc
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from importlib import import_module

from tests.support.project import CHECKOUT


@contextmanager
def running(module, variable):
    """The module calls `serve`. Its address is put into this environment variable."""
    with tempfile.TemporaryDirectory(prefix="axdup.", dir="/tmp") as folder, _socket() as listener:
        os.environ[variable] = f"{folder}/socket"
        listener.bind(os.environ[variable])
        listener.listen()
        command = [sys.executable, "-m", module, str(listener.fileno())]
        with subprocess.Popen(
            command, cwd=CHECKOUT, stdin=subprocess.PIPE, pass_fds=[listener.fileno()]
        ):
            yield


def connect(variable):
    connection = _socket()
    connection.connect(os.environ[variable])
    return connection


def serve(preloaded, answer):
    """Until standard input closes. `answer` gets a connection in a fork, and must not return."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    listener = _socket(fileno=int(sys.argv[1]))
    for name in preloaded:
        import_module(name)
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        connection, _ = listener.accept()
        if not os.fork():
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            listener.close()
            answer(connection)
        connection.close()


def _socket(**options):
    return socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET, **options)
