"""Start a private server for one task, and leave nothing of it behind."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from axdup.catalogue.state_folder import URD_USER, State
from axdup.engine.variables import RUN_DIR
from axdup.fs import progress

SERVER_DIED = 70  # the host's exit code

_PREFIX = "axdup-run."


@dataclass(frozen=True)
class Host:
    process: subprocess.Popen[bytes]
    run_dir: Path

    def wait(self, listener: progress.Listener | None = None) -> int:
        if listener:
            with open(self.run_dir / "progress") as file:
                rest = ""
                while self.process.poll() is None:
                    time.sleep(0.05)
                    rest = progress.replay(rest + file.read(), listener)
        return self.process.wait()

    def log(self) -> str:
        return (self.run_dir / "log").read_text(errors="replace")


@contextmanager
def hosting(state: State, task: str, request: str = "") -> Iterator[Host]:
    run_dir = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=short_temporary_folder()))
    try:
        (run_dir / "request.json").write_text(request)
        (run_dir / "progress").touch()
        with open(run_dir / "log", "wb") as log:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "axdup.engine.host", run_dir, task],
                cwd=state.path,
                env={
                    **os.environ,
                    RUN_DIR: str(run_dir),
                    progress.VARIABLE: str(run_dir / "progress"),
                    "TMPDIR": str(run_dir),
                    "URD_AUTH": f"{URD_USER}:",
                    "PYTHONUNBUFFERED": "1",
                    "PYTHONIOENCODING": "utf-8:backslashreplace",
                    "PYTHONUTF8": str(sys.flags.utf8_mode),  # so that names decode as they do here
                },
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,
                umask=0o077,
            )
        with process:
            from axdup.engine.processes import end_session  # loads while the host starts

            try:
                yield Host(process, run_dir)
            finally:
                end_session(process.pid)
    finally:
        shutil.rmtree(run_dir, ignore_errors=True)


def short_temporary_folder() -> str:
    """A socket's path holds about 100 bytes."""
    for folder in map(os.environ.get, ("XDG_RUNTIME_DIR", "TMPDIR")):
        if folder and re.fullmatch(r"/[\w/.-]{1,60}", folder, re.ASCII):
            real = os.path.realpath(folder)
            if len(real) <= 64 and os.access(real, os.W_OK):
                return real
    return "/tmp"


@contextmanager
def recorded(state: State, host: Host) -> Iterator[None]:
    """Note the host, so that the next command can end what a SIGKILL leaves of it."""
    note = state.path / "running"
    note.write_text(f"{host.process.pid} {host.run_dir}")
    try:
        yield
    finally:
        note.unlink(missing_ok=True)


def end_leftovers(state: State) -> None:
    note = state.path / "running"
    with suppress(FileNotFoundError, ValueError):
        session, run_dir = note.read_text().split(" ", 1)
        from axdup.engine.processes import end_session

        end_session(int(session), working_in=str(state.path))
        if os.path.basename(run_dir).startswith(_PREFIX):
            shutil.rmtree(run_dir, ignore_errors=True)
    note.unlink(missing_ok=True)
