"""A release of axdup, today's or an earlier one, as its users meet it."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import sysconfig
import tempfile
import venv
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from tests.support import warm_processes, warm_programs
from tests.support.helpers import need, wait_for
from tests.support.reviewing import Review

CHECKOUT = Path(__file__).parents[2]
FIRST_RELEASE = "1f60f55"
LAST_RELEASE = "84dcfaa"

_SCRIPTS = {"axdup": "axdup.cli", "ax": "accelerator.shell"}


@dataclass(frozen=True)
class Release:
    bin: Path
    source: Path
    commit: str = ""
    warm: bool = False

    @contextmanager
    def warmed(self):
        """The same release, whose commands are forks of a process that has their imports."""
        script = Path(__file__).with_name("warm_release.py")
        with warm_processes.running(self.commit, self.bin / "python", "-P", script):
            yield replace(self, warm=True)

    def _popen(self, program, arguments, **options):
        command = [self.bin / program, *map(str, arguments)]
        if self.warm and program != "python":
            return warm_processes.start(self.commit, command, **options)
        if self is TODAYS and program == "ax":
            return warm_processes.start("ax", command, **options)
        return subprocess.Popen(command, preexec_fn=warm_processes.limit_open_files, **options)

    def start(self, program, *arguments, cwd="/", errors=subprocess.PIPE, **variables):
        environment = {**os.environ, **{name: str(value) for name, value in variables.items()}}
        environment.pop("PYTHONPATH", None)
        return self._popen(
            program,
            arguments,
            cwd=cwd,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
        )

    def run(self, program, *arguments, expect=0, **keywords):
        """What it wrote to standard output."""
        process = self.start(program, *arguments, **keywords)
        out, err = (os.fsdecode(data or b"") for data in process.communicate(timeout=300))
        assert process.returncode == expect, out + err
        assert "Traceback" not in err
        return out

    def on(self, state):
        return Command(self, state)

    def check_out(self, project):
        """Put this release's ExAx project in a folder, and leave its data there, as a pull does."""
        shutil.rmtree(project / "dev", ignore_errors=True)
        shutil.copytree(self.source / "dev", project / "dev")
        shutil.copy(self.source / "accelerator.conf", project)
        if self is TODAYS:
            warm_programs.use_in_jobs(project)
        for name in "workdirs/dev", "results":
            (project / name).mkdir(parents=True, exist_ok=True)

    @contextmanager
    def serving(self, project, **settings):
        """Run `ax server`, and give a function that runs `ax`."""
        with tempfile.TemporaryDirectory(prefix="axdup.", dir="/tmp") as sockets:
            settings = {"AXDUP_BOARD": f"localhost:{free_port()}", **settings}
            settings.update(AXDUP_SOCKETS=sockets, TMPDIR=sockets, USER="someone")
            settings["AXDUP_STATE"] = str(project / "state")
            log = project / "server.log"
            with log.open("wb") as file:
                server = self._popen(
                    "ax",
                    ["server"],
                    cwd=project,
                    env={**os.environ, **settings},
                    stdout=file,
                    stderr=file,
                )

            def ax(*arguments, **keywords):
                keywords = {"cwd": project, "errors": subprocess.STDOUT, **settings, **keywords}
                return self.run("ax", *arguments, **keywords)

            try:
                wait_for(lambda: b"Serving on" in log.read_bytes() or server.poll() is not None)
                assert server.poll() is None, log.read_text()
                yield ax
            finally:
                server.terminate()
                server.wait()


@dataclass(frozen=True)
class Command:
    """A release's `axdup`, on one state folder. The home folder, for the trash, lies beside it."""

    release: Release
    state: Path

    @property
    def variables(self):
        home = self.state.parent
        return {"AXDUP_STATE": self.state, "HOME": home, "XDG_DATA_HOME": home / "data"}

    def __call__(self, *arguments, **keywords):
        return self.release.run("axdup", *arguments, **{**self.variables, **keywords})

    def json(self, *arguments, **keywords):
        return json.loads(self(*arguments, "--format", "json", **keywords))

    @contextmanager
    def reviewing(self):
        process = self.release.start("axdup", "review", "--no-browser", **self.variables)
        try:
            address = process.stdout.readline().decode().strip()
            assert address, process.stderr.read()
            yield Review(address)
        finally:
            process.send_signal(signal.SIGINT)
            process.communicate(timeout=30)
        assert process.returncode == 130


TODAYS = Release(Path(sys.executable).parent, CHECKOUT)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def install(commit, folder):
    """Install a commit in a virtual environment of its own, which borrows our libraries."""
    source = folder / "source"
    source.mkdir()
    archive = subprocess.run(
        [need("git"), "archive", commit], cwd=CHECKOUT, capture_output=True, check=False
    )
    if archive.returncode:
        assert not os.environ.get("CI"), f"CI needs {commit} in the history: {archive.stderr}"
        pytest.skip(f"needs {commit} in the history")
    subprocess.run(["tar", "-x", "-C", source], input=archive.stdout, check=True)

    # An environment, not PYTHONPATH, so that every child process of the release gets it too.
    home = folder / "venv"
    venv.create(home, symlinks=True)
    (packages,) = home.glob("lib/*/site-packages")
    shutil.move(source / "axdup", packages)
    shutil.copytree(source / "dev", packages / "axdup/pipeline")
    # Python does not run the .pth files of a folder named here, so today's axdup is not found.
    libraries = {sysconfig.get_path("purelib"), sysconfig.get_path("platlib")}
    libraries.add(str(Path(pytest.__file__).parents[1]))  # ours may be borrowed too
    (packages / "libraries.pth").write_text("".join(f"{path}\n" for path in libraries))
    for name, module in _SCRIPTS.items():
        script = home / "bin" / name
        script.write_text(
            f"#!{home}/bin/python\nimport sys\nfrom {module} import main\nsys.exit(main())\n"
        )
        script.chmod(0o755)
    return Release(home / "bin", source, commit)
