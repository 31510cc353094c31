"""Count the system calls of a command, and make one of them fail or kill the process."""

import builtins
import errno
import fcntl
import io
import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple, TypeVar

from bench.faults.decay import PageCache, decayed
from bench.faults.journals import LOSSES

KINDS = ("error", "late", "lasting", "kill", "decay", "stale", "journal")
KILLED = 9  # the exit code

# The errors that each call can give, by its manual. "create" is an `open` that makes a file.
_READING = {
    "open": "EIO EACCES EMFILE ESTALE",
    "flock": "ENOLCK EAGAIN EACCES EBADF",
    **dict.fromkeys(("stat", "lstat", "readlink", "listdir", "scandir"), "EIO EACCES ESTALE"),
    **dict.fromkeys(("fstat", "read", "pread", "preadv", "statvfs", "fstatvfs"), "EIO ESTALE"),
    **dict.fromkeys(("getxattr", "listxattr"), "EIO ESTALE"),
    "fsync": "EIO ENOSPC EDQUOT EINVAL",
}
_CHANGING = {
    **dict.fromkeys(("create", "mkdir", "symlink"), "EIO ENOSPC EDQUOT EACCES EROFS"),
    **dict.fromkeys(("rename", "renameat2", "replace"), "EIO ENOSPC EACCES EBUSY EROFS"),
    **dict.fromkeys(("unlink", "rmdir"), "EIO EACCES EBUSY EROFS"),
    **dict.fromkeys(("write", "sendfile", "setxattr", "ioctl"), "EIO ENOSPC EDQUOT"),
    **dict.fromkeys(("utime", "chmod", "fchmod", "fchown"), "EIO EROFS"),
    "link": "EIO ENOSPC EMLINK EPERM",
}
# What NFS answers when a call that it carried out is sent again.
_REPEATED = {
    **dict.fromkeys(("rename", "renameat2", "replace", "unlink", "rmdir"), "ENOENT"),
    **dict.fromkeys(("link", "symlink", "mkdir"), "EEXIST"),
}
_NOT_IN_OS = {"create", "renameat2", "flock", "ioctl"}
_Result = TypeVar("_Result")
_readlink = os.readlink  # before it becomes a step


class Fault(NamedTuple):
    """The kinds:

    - error: the call fails, and does nothing. A write leaves half of its bytes.
    - late: the call takes effect, and reports an error all the same, as on a share.
    - lasting: it and all later changes fail, as on a disk that turned read-only.
    - kill: the process dies before the call, or in the middle of a write.
    - decay: the disk changes a byte, of a fresh copy at its write or of a file at rest.
    - stale: as decay, but the page cache still has the good bytes.
    - journal: a journal is deleted, or gets a hole.
    """

    kind: str
    call: str  # or between two commands: "file", or one of LOSSES
    number: int  # among the command's calls of that name; or how many commands have run
    detail: str = ""  # the error, or the number of the file or journal

    @property
    def is_between_commands(self) -> bool:
        return self.call in ("file", *LOSSES)

    def __str__(self) -> str:
        return ":".join(map(str, self))

    @classmethod
    def parse(cls, text: str) -> "Fault":
        kind, call, number, detail = text.split(":")
        return cls(kind, call, int(number), detail)


def faults_at(call: str, number: int, choose: Callable[[list[str]], str]) -> list[Fault]:
    """A kill before a call that only reads leaves what a kill before the next change leaves."""
    if call in _READING:
        return [Fault("error", call, number, choose(_READING[call].split()))]
    return [
        Fault("error", call, number, choose(_CHANGING[call].split())),
        Fault("late", call, number, choose(["EIO", _REPEATED.get(call, "ETIMEDOUT")])),
        Fault("lasting", call, number, "EROFS"),
        Fault("kill", call, number),
    ]


