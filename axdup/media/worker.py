"""Call a function in a child process, so that a decoder's crash or hang costs one file only.

The child is a plain subprocess, since `multiprocessing` and the pools built on it cannot start one
from a Dask worker. pictures/picture_calls.py and videos/video_calls.py list the calls.
"""

import gc
import os
import pickle
import pkgutil
import select
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Literal, NamedTuple, NoReturn, TypeAlias, TypeVar

from axdup.fs.system import close_all_from
from axdup.model.pictures import Failure

_SECONDS = 300  # for a picture
# For a process that works on pictures, on one core. It keeps the memory that it frees, up to a
# point, since getting it from the kernel again for each picture costs as much as some decoding.
ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(64 * 2**20),
}

_Result = TypeVar("_Result")
Kind: TypeAlias = Literal["pictures", "videos"]
File: TypeAlias = tuple[str, str]  # a path, and the digest that it must still have


class Request(NamedTuple):
    function: str
    files: list[tuple[bytes, str]]
    arguments: tuple[object, ...]
    seconds: float


class _Fork:
    """A child that has our imports already, with as much of `Popen` as a `Decoder` uses."""

    def __init__(self, kind: Kind) -> None:
        (its_input, requests), (answers, its_output) = os.pipe(), os.pipe()
        self.pid = os.fork()
        if not self.pid:
            self._serve(kind, its_input, its_output)
        os.close(its_input)
        os.close(its_output)
        self.stdin, self.stdout = os.fdopen(requests, "wb"), os.fdopen(answers, "rb")

    @staticmethod
    def _serve(kind: Kind, requests: int, answers: int) -> NoReturn:
        try:
            gc.freeze()  # the parent's garbage must not close files here
            for number, source in enumerate((requests, answers, os.open(os.devnull, os.O_WRONLY))):
                os.dup2(source, number)
            close_all_from(3)
            pkgutil.resolve_name("axdup.media.child:serve")(kind)
        finally:
            os._exit(0)

    def poll(self) -> int | None:
        """None while it runs."""
        if self.pid and os.waitpid(self.pid, os.WNOHANG)[0]:
            self.pid = 0
        return None if self.pid else 0

    def kill(self) -> None:
        if self.pid:
            os.kill(self.pid, signal.SIGKILL)

    def wait(self) -> None:
        if self.pid:
            os.waitpid(self.pid, 0)
            self.pid = 0

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        with self.stdin, self.stdout:
            pass


class Decoder:
    """A child, for one thread at a time. It ends when its input closes, so never outlives us."""

    def __init__(self, kind: Kind = "pictures", *, forks: bool = False) -> None:
        """Only a process in which no other thread does any work may fork its child."""
        self._kind, self._forks = kind, forks
        self._child: subprocess.Popen[bytes] | _Fork | None = None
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

    def _running(self) -> subprocess.Popen[bytes] | _Fork:
        if not self._child or self._parent != os.getpid() or self._child.poll() is not None:
            self._child = _Fork(self._kind) if self._forks else self._start()
            self._parent = os.getpid()
        return self._child

    def _start(self) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "axdup.media.child", self._kind],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, **ENVIRONMENT},
        )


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
