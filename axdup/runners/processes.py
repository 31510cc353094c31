"""Run a function on many batches, in a pool of processes.

This process may have threads and open databases, so it cannot fork. The other ways in which
`multiprocessing` starts a process run the user's script again. So a new interpreter loads the
work and forks the pool, whose workers then share its imports and its data.
"""

import multiprocessing
import os
import pickle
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
from axdup.model.errors import AxdupError

Batch = TypeVar("Batch")
Result = TypeVar("Result")

_KILLED = (
    "One of the scan's processes was killed, perhaps for lack of memory."
    " Finished work is kept: scan again."
)


def in_processes(
    function: Callable[[Batch], Result], batches: Sequence[Batch], workers: int = 0
) -> Iterator[Result]:
    """Like `map`. The function is pickled once, however many batches there are."""
    workers = min(workers or usable_cores(), len(batches))
    if workers < 2:
        yield from map(function, batches)
        return
    host = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
        process_group=0,  # Ctrl-C reaches only us, and one signal ends the pool and its decoders
    )
    assert host.stdin and host.stdout
    try:
        pickle.dump((function, batches, workers), host.stdin, 5)
        host.stdin.flush()
        for _ in batches:
            if isinstance(result := pickle.load(host.stdout), Exception):
                raise result
            yield result
        host.stdout.read()  # until the workers have ended
    except (BrokenPipeError, EOFError, pickle.UnpicklingError, BrokenExecutor):
        raise AxdupError(_KILLED) from None
    finally:
        os.killpg(host.pid, signal.SIGKILL)
        with suppress(BrokenPipeError), host:  # closes the pipes, and waits
            pass
        host.wait()


def _host() -> None:
    global _function
    lifeline = os.dup(0)  # `multiprocessing` takes standard input from its workers
    with open(os.dup(1), "wb") as results:
        os.dup2(2, 1)  # so that what a library prints is no result
        try:
            _function, batches, workers = pickle.load(sys.stdin.buffer)
        except (EOFError, pickle.UnpicklingError):  # the caller was stopped
            return
        fork = multiprocessing.get_context("fork")
        with ProcessPoolExecutor(workers, fork, _start_worker, (lifeline, results)) as pool:
            try:
                for result in pool.map(_work_on, batches):
                    _send(result, results)
            except Exception as error:  # noqa: BLE001 - the caller raises it
                error.add_note("".join(traceback.format_exception(error)))
                _send(error, results)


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
        os.read(lifeline, 1)  # returns when the caller is gone, even after SIGKILL
        os.killpg(0, signal.SIGKILL)

    results.close()  # or the caller would not see the host die
    threading.Thread(target=end_with_the_caller, daemon=True).start()


if __name__ == "__main__":
    _host()
