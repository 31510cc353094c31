"""Start a Python program as a fork of a process that has the program's imports behind it.

An earlier release's interpreter runs this too, so it imports only the standard library.
"""

import atexit
import gc
import os
import pickle
import resource
import runpy
import select
import signal
import socket
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, Any, NoReturn, Self, cast

FOLDER = "AXDUP_TESTS_WARM"  # names the folder that has a socket for each kind of program


@contextmanager
def running(kind: str, *command: Any, **options: Any) -> Iterator[None]:
    """The command calls `serve`."""
    with _socket() as listener:
        listener.bind(f"{os.environ[FOLDER]}/{kind}")
        listener.listen()
        streams: Any = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        arguments = [*command, kind, str(listener.fileno())]
        server = subprocess.Popen(arguments, pass_fds=[listener.fileno()], **streams, **options)
    with server:
        yield


def start(kind: str, command: Sequence[Any], **options: Any) -> subprocess.Popen[Any]:
    """Like `Popen`, for a script or a `python -m`. Outside the tests it is `Popen`."""
    if FOLDER in os.environ and not _read_at_start(options.get("env") or os.environ):
        return cast("subprocess.Popen[Any]", _Process(kind, command, **options))
    return subprocess.Popen(command, **options)


def _read_at_start(environment: Mapping[str, str]) -> bool:
    return any(name == "PYTHONPATH" or name.startswith("DASK_") for name in environment)


class _Process:
    """As much of a `Popen` as its users need."""

    def __init__(
        self,
        kind: str,
        command: Sequence[Any],
        env: Mapping[str, str] | None = None,
        cwd: Any = ".",
        stdin: Any = subprocess.DEVNULL,
        stdout: Any = subprocess.DEVNULL,
        stderr: Any = 2,
        errors: str | None = None,
        process_group: int | None = None,
        start_new_session: bool = False,
        umask: int = -1,
    ) -> None:
        self.returncode: int | None = None
        self._ended = -1
        self._connection = _socket()
        self._connection.connect(f"{os.environ[FOLDER]}/{kind}")
        words, environment = list(map(str, command)), dict(os.environ if env is None else env)
        request = words, environment, os.path.abspath(cwd), process_group, start_new_session, umask
        with ExitStack() as stack:
            self.stdin, its_input = _stream(stack, stdin, "w", errors)
            self.stdout, its_output = _stream(stack, stdout, "r", errors)
            stderr = its_output if stderr == subprocess.STDOUT else stderr
            self.stderr, its_errors = _stream(stack, stderr, "r", errors)
            descriptors = [its_input, its_output, its_errors]
            socket.send_fds(self._connection, [pickle.dumps(request)], descriptors)
        pid, (self._ended,), _, _ = socket.recv_fds(self._connection, 20, 1)
        os.set_inheritable(self._ended, False)
        self.pid = int(pid)

    def poll(self) -> int | None:
        return self.wait() if self._has_ended(0) else None

    def wait(self, timeout: float | None = None) -> int:
        if not self._has_ended(timeout):
            raise subprocess.TimeoutExpired(str(self.pid), timeout or 0)
        if self.returncode is None:
            # It is left there, since a fork of this process may ask too.
            self.returncode = int(self._connection.recv(20, socket.MSG_PEEK))
        return self.returncode

    def _has_ended(self, timeout: float | None) -> bool:
        waiting = select.poll()
        waiting.register(self._ended)
        return bool(waiting.poll(None if timeout is None else timeout * 1000))

    def communicate(self, timeout: float | None = None) -> tuple[Any, ...]:
        with self, ThreadPoolExecutor() as threads:
            reads = [pipe and threads.submit(pipe.read) for pipe in (self.stdout, self.stderr)]
            try:
                self.wait(timeout)
            finally:
                self.kill()
            return tuple(read and read.result() for read in reads)

    def send_signal(self, number: int) -> None:
        with suppress(ProcessLookupError):
            signal.pidfd_send_signal(self._ended, number)

    def terminate(self) -> None:
        self.send_signal(signal.SIGTERM)

    def kill(self) -> None:
        self.send_signal(signal.SIGKILL)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for pipe in filter(None, (self.stdout, self.stderr, self.stdin)):
            pipe.close()
        self.wait()

    def __del__(self, close: Callable[[int], None] = os.close) -> None:
        self._connection.close()
        if self._ended >= 0:
            close(self._ended)


