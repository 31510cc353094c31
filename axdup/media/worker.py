"""Call a function in a child process, so that a decoder's crash or hang costs one file only.

The child is a plain subprocess, since `multiprocessing` and the pools built on it cannot start one
from a Dask worker. pictures/picture_calls.py and videos/video_calls.py list the calls.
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

from axdup.model.pictures import Failure

_SECONDS = 300  # for a picture

_Result = TypeVar("_Result")
Kind: TypeAlias = Literal["pictures", "videos"]
File: TypeAlias = tuple[str, str]  # a path, and the digest that it must still have


class Request(NamedTuple):
    function: str
    files: list[tuple[bytes, str]]
    arguments: tuple[object, ...]
    seconds: float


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
        except BaseException:  # such as Ctrl-C. The next request would get this one's answer
            self.close()
            raise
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
