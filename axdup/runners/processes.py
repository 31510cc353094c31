"""Run a function on many batches, in a pool of processes.

This process may have threads and open databases, so it cannot fork. The other ways in which
`multiprocessing` starts a process run the user's script again. So one new interpreter, the
host, loads each piece of work and forks workers for it, which share its imports and its data.
"""

import gc
import importlib
import multiprocessing
import os
import pickle
import select
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import suppress
from typing import IO, Any, TypeVar

from axdup.fs.system import usable_cores
from axdup.media import worker
from axdup.model.errors import AxdupError

Batch = TypeVar("Batch")
Result = TypeVar("Result")

_KILLED = (
    "One of the scan's processes was killed, perhaps for lack of memory."
    " Finished work is kept: scan again."
)


class Pool:
    """Call it as you would `map`. `modules` are loaded once, for all workers and their decoders."""

    def __init__(self, modules: Sequence[str] = (), workers: int = 0) -> None:
        self._modules, self._workers = modules, workers or usable_cores()
        self._host: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        """The first call that needs the host starts it. This lets it load in the meantime."""
        if self._workers > 1 and not self._host:
            self._host = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, *self._modules],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env={**os.environ, **worker.ENVIRONMENT},
                process_group=0,  # Ctrl-C reaches only us, and one signal ends even the decoders
            )

    def __call__(
        self, function: Callable[[Batch], Result], batches: Sequence[Batch]
    ) -> Iterator[Result]:
        """The function is pickled once, however many batches there are."""
        workers = min(self._workers, len(batches))
        if workers < 2:
            yield from map(function, batches)
            return
        self.start()
        host, left = self._host, len(batches)
        assert host and host.stdin and host.stdout
        try:
            pickle.dump((function, batches, workers), host.stdin, 5)
            host.stdin.flush()
            while left:
                if isinstance(result := pickle.load(host.stdout), Exception):
                    raise result
                left -= 1
                yield result
        except (BrokenPipeError, EOFError, pickle.UnpicklingError, BrokenExecutor):
            raise AxdupError(_KILLED) from None
        finally:
            if left:  # the next call would get this one's results
                self.close()

    def close(self) -> None:
        host, self._host = self._host, None
        if host:
            os.killpg(host.pid, signal.SIGKILL)
            with suppress(BrokenPipeError), host:  # closes the pipes, and waits
                pass
            host.wait()


def _host(modules: Sequence[str]) -> None:
    lifeline = os.dup(0)  # `multiprocessing` takes standard input from its workers
    with open(os.dup(1), "wb") as results:
        os.dup2(2, 1)  # so that what a library prints is no result
        gc.set_threshold(100_000)  # we make many objects, and few cycles
        for module in modules:
            with suppress(ImportError):  # which the work that needs it will report
                importlib.import_module(module)
        gc.freeze()  # or each worker would copy these pages in its search for cycles
        with suppress(EOFError, pickle.UnpicklingError):  # the caller was stopped
            while True:
                _serve(lifeline, results)


def _serve(lifeline: int, results: IO[bytes]) -> None:
    global _function
    _function, batches, workers = pickle.load(sys.stdin.buffer)
    fork = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(workers, fork, _start_worker, (lifeline, results)) as pool:
        try:
            for result in pool.map(_work_on, batches):
                _send(result, results)
        except Exception as error:  # noqa: BLE001 - the caller raises it
            error.add_note("".join(traceback.format_exception(error)))
            _send(error, results)
    del _function


def _send(value: object, results: IO[bytes]) -> None:
    try:
        pickle.dump(value, results)
        results.flush()
    except BrokenPipeError:
        os.killpg(0, signal.SIGKILL)


_function: Callable[[Any], object]


def _work_on(batch: object) -> object:
    return _function(batch)


def _start_worker(lifeline: int, results: IO[bytes]) -> None:
    def end_with_the_caller() -> None:
        hangup = select.poll()
        hangup.register(lifeline, select.POLLHUP)
        hangup.poll()  # returns when the caller is gone, even after SIGKILL
        os.killpg(0, signal.SIGKILL)

    results.close()  # or the caller would not see the host die
    worker.this_thread.pictures = worker.Decoder(forks=True)
    threading.Thread(target=end_with_the_caller, daemon=True).start()


if __name__ == "__main__":
    _host(sys.argv[1:])