def _stream(stack: ExitStack, wanted: Any, mode: str, errors: str | None) -> tuple[Any, int]:
    """Our end, if it is a pipe, and the descriptor for the program."""
    ours: IO[Any] | None = None
    if wanted == subprocess.PIPE:
        end, theirs = os.pipe() if mode == "r" else reversed(os.pipe())
        ours = os.fdopen(end, mode if errors else f"{mode}b", errors=errors)
    elif wanted == subprocess.DEVNULL:
        theirs = os.open(os.devnull, os.O_RDWR)
    else:
        theirs = os.dup(wanted if isinstance(wanted, int) else wanted.fileno())
    stack.callback(os.close, theirs)
    return ours, theirs


def serve(prepare: Callable[[str], None]) -> None:
    """Until standard input closes. `prepare` gets the kind, when the first program is asked for."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    kind, listener = sys.argv[-2], _socket(fileno=int(sys.argv[-1]))
    if sys.stdin in select.select([listener, sys.stdin], [], [])[0]:
        return
    gc.disable()
    prepare(kind)
    gc.freeze()
    gc.enable()
    # As with a real child, the id of one that has ended is not free until its owner lets go.
    alive: dict[Any, tuple[int, socket.socket]] = {}  # by pidfd
    ended: dict[Any, int] = {}  # by connection
    while True:
        for ready in select.select([listener, sys.stdin, *alive, *ended], [], [])[0]:
            if ready is sys.stdin:
                os._exit(0)
            elif ready is listener:
                connection, _ = listener.accept()
                if not (pid := os.fork()):
                    for other in [listener, *alive, *ended, *(c for _, c in alive.values())]:
                        other.close()
                    _become(connection)
                alive[os.fdopen(os.pidfd_open(pid), "rb", 0)] = pid, connection
            elif ready in alive:
                pid, connection = alive.pop(ready)
                ready.close()
                with suppress(OSError):
                    connection.send(b"%d" % _exit_code(pid))
                ended[connection] = pid
            else:
                os.waitpid(ended.pop(ready), 0)
                ready.close()


def _exit_code(pid: int) -> int:
    status = os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
    assert status
    return status.si_status if status.si_code == os.CLD_EXITED else -status.si_status


def _become(connection: socket.socket) -> NoReturn:
    code = 1
    try:
        _run(_take_over(connection))
        code = 0
    except SystemExit as end:
        if isinstance(end.code, int | None):
            code = end.code or 0
        else:
            print(end.code, file=sys.stderr)
    except BaseException:  # noqa: BLE001 - as the interpreter does
        traceback.print_exc()
    finally:
        with suppress(BaseException):
            atexit._run_exitfuncs()
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(code)


def _take_over(connection: socket.socket) -> list[str]:
    with connection:
        request, streams, _, _ = socket.recv_fds(connection, 2**17, 3)
        words, environment, folder, group, new_session, umask = pickle.loads(request)
        if new_session:
            os.setsid()
        elif group is not None:
            os.setpgid(0, group)
        with os.fdopen(os.pidfd_open(os.getpid()), "rb", 0) as myself:
            socket.send_fds(connection, [b"%d" % os.getpid()], [myself.fileno()])
    for descriptor, source in enumerate(streams):
        os.dup2(source, descriptor)
        os.close(source)
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    if umask >= 0:
        os.umask(umask)
    time.tzset()
    tempfile.tempdir = None
    limit_open_files()
    return list(words)


def limit_open_files() -> None:
    """ExAx tries every descriptor up to the limit."""
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))


def _run(words: list[str]) -> None:
    if words[0] == sys.executable:
        sys.argv = words[words.index("-m") + 1 :]
        sys.modules.pop(sys.argv[0], None)
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        sys.argv = words
        runpy.run_path(words[0], run_name="__main__")


def _socket(**options: Any) -> socket.socket:
    return socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET, **options)


class Subprocess:
    """Takes the place of `subprocess` in a module, whose programs are then of this kind."""

    def __init__(self, kind: str) -> None:
        self.Popen = lambda command, **options: start(kind, command, **options)

    def __getattr__(self, name: str) -> Any:
        return getattr(subprocess, name)
