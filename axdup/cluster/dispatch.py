"""Keep every worker busy, with a bounded number of batches under way."""

import asyncio
import pickle
import time
from collections.abc import Callable, Sequence
from typing import Any

from axdup.cluster import tasks
from axdup.cluster.batching import Batches
from axdup.cluster.checks import Checks
from axdup.cluster.connection import Connection, connected
from axdup.model.display import counted
from axdup.model.files import Files
from axdup.model.settings import Settings

_UNDER_WAY = 3  # batches for each thread
_WATCH_SECONDS = 1.0

Receiver = Callable[[slice, list[Any]], None]


class Dispatcher:
    def __init__(self, settings: Settings, files: Files | None) -> None:
        self._cluster = settings.cluster
        self._readers = settings.readers
        self._checks = Checks(settings, files)

    def run(self, work: tasks.Work, requests: Sequence[tasks.Request], receive: Receiver) -> None:
        """Pass on the results as they come. A batch that no trusted worker finished is left out."""

        async def session() -> None:
            async with connected(self._cluster) as connection:
                await self._checks.scheduler(connection)
                await self._feed(connection, work, requests, receive)

        asyncio.run(session())

    async def _feed(
        self,
        connection: Connection,
        work: tasks.Work,
        requests: Sequence[tasks.Request],
        receive: Receiver,
    ) -> None:
        batches = Batches(work, (size for _, size, _ in requests))
        pending: dict[asyncio.Future[bytes | None], slice] = {}
        durations = []
        threads, watched = await self._checks.workers(connection), time.monotonic()
        while batches or pending:
            while batches and len(pending) < _UNDER_WAY * threads:
                batch = batches.take(threads)
                payload = pickle.dumps((work, requests[batch], self._readers))
                pending[asyncio.ensure_future(connection.submit(tasks.perform, payload))] = batch
            done, _ = await asyncio.wait(
                pending, timeout=_WATCH_SECONDS, return_when=asyncio.FIRST_COMPLETED
            )
            for future in sorted(done, key=lambda future: bool(future.exception())):  # errors last
                batch = pending.pop(future)
                if (data := future.result()) is None:
                    continue
                answer: tasks.Answer = pickle.loads(data)
                if answer.worker not in self._checks.passed:  # it has just joined
                    threads = await self._checks.workers(connection)
                if answer.worker in self._checks.passed:
                    batches.learn(batch, answer.seconds)
                    durations.append(answer.seconds)
                    receive(batch, answer.results)
            if pending and time.monotonic() - watched > _WATCH_SECONDS:
                threads, watched = await self._checks.workers(connection), time.monotonic()
        if durations:
            mean, count = (
                sum(durations) / len(durations),
                counted(len(durations), "batch", "batches"),
            )
            print(f"Cluster: {work}s in {count}, of {mean:.2f} s on average.")