class Calls:
    """Stands between Python and the system for the rest of the process's life."""

    def __init__(self, folders: tuple[str, ...], states: str) -> None:
        self._folders = folders  # calls on other paths are no steps
        self._states = states  # how the paths of the state folders begin
        self._watching = False
        self._fault: Fault | None = None
        self._counts: Counter[str] = Counter()
        self._descriptors: set[int] = set()
        self.steps: list[tuple[str, int]] = []
        self.copies: list[int] = []  # the numbers of the writes that make a user's file
        self.cache = PageCache()
        self.struck = False
        self.refused: set[str] = set()  # the calls that failed with no effect, as "rmdir EBUSY"
        self.trace = False

    @contextmanager
    def watching(self, fault: Fault | None) -> Iterator[None]:
        self._fault, self._counts, self.steps, self.struck = fault, Counter(), [], False
        self.refused, self.copies = set(), []
        self._watching = True
        try:
            yield
        finally:
            self._watching = False

    def release(self) -> None:
        """Close what a command left open, as the end of its process would."""
        while self._descriptors:
            with suppress(OSError):
                os.close(self._descriptors.pop())

    def step(
        self, call: str, function: Callable[..., _Result], *given: object, **keywords: object
    ) -> _Result:
        if not self._watching or not self._is_ours(given[-1] if call == "symlink" else given[0]):
            return function(*given, **keywords)
        self._counts[call] += 1
        self.steps.append((call, self._counts[call]))
        fault = self._fault
        if call == "write" and not fault and self._is_a_copy(given[0]):
            self.copies.append(self._counts[call])
        strikes = fault is not None and (fault.call, fault.number) == self.steps[-1]
        if fault and self.struck and fault.kind == "lasting" and call in _CHANGING:
            strikes = True
        if self.trace:
            mark = "FAULT" if strikes else ""
            print(f"{mark:>7} {call}:{self._counts[call]} {given!a:.220}", flush=True)
        if not fault or not strikes:
            return function(*given, **keywords)
        self.struck = True
        if fault.kind in ("decay", "stale"):
            descriptor, data = given
            assert isinstance(descriptor, int)
            assert isinstance(data, bytes | bytearray | memoryview)
            if fault.kind == "stale":
                self.cache.hold(descriptor, bytes(data), is_written=False)
            return function(descriptor, decayed(bytes(data)))
        if fault.kind == "late":
            result = function(*given, **keywords)
            if call == "create":  # a real one that fails leaves no descriptor open
                assert isinstance(result, int)
                os.close(result)
        elif call == "write" and fault.kind != "lasting":
            descriptor, data = given
            assert isinstance(data, bytes | bytearray | memoryview)
            function(descriptor, bytes(data)[: len(data) // 2])
        if fault.kind == "kill":
            os._exit(KILLED)
        if fault.kind != "late":
            self.refused.add(f"{call} {fault.detail}")
        code = getattr(errno, fault.detail)
        raise OSError(code, os.strerror(code))

    def _is_a_copy(self, descriptor: object) -> bool:
        path = _readlink(f"/proc/self/fd/{descriptor}")
        return path.endswith(".tmp") and not path.startswith(self._states)

    def _is_ours(self, target: object) -> bool:
        if isinstance(target, str | bytes | os.PathLike):
            path = os.fsdecode(target)
            return path.startswith(self._folders) or not path.startswith("/")
        return True

    def install(self) -> None:
        os_open: Callable[..., int] = os.open
        io_open: Callable[..., object] = io.open
        os_close, os_write = os.close, os.write
        step, descriptors = self.step, self._descriptors

        def open_and_note(*given: object, **keywords: object) -> int:
            descriptor = os_open(*given, **keywords)
            if self._watching:
                descriptors.add(descriptor)
            return descriptor

        def open_descriptor(path: object, flags: int, *rest: object, **keywords: object) -> int:
            creates = flags & os.O_CREAT or flags & os.O_TMPFILE == os.O_TMPFILE
            call = "create" if creates else "open"
            return step(call, open_and_note, path, flags, *rest, **keywords)

        def close(descriptor: int) -> None:
            descriptors.discard(descriptor)
            os_close(descriptor)

        class Writer(io.FileIO):
            def write(self, data: object) -> int:
                return step("write", os_write, self.fileno(), data)

        def open_file(file: object, mode: str = "r", *rest: object, **keywords: object) -> object:
            if not self._watching:
                return io_open(file, mode, *rest, **keywords)
            owns = bool(keywords.get("closefd", True))
            if not isinstance(file, int):
                file = open_descriptor(file, _flags(mode), 0o666)
            if owns:
                descriptors.discard(file)
            if "r" in mode or "+" in mode:
                return io_open(file, mode, *rest, **keywords)
            buffered = io.BufferedWriter(Writer(file, "w", owns))
            return buffered if "b" in mode else io.TextIOWrapper(buffered)

        self.cache.install()
        for name in (_READING | _CHANGING).keys() - _NOT_IN_OS:
            setattr(os, name, self._as_step(name, getattr(os, name)))
        for name in "flock", "ioctl":
            setattr(fcntl, name, self._as_step(name, getattr(fcntl, name)))
        vars(os).update(open=open_descriptor, close=close, remove=os.unlink)
        for module in builtins, io:
            vars(module).update(open=open_file)

    def _as_step(self, name: str, function: Callable[..., object]) -> Callable[..., object]:
        def call(*given: object, **keywords: object) -> object:
            if self._watching:
                return self.step(name, function, *given, **keywords)
            return function(*given, **keywords)

        return call


def _flags(mode: str) -> int:
    access = os.O_RDWR if "+" in mode else os.O_RDONLY if "r" in mode else os.O_WRONLY
    for letter, flag in ("w", os.O_TRUNC), ("x", os.O_EXCL), ("a", os.O_APPEND):
        if letter in mode:
            return access | os.O_CREAT | flag
    return access
