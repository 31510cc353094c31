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
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal, NamedTuple, TypeVar

from axdup.model.assets import Assets, Tags
from axdup.model.changes import Makeup
from axdup.model.lineage import Strip
from axdup.model.pictures import Failure, Fingerprint, Preview, Seen
from axdup.model.rule import Finding

_SECONDS = 300

_Result = TypeVar("_Result")


class Request(NamedTuple):
    task: Literal[
        "load",
        "glance",
        "fingerprint",
        "pixels",
        "preview",
        "assets",
        "sidecar",
        "header",
        "compare",
        "strip",
        "makeup",
    ]
    path: bytes
    digest: str = ""
    side: int = 0  # of a preview
    thorough: bool = False  # a glance decodes the picture itself; assets are examined
    keeper: bytes = b""  # to compare it with
    keeper_digest: str = ""
    data: bytes = b""  # the start of a picture that need not be on disk


class Loaded(NamedTuple):
    digest: bytes
    status: bytes  # after the read, as fs/statuses.py packs it


def glance(path: str, digest: str, thorough: bool = False) -> Seen:
    return _ours.decoder.glance(os.fsencode(path), digest, thorough)


def fingerprint(path: str, digest: str) -> Fingerprint | Failure:
    return _ask(Request("fingerprint", os.fsencode(path), digest), Fingerprint)


def pixel_digest(path: str, digest: str) -> str | Failure:
    return _ask(Request("pixels", os.fsencode(path), digest), str)


def preview(path: str, digest: str, side: int) -> Preview | Failure:
    return _ask(Request("preview", os.fsencode(path), digest, side), Preview)


def assets(path: str, digest: str, examine: bool = True) -> Assets | Failure:
    """Those of the content alone."""
    return _ask(Request("assets", os.fsencode(path), digest, thorough=examine), Assets)


def sidecar(path: str) -> Tags | Failure:
    return _ask(Request("sidecar", os.fsencode(path)), Tags)


def header_tags(data: bytes, name: str) -> Tags | Failure:
    return _ask(Request("header", os.fsencode(name), data=data), Tags)


def compare(path: str, digest: str, keeper: str, keeper_digest: str) -> Finding | Failure:
    request = Request("compare", os.fsencode(path), digest)
    return _ask(request._replace(keeper=os.fsencode(keeper), keeper_digest=keeper_digest), Finding)


def strip(path: str, digest: str) -> Strip | Failure:
    return _ask(Request("strip", os.fsencode(path), digest), Strip)


def makeup(path: str, digest: str) -> Makeup | Failure:
    return _ask(Request("makeup", os.fsencode(path), digest), Makeup)


def _ask(request: Request, kind: type[_Result]) -> _Result | Failure:
    answer = _ours.decoder.ask(request)
    assert isinstance(answer, (kind, Failure))
    return answer


class Decoder:
    """A child, for one thread at a time. It ends when its input closes, so never outlives us."""

    def __init__(self, module: str = "axdup.media.child") -> None:
        self._module = module
        self._child: subprocess.Popen[bytes] | None = None
        self._parent = 0  # a fork inherits the pipes, and must not talk on them
        self._stopped = False

    def load(self, path: bytes) -> Loaded | Failure:
        """The child holds the bytes, so the next request for this digest needs no read."""
        answer = self.ask(Request("load", path))
        assert isinstance(answer, (Loaded, Failure))
        return answer

    def glance(self, path: bytes, digest: str, thorough: bool = False) -> Seen:
        answer = self.ask(Request("glance", path, digest, thorough=thorough))
        assert isinstance(answer, (Seen, Failure))
        return Seen(answer) if isinstance(answer, Failure) else answer

    def ask(self, request: object, seconds: int | None = None) -> object:
        seconds = seconds or _SECONDS
        if self._stopped:
            return Failure("The scan was stopped", lasting=False)
        child = self._running()
        assert child.stdin and child.stdout
        try:
            pickle.dump(request, child.stdin)
            child.stdin.flush()
            waiting = select.poll()
            waiting.register(child.stdout)
            if waiting.poll(seconds * 1000):
                return pickle.load(child.stdout)
            why = f"Decoding took over {seconds} s"
        except (EOFError, OSError, pickle.UnpicklingError):
            why = "The decoder crashed"
        self.close()
        return Failure(why, lasting=False)  # it may only have been short of memory

    def stop(self) -> None:
        """Another thread may call this. The request under way fails, and so do later ones."""
        self._stopped = True
        if child := self._child:
            child.kill()

    def close(self) -> None:
        child, self._child = self._child, None
        if child:
            child.kill()
            with suppress(BrokenPipeError), child:  # closes the pipes, and waits
                pass
            child.wait()

    def _running(self) -> subprocess.Popen[bytes]:
        if not self._child or self._parent != os.getpid() or self._child.poll() is not None:
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-m", self._module],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
            )
            self._parent = os.getpid()
        return self._child


class Decoders:
    """As many as are in use at once. Closing ends them all, even one that hangs."""

    def __init__(self) -> None:
        self._idle: list[Decoder] = []
        self._busy: set[Decoder] = set()
        self._closed = False
        self._lock = threading.Lock()

    @contextmanager
    def one(self) -> Iterator[Decoder]:
        with self._lock:
            decoder = self._idle.pop() if self._idle else Decoder()
            self._busy.add(decoder)
            if self._closed:
                decoder.stop()
        try:
            yield decoder
        finally:
            with self._lock:
                self._busy.remove(decoder)
                self._idle.append(decoder)
                if self._closed:
                    decoder.close()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for decoder in self._busy:
                decoder.stop()
            for decoder in self._idle:
                decoder.close()


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.decoder = Decoder()


_ours = _PerThread()
