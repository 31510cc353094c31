"""Decode in a child process, so that a decoder's crash or hang costs one file only.

Each function is for a file that must still have this digest. The child is a plain subprocess,
since `multiprocessing` and the pools built on it cannot start one from a Dask worker.
"""

import os
import pickle
import select
import subprocess
import sys
import threading
from typing import Literal, NamedTuple, TypeVar

from axdup.model.pictures import Failure, Fingerprint, Preview

_SECONDS = 300

_Result = TypeVar("_Result")


class Request(NamedTuple):
    task: Literal["fingerprint", "pixels", "preview"]
    path: bytes
    digest: str
    side: int = 0  # of a preview


def fingerprint(path: str, digest: str) -> Fingerprint | Failure:
    return _ask(Request("fingerprint", os.fsencode(path), digest), Fingerprint)


def pixel_digest(path: str, digest: str) -> str | Failure:
    return _ask(Request("pixels", os.fsencode(path), digest), str)


def preview(path: str, digest: str, side: int) -> Preview | Failure:
    return _ask(Request("preview", os.fsencode(path), digest, side), Preview)


class _PerThread(threading.local):
    child: subprocess.Popen[bytes] | None = None
    parent = 0  # a fork inherits the pipes, and must not talk on them


_ours = _PerThread()


def _child() -> subprocess.Popen[bytes]:
    """It ends when its input closes, and so does not outlive us."""
    if not _ours.child or _ours.parent != os.getpid() or _ours.child.poll() is not None:
        _ours.child = subprocess.Popen(
            [sys.executable, "-P", "-m", "axdup.media.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
        )
        _ours.parent = os.getpid()
    return _ours.child


def _ask(request: Request, kind: type[_Result]) -> _Result | Failure:
    child = _child()
    assert child.stdin and child.stdout
    try:
        pickle.dump(request, child.stdin)
        child.stdin.flush()
        waiting = select.poll()
        waiting.register(child.stdout)
        if waiting.poll(_SECONDS * 1000):
            answer = pickle.load(child.stdout)
            assert isinstance(answer, (kind, Failure))
            return answer
        why = f"Decoding took over {_SECONDS} s"
    except (EOFError, OSError, pickle.UnpicklingError):
        why = "The decoder crashed"
    child.kill()
    child.wait()
    return Failure(why, lasting=False)  # it may only have been short of memory
