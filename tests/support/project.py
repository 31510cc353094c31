"""A throw-away copy of the ExAx project, with its server. The tests use it too."""

import os
import resource
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Self

CHECKOUT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def _limit_open_files() -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))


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
            self._server = subprocess.Popen(
                [*self.prefix, BIN / "ax", "server"],
                cwd=self.path,
                env=self.environment,
                stdout=file,
                stderr=file,
                preexec_fn=_limit_open_files,
            )
        while b"Serving on" not in log.read_bytes():
            if self._server.poll() is not None:
                raise RuntimeError(f"The server did not start:\n{log.read_text()}")
            time.sleep(0.02)
        return self

    def __exit__(self, *_: object) -> None:
        self._server.send_signal(signal.SIGTERM)
        self._server.wait()
        shutil.rmtree(self._sockets, ignore_errors=True)

    def start(self, *arguments: str, **variables: str | Path) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [*self.prefix, BIN / "ax", *arguments],
            cwd=self.path,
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
