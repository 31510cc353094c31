import base64
import json
import os
import pty
import random
import re
import shutil
import subprocess
import termios
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest

from tests.support import warm_processes
from tests.support.forked import exit_code, forked, run_forked
from tests.support.project import BIN

# Root without the capabilities that override file modes meets them as any owner does.
UNPRIVILEGED = (
    ["setpriv", "--bounding-set=-dac_override,-dac_read_search,-fowner"]
    if os.geteuid() == 0
    else []
)

# Variables that still take effect in a process that has done its imports.
_READ_LATE = {"HOME", "XDG_DATA_HOME", "AXDUP_KEEP_SCANS"}

FUSE_HIDDEN = ".fuse_hidden"
behind_fuse = []  # the points of the FUSE mounts that are up, and the folders that they show

ODD_NAMES = [
    "new\nline.jpg",
    "space .jpg",
    "a,b.jpg",
    os.fsdecode(b"latin\xe9.jpg"),
    "\x1b[31mred.jpg",
    "\u202egpj.jpg",
    "=1+1.jpg",
    "åäö '\\.jpg",
]


def content(seed, size=10_000):
    return random.Random(str(seed)).randbytes(size)


def write(root, files, settled=True):
    """Write {name: bytes, or a seed for some}, and let the timestamps settle."""
    for name, data in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data if isinstance(data, bytes) else content(data))
    if settled:
        settle()


def settle():
    time.sleep(0.07)  # a file changed within 50 ms of its reading is read again next time


def edit_in_place(path, offset=0):
    """Change one byte, and put the modification time back."""
    before = path.stat()
    with path.open("r+b") as file:
        file.seek(offset)
        byte = file.read(1)[0]
        file.seek(offset)
        file.write(bytes([byte ^ 1]))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    settle()


def snapshot(root):
    """Each name's bytes (or link target), mode and modification time. It skips `.axdup/`."""
    found = {}
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [name for name in subfolders if name != ".axdup"]
        for path in (Path(folder, name) for name in names):
            if path.name.startswith(FUSE_HIDDEN) and any(map(path.is_relative_to, behind_fuse)):
                continue  # deleted, though the mount has not let go of it
            data = os.readlink(path) if path.is_symlink() else path.read_bytes()
            found[os.path.relpath(path, root)] = (
                data,
                path.lstat().st_mode,
                path.lstat().st_mtime_ns,
            )
    return found


def exact_path(item, key="path"):
    encoded = item.get(f"{key}_base64")
    return os.fsdecode(base64.b64decode(encoded)) if encoded else item[key]


def groups_in(report, root):
    return sorted(
        sorted(os.path.relpath(exact_path(file), root) for file in group["files"])
        for group in report["groups"]
    )


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)
    return value


def need(program):
    path = shutil.which(program)
    if not path:
        assert not os.environ.get("CI"), f"CI must install {program}"
        pytest.skip(f"needs {program}")
    return path


@contextmanager
def mounted(path, *arguments):
    if subprocess.run(["mount", *arguments, path], capture_output=True, check=False).returncode:
        assert not os.environ.get("CI"), "CI must be able to mount"
        pytest.skip("cannot mount here")
    try:
        yield path
    finally:
        subprocess.run(["umount", "--lazy", path], check=True)


@contextmanager
def small_disk(path, size):
    path.mkdir()
    with mounted(path, "-t", "tmpfs", "-o", f"size={size}", "tmpfs"):
        yield path


def fill(disk):
    """To the last byte, with a file named filler."""
    with suppress(OSError):
        (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).total))


def processes_in(folder):
    return [
        process
        for process in psutil.process_iter(["cwd"])
        if f"{process.info['cwd']}/".startswith(f"{folder}/")
    ]


def read_terminal(master, slave):
    """All that a program which has been started on it writes. Both ends are closed."""
    os.close(slave)
    shown = b""
    with suppress(OSError):  # how a terminal says that its program has ended
        while data := os.read(master, 65536):
            shown += data
    os.close(master)
    return shown


class Axdup:
    """The installed command, on one state folder."""

    def __init__(self, state):
        self.state = state
        self.prefix = []
        self.environment = {}
        self.late_site = None  # a PYTHONPATH whose sitecustomize.py may run after the imports

    def _variables(self):
        return {**os.environ, "AXDUP_STATE": str(self.state), **self.environment}

    @property
    def _can_fork(self):
        names = self.environment.keys() - _READ_LATE
        if self.late_site and self.environment.get("PYTHONPATH") == self.late_site:
            names -= {"PYTHONPATH", "PYTHONDONTWRITEBYTECODE"}
        return not self.prefix and not names

    @contextmanager
    def running(self, *arguments, stdout, stderr):
        """The process id, and what waits for its exit code. The outputs are descriptors."""
        if self._can_fork:
            with forked(arguments, self._variables(), stdout, stderr) as process:
                yield process.pid, lambda: exit_code(process)
        else:
            process = self.start(*arguments, stdout=stdout, stderr=stderr)
            yield process.pid, lambda: process.wait(300)

    def start(self, *arguments, **popen):
        popen = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **popen}
        command = [*self.prefix, BIN / "axdup", *map(str, arguments)]
        if "--scheduler" in arguments and self._can_fork:
            return warm_processes.start("dask", command, env=self._variables(), **popen)
        return subprocess.Popen(command, env=self._variables(), **popen)

    def __call__(self, *arguments, expect=0, **popen):
        """`expect` is the exit code, or a set of them."""
        if popen.keys() - {"cwd"} or "--scheduler" in arguments or not self._can_fork:
            process = self.start(*arguments, **popen)
            outputs, code = process.communicate(timeout=300), process.returncode
        else:
            code, *outputs = run_forked(arguments, self._variables(), **popen)
        out, err = (os.fsdecode(data or b"") for data in outputs)
        assert code in (expect if isinstance(expect, set) else {expect}), out + err
        assert "Traceback" not in err
        self.err = err
        return out

    def json(self, *arguments, expect=0):
        return json.loads(self(*arguments, "--format", "json", expect=expect))

    def refuses(self, *arguments, **popen):
        assert self(*arguments, expect=2, **popen) == ""
        assert self.err.count("\n") == 1
        return self.err

    def on_terminal(self, *arguments):
        master, slave = pty.openpty()
        termios.tcsetwinsize(slave, (40, 120))
        with self.running(*arguments, stdout=slave, stderr=slave) as (_, wait):
            shown = read_terminal(master, slave)
            assert wait() == 0, shown
        return shown.decode()


@dataclass
class Run:
    code: int
    output: str
    report: dict
    text: str
    groups: list

    def count(self, pattern):
        return int(re.search(pattern, self.output)[1].replace(",", ""))

    @property
    def hashed(self):
        return self.count(r"Hashed ([\d,]+)")

    @property
    def built(self):
        return self.count(r"([\d,]+) built")

    @property
    def read_nothing(self):
        return "read 0 B" in self.output


def ax_run(project, root, flags="", script="build", expect=0, reload=False, **variables):
    """Loading the methods again is over half of a small run, and only a changed one needs it."""
    variables.setdefault("AXDUP_INPUT", root)
    code, output = project.ax(
        "run", script, *([] if reload else ["--quick"]), "-f", flags, **variables
    )
    assert code == expect, output
    results = project.path / "results"
    report = json.loads((results / "duplicates.json").read_bytes())
    text = (results / "duplicates.txt").read_text()
    return Run(code, output, report, text, groups_in(report, root))
