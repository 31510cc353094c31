"""A Dask client that never waits long. Dask's own would wait for ever on a silent scheduler."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from distributed import Client, Future, KilledWorker, Security

from axdup.display import quote
from axdup.model.settings import ClusterSettings
from axdup.runners.dask_errors import ClusterError

PATIENCE = 12  # seconds; two waits in a row still end within 30
_KEPT = "Finished work is kept."


def words(error: BaseException) -> str:
    """The first cause, which Dask wraps in a general timeout."""
    while error.__cause__ and str(error.__cause__):
        error = error.__cause__
    if isinstance(error, TimeoutError):
        return f"no answer in {PATIENCE} s"
    return quote(" ".join(str(error).split()).rpartition(">: ")[2].rstrip(".")[:200])


@asynccontextmanager
async def connected(cluster: ClusterSettings) -> AsyncIterator["Connection"]:
    for name in "distributed", "tornado", "asyncio":  # they log tracebacks of what we explain
        logging.getLogger(name).setLevel(logging.CRITICAL)
    address = cluster.address
    try:
        options = dict(asynchronous=True, set_as_default=False, timeout=PATIENCE - 1)
        starting = Client(address, security=Security(**cluster.tls), **options)
        client = await asyncio.wait_for(starting, PATIENCE)
    except (OSError, ValueError, TypeError, RuntimeError, ImportError) as error:
        raise ClusterError(
            f"Cannot reach the Dask scheduler at {quote(address)}: {words(error)}."
        ) from None
    try:
        yield Connection(client, quote(address))
    finally:
        with suppress(OSError):
            await asyncio.wait_for(client.close(), 2)


class Connection:
    def __init__(self, client: Client, address: str) -> None:
        self._client, self.address = client, address

    def _lost(self) -> ClusterError:
        return ClusterError(f"Lost the Dask scheduler at {self.address}. {_KEPT}")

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
        raise ClusterError(f"The Dask scheduler at {self.address} has no workers. {_KEPT}")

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

    def submit(self, function: Callable[[bytes], bytes], payload: bytes) -> Awaitable[bytes | None]:
        """The result is None if every worker that tried it died."""
        return self._result(self._running().submit(function, payload, pure=False))

    async def _result(self, future: Future) -> bytes | None:
        try:
            return bytes(await future)
        except KilledWorker:
            return None
        except Exception as error:  # noqa: BLE001 - as above
            if future.status != "error":
                raise self._lost() from None
            raise ClusterError(f"A Dask worker failed: {words(error)}. {_KEPT}") from None
