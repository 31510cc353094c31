"""A throw-away copy of the ExAx project, with its server. The tests use it too."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, Self

from tests.support import warm_processes

CHECKOUT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


class Project:
    def __init__(self, path: Path) -> None:
        self.path = path
        (path / "workdirs/dev").mkdir(parents=True)
        (path / "results").mkdir()
        shutil.copy(CHECKOUT / "accelerator.conf", path)
        shutil.copytree(CHECKOUT / "dev", path / "dev")
        self.state = path / "state"
        self.board = f"localhost:{free_port()}"
        self.environment = {**os.environ, "USER": "someone", "AXDUP_BOARD": self.board}
        self.environment["AXDUP_STATE"] = str(self.state)
        self.prefix: list[str] = []  # a command that the server and `ax` run under

    def __enter__(self) -> Self:
        self._sockets = tempfile.mkdtemp(prefix="axdup.", dir="/tmp")
        self.environment.update(AXDUP_SOCKETS=self._sockets, TMPDIR=self._sockets)
        log = self.path / "server.log"
        with log.open("wb") as file:
            self._server = self._start("server", env=self.environment, stdout=file, stderr=file)
        while b"Serving on" not in log.read_bytes():
            if self._server.poll() is not None:
                raise RuntimeError(f"The server did not start:\n{log.read_text()}")
            time.sleep(0.02)
        return self

    def __exit__(self, *_: object) -> None:
        self._server.send_signal(signal.SIGTERM)
        self._server.wait()
        shutil.rmtree(self._sockets, ignore_errors=True)

    def _start(self, *arguments: str, **options: Any) -> subprocess.Popen[str]:
        command = [*self.prefix, str(BIN / "ax"), *arguments]
        if self.prefix or warm_processes.FOLDER not in self.environment:
            limit = warm_processes.limit_open_files
            return subprocess.Popen(command, cwd=self.path, preexec_fn=limit, **options)
        return warm_processes.start("ax", command, cwd=self.path, **options)

    def start(self, *arguments: str, **variables: str | Path) -> subprocess.Popen[str]:
        return self._start(
            *arguments,
            env={**self.environment, **{name: str(value) for name, value in variables.items()}},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        )

    def ax(self, *arguments: str, **variables: str | Path) -> tuple[int, str]:
        """The exit code, and all that was printed."""
        process = self.start(*arguments, **variables)
        output, _ = process.communicate()
        return process.returncode, output
