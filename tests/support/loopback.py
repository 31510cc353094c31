"""A real Dask cluster on the loopback, as separate processes. The tests use it too."""

import os
import subprocess
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self

from tests.support import warm_processes
from tests.support.project import BIN, free_port


class Cluster:
    def __init__(self, folder: Path, *options: str, protocol: str = "tcp") -> None:
        """`options` go to the scheduler and to every worker."""
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._port = folder, free_port()
        self._options = ["--no-dashboard", "--host=127.0.0.1", f"--protocol={protocol}", *options]
        self._options.append("--dashboard-address=127.0.0.1:0")
        self._processes: list[subprocess.Popen[bytes]] = []
        self.address = f"{protocol}://127.0.0.1:{self._port}"

    def __enter__(self) -> Self:
        self.scheduler = self._start(["scheduler", f"--port={self._port}"], b"Scheduler at")
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._processes:
            process.kill()
            process.wait()

    def add_worker(
        self, prefix: Sequence[str] = (), port: int = 0, **variables: str
    ) -> subprocess.Popen[bytes]:
        """With one thread, and no nanny to start it again."""
        command = ["worker", self.address, "--nthreads=1", "--no-nanny", f"--worker-port={port}"]
        command.append(f"--local-directory={self._folder}")
        return self._start(command, b"Registered to", prefix, **variables)

    def _start(
        self, command: list[str], ready: bytes, prefix: Sequence[str] = (), **variables: str
    ) -> subprocess.Popen[bytes]:
        log = self._folder / f"{command[0]}-{len(self._processes)}.log"
        start: Any = subprocess.Popen if prefix else partial(warm_processes.start, "dask")
        with log.open("wb") as file:
            process: subprocess.Popen[bytes] = start(
                [*prefix, BIN / "dask", *command, *self._options],
                cwd=self._folder,
                env={**os.environ, **variables},
                stdout=file,
                stderr=file,
            )
        self._processes.append(process)
        while ready not in log.read_bytes():
            if process.poll() is not None:
                raise RuntimeError(f"dask {command[0]} did not start:\n{log.read_text()}")
            time.sleep(0.02)
        return process
