"""A Dask client that never waits long. Dask's own would wait for ever on a silent scheduler."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from distributed import Client, KilledWorker, Security

from axdup.display import quote
from axdup.model.errors import AxdupError
from axdup.model.settings import ClusterSettings

PATIENCE = 12  # seconds; two waits in a row still end within 30
_KEPT = "Finished work is kept."

_Result = TypeVar("_Result")


def words(error: BaseException) -> str:
    """The first cause, which Dask wraps in a general timeout."""
    while error.__cause__ and str(error.__cause__):
        error = error.__cause__
    if isinstance(error, TimeoutError):
        return f"no answer in {PATIENCE} s"
    return quote(" ".join(str(error).split()).rpartition(">: ")[2].rstrip(".")[:200])


@contextmanager
def connected(cluster: ClusterSettings) -> Iterator["Connection"]:
    with _silencing("distributed", "tornado", "asyncio"), _loop_in_a_thread() as loop:
        connection = Connection(loop, quote(cluster.address))
        connection.start(connection.open(cluster)).result()
        try:
            yield connection
        finally:
            connection.start(connection.close()).result()


@contextmanager
def _silencing(*names: str) -> Iterator[None]:
    """They log tracebacks of what we explain."""
    levels = {logger: logger.level for logger in map(logging.getLogger, names)}
    for logger in levels:
        logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)


@contextmanager
def _loop_in_a_thread() -> Iterator[asyncio.AbstractEventLoop]:
    """The caller's thread may run a loop already, as a notebook's does."""
    loop, stop = asyncio.new_event_loop(), asyncio.Event()

    def run() -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:  # it cancels what is left
            runner.run(stop.wait())

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    try:
        yield loop
    finally:
        loop.call_soon_threadsafe(stop.set)
        thread.join(2)


class Connection:
    """Give its coroutines to `start`."""

    def __init__(self, loop: asyncio.AbstractEventLoop, address: str) -> None:
        self._loop, self.address = loop, address

    def start(self, coroutine: Coroutine[Any, Any, _Result]) -> Future[_Result]:
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop)

    async def open(self, cluster: ClusterSettings) -> None:
        try:
            options = dict(asynchronous=True, set_as_default=False, timeout=PATIENCE - 1)
            starting = Client(cluster.address, security=Security(**cluster.tls), **options)
            self._client: Client = await asyncio.wait_for(starting, PATIENCE)
        except (OSError, ValueError, TypeError, RuntimeError, ImportError) as error:
            raise AxdupError(
                f"Cannot reach the Dask scheduler at {self.address}: {words(error)}."
            ) from None

    async def close(self) -> None:
        with suppress(OSError):
            await asyncio.wait_for(self._client.close(), 2)

    def _lost(self) -> AxdupError:
        return AxdupError(f"Lost the Dask scheduler at {self.address}. {_KEPT}")

    def _running(self) -> Client:
        if self._client.status != "running":
            raise self._lost()
        return self._client

    async def workers(self) -> dict[str, int]:
        """Their threads, by address. There is at least one: a worker may take a moment to start."""
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            try:
                if found := await asyncio.wait_for(self._running().nthreads(), PATIENCE):
                    return dict(found)
            except OSError:
                raise self._lost() from None
            await asyncio.sleep(0.2)
        raise AxdupError(f"The Dask scheduler at {self.address} has no workers. {_KEPT}")

    async def call(
        self, worker: str | None, function: Callable[..., object], *arguments: object
    ) -> object:
        """On one worker, or on the scheduler. Returns an exception rather than raising it."""
        client = self._running()
        try:
            if worker is None:
                call = client.run_on_scheduler(function, *arguments)
                return await asyncio.wait_for(call, PATIENCE)
            call = client.run(function, *arguments, workers=[worker])
            return (await asyncio.wait_for(call, PATIENCE))[worker]
        except Exception as error:  # noqa: BLE001 - whatever the other process raised
            return error

    async def submit(self, function: Callable[[bytes], bytes], payload: bytes) -> bytes | None:
        """The result is None if every worker that tried it died."""
        future = self._running().submit(function, payload, pure=False)
        try:
            return bytes(await future)
        except KilledWorker:
            return None
        except Exception as error:  # noqa: BLE001 - as above
            if future.status != "error":
                raise self._lost() from None
            raise AxdupError(f"A Dask worker failed: {words(error)}. {_KEPT}") from None
