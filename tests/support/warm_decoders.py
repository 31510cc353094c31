"""Fork the decoders of the tests, and of the commands that they fork, from a warm process.

A small scan starts several, and each would take longer to start than to decode.
"""

import os
import pickle
import runpy
import select
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from types import SimpleNamespace

from tests.support import warm_processes

ADDRESS = "AXDUP_TESTS_WARM_DECODERS"
_CHILD = "axdup.media.child"
_PRELOADED = (
    _CHILD,
    "axdup.media.pictures.read_picture",
    "axdup.media.pictures.picture_preview",
    "axdup.media.pictures.picture_soundness",
    "axdup.media.pictures.compare_pixels",
    "axdup.media.videos.video_assets",
    "axdup.media.videos.compare_frames",
    "axdup.media.videos.compare_encodings",
    "axdup.media.videos.outline",
    # What the libraries load on first use
    *("numpy.fft", "numpy.ma", "numpy.random"),
    *(f"PIL.{name}ImagePlugin" for name in ("Bmp", "Gif", "Png", "Ppm", "WebP")),
)


def use():
    from axdup.media import worker

    worker.subprocess = SimpleNamespace(
        Popen=_start, PIPE=subprocess.PIPE, DEVNULL=subprocess.DEVNULL
    )


def _start(command, **options):
    if "PYTHONPATH" in options["env"]:
        return subprocess.Popen(command, **options)
    return _Child(command[-1])


class _Child:
    """As much of a `Popen` as a `Decoder` uses."""

    def __init__(self, kind):
        (its_input, requests), (answers, its_output) = os.pipe(), os.pipe()
        with warm_processes.connect(ADDRESS) as connection:
            message = pickle.dumps((kind, os.getcwd()))
            socket.send_fds(connection, [message], [its_input, its_output])
            self._process = os.pidfd_open(int(connection.recv(20)))
        os.close(its_input)
        os.close(its_output)
        self.stdin, self.stdout = os.fdopen(requests, "wb"), os.fdopen(answers, "rb")

    def poll(self):
        return 1 if select.select([self._process], [], [], 0)[0] else None

    def kill(self):
        with suppress(ProcessLookupError):
            signal.pidfd_send_signal(self._process, signal.SIGKILL)

    def wait(self):
        select.select([self._process], [], [])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.stdin, self.stdout:
            pass

    def __del__(self):
        os.close(self._process)


def _decode(connection):
    try:
        with connection:
            message, pipes, _, _ = socket.recv_fds(connection, 2**14, 2)
            connection.send(b"%d" % os.getpid())
        kind, folder = pickle.loads(message)
        os.chdir(folder)
        for descriptor, source in enumerate([*pipes, os.open(os.devnull, os.O_WRONLY)]):
            os.dup2(source, descriptor)
            os.close(source)
        sys.argv[1:] = [kind]
        del sys.modules[_CHILD]
        runpy.run_module(_CHILD, run_name="__main__")
    finally:
        os._exit(0)


if __name__ == "__main__":
    warm_processes.serve(_PRELOADED, _decode)
