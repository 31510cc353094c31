"""Keep every worker busy, with a bounded number of batches under way."""

import asyncio
import pickle
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import mean
from typing import Generic, TypeAlias, TypeVar

from axdup.display import counted
from axdup.model.files import Files, HashKind
from axdup.model.pictures import Failure, Seen
from axdup.model.settings import Settings
from axdup.model.videos import Outline
from axdup.runners.dask_batches import Batches
from axdup.runners.dask_checks import Checks
from axdup.runners.dask_client import Connection, connected
from axdup.scanning import cluster_tasks
from axdup.scanning.cluster_requests import Outcome, ToDecode, ToHash

_UNDER_WAY = 3  # batches for each thread
_WATCH_SECONDS = 1.0

Request = TypeVar("Request", bound=ToHash | ToDecode)
Result = TypeVar("Result")
Receiver: TypeAlias = Callable[[slice, list[Result]], None]  # a batch's place, and its results


@dataclass(frozen=True)
class _Work(Generic[Request, Result]):
    name: str
    function: Callable[[Sequence[Request]], list[Result]]  # runs on the workers
    requests: Sequence[Request]
    receive: Receiver[Result]


class Dispatcher:
    """Passes on results as they come. A batch that no trusted worker finished is left out."""

    def __init__(self, settings: Settings, files: Files | None) -> None:
        self._cluster = settings.cluster
        self._readers = settings.readers
        self._checks = Checks(settings, files)

    def check(self) -> None:
        """Raise ClusterError unless the scheduler and its workers can be used."""
        self.hash("sample", [], lambda batch, results: None)

    def hash(
        self,
        kind: HashKind,
        requests: Sequence[ToHash],
        receive: Receiver[Outcome],
        old_samples: bool = False,
    ) -> None:
        function = partial(cluster_tasks.hash_files, kind, self._readers, old_samples)
        asyncio.run(self._run(_Work(kind, function, requests, receive)))

    def fingerprint(self, requests: Sequence[ToDecode], receive: Receiver[Seen]) -> None:
        asyncio.run(
            self._run(_Work("fingerprint", cluster_tasks.fingerprint_files, requests, receive))
        )

    def outline(self, requests: Sequence[ToDecode], receive: Receiver[Outline | Failure]) -> None:
        asyncio.run(self._run(_Work("outline", cluster_tasks.outline_files, requests, receive)))

    async def _run(self, work: _Work[Request, Result]) -> None:
        async with connected(self._cluster) as connection:
            await self._checks.scheduler(connection)
            durations = await self._feed(connection, work)
        if durations:
            batches = counted(len(durations), "batch", "batches")
            print(f"Cluster: {work.name}s in {batches}, of {mean(durations):.2f} s on average.")

    async def _feed(self, connection: Connection, work: _Work[Request, Result]) -> list[float]:
        """Returns the seconds that each batch took."""
        batches = Batches(work.name, (request.size for request in work.requests))
        pending: dict[asyncio.Future[bytes | None], slice] = {}
        durations = []
        threads, watched = await self._checks.workers(connection), time.monotonic()
        while batches or pending:
            while batches and len(pending) < _UNDER_WAY * threads:
                batch = batches.take(threads)
                payload = pickle.dumps((work.function, work.requests[batch]))
                pending[
                    asyncio.ensure_future(connection.submit(cluster_tasks.perform, payload))
                ] = batch
            done, _ = await asyncio.wait(
                pending, timeout=_WATCH_SECONDS, return_when=asyncio.FIRST_COMPLETED
            )
            for future in sorted(done, key=lambda future: bool(future.exception())):  # errors last
                batch = pending.pop(future)
                if (data := future.result()) is None:
                    continue
                answer: cluster_tasks.Answer[Result] = pickle.loads(data)
                if answer.worker not in self._checks.passed:  # it has just joined
                    threads = await self._checks.workers(connection)
                if answer.worker in self._checks.passed:
                    batches.learn(batch, answer.seconds)
                    durations.append(answer.seconds)
                    work.receive(batch, answer.results)
            if pending and time.monotonic() - watched > _WATCH_SECONDS:
                threads, watched = await self._checks.workers(connection), time.monotonic()
        return durations
