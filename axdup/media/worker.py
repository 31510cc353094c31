"""Call a function in a child process, so that a decoder's crash or hang costs one file only.

The child is a plain subprocess, since `multiprocessing` and the pools built on it cannot start one
from a Dask worker. The calls for pictures are here, and those for videos in videos/worker.py.
Each is for a file that must still have this digest.
"""

import os
import pickle
import select
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Literal, NamedTuple, TypeAlias, TypeVar

from axdup.model.assets import Assets, Tags
from axdup.model.changes import Makeup
from axdup.model.pictures import Failure, Fingerprint, Preview, Seen, Strip
from axdup.model.rule import Finding

_SECONDS = 300  # for a picture

_Result = TypeVar("_Result")
Kind: TypeAlias = Literal["pictures", "videos"]
File: TypeAlias = tuple[str, str]  # a path, and the digest that it must still have


class Request(NamedTuple):
    function: str
    files: list[tuple[bytes, str]]
    arguments: tuple[object, ...]
    seconds: float


class Loaded(NamedTuple):
    digest: bytes
    status: bytes  # after the read, as fs/statuses.py packs it


def glance(path: str, digest: str, thorough: bool = False) -> Seen:
    return this_thread.pictures.glance(os.fsencode(path), digest, thorough)


def fingerprint(path: str, digest: str) -> Fingerprint | Failure:
    return _call(Fingerprint, "pictures.fingerprint:fingerprint", [(path, digest)])


def pixel_digest(path: str, digest: str) -> str | Failure:
    return _call(str, "pictures.pixel_digest:pixel_digest", [(path, digest)])


def preview(path: str, digest: str, side: int) -> Preview | Failure:
    return _call(Preview, "pictures.picture_preview:preview", [(path, digest)], side)


def assets(path: str, digest: str, examine: bool = True) -> Assets | Failure:
    """Those of the content alone."""
    return _call(Assets, "parts.picture_assets:assets_of", [(path, digest)], examine)


def sidecar(path: str) -> Tags | Failure:
    return _call(Tags, "pictures.read_picture:sidecar", [], os.fsencode(path))


def header_tags(data: bytes, name: str) -> Tags | Failure:
    """From the start of a picture that need not be on disk."""
    found = _call(Assets, "parts.picture_assets:assets_of", [], data, name, False)
    return found if isinstance(found, Failure) else found.tags


def compare(version: File, keeper: File) -> Finding | Failure:
    return _call(Finding, "pictures.compare_pixels:compare", [version, keeper])


def strip(path: str, digest: str) -> Strip | Failure:
    return _call(Strip, "pictures.strip:strip", [(path, digest)])


def makeup(path: str, digest: str) -> Makeup | Failure:
    return _call(Makeup, "pictures.picture_soundness:makeup_of_picture", [(path, digest)])


def _call(
    returns: type[_Result], function: str, files: Sequence[File], *arguments: object
) -> _Result | Failure:
    return this_thread.pictures.call(returns, f"axdup.media.{function}", files, *arguments)


class Decoder:
    """A child, for one thread at a time. It ends when its input closes, so never outlives us."""

    def __init__(self, kind: Kind = "pictures") -> None:
        self._kind = kind
        self._child: subprocess.Popen[bytes] | None = None
        self._parent = 0  # a fork inherits the pipes, and must not talk on them
        self._stopped = False

    def call(
        self,
        returns: type[_Result],
        function: str,
        files: Sequence[File],
        *arguments: object,
        seconds: float = 0,
    ) -> _Result | Failure:
        """The function is named as "module:name", so that only the child imports it.

        Before the arguments it gets each picture as its bytes and its path, or each video open.
        """
        paths = [(os.fsencode(path), digest) for path, digest in files]
        answer = self.ask(Request(function, paths, arguments, seconds or _SECONDS))
        assert isinstance(answer, (returns, Failure))
        return answer

    def load(self, path: bytes) -> Loaded | Failure:
        """The child holds the picture, so the next call for this digest needs no read."""
        return self.call(Loaded, "axdup.media.pictures.read_picture:load", [], path)

    def glance(self, path: bytes, digest: str, thorough: bool = False) -> Seen:
        file = os.fsdecode(path), digest
        found = self.call(Seen, "axdup.media.pictures.read_picture:glance", [file], thorough)
        return Seen(found) if isinstance(found, Failure) else found

    def ask(self, request: Request) -> object:
        if self._stopped:
            return Failure("The scan was stopped", lasting=False)
        child = self._running()
        assert child.stdin and child.stdout
        try:
            pickle.dump(request, child.stdin)
            child.stdin.flush()
            waiting = select.poll()
            waiting.register(child.stdout)
            if waiting.poll(request.seconds * 1000):
                return pickle.load(child.stdout)
            why = f"Decoding took over {request.seconds} s"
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
                [sys.executable, "-P", "-m", "axdup.media.child", self._kind],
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
        self.pictures, self.videos = Decoder("pictures"), Decoder("videos")


this_thread = _PerThread()
