"""Someone who follows a page, with a home folder, a card, a backup disk and a clone."""

import os
import pty
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import cache
from urllib.request import ProxyHandler, Request, build_opener

from tests.support.cameras import jpeg
from tests.support.forked import exit_code, forked
from tests.support.helpers import need, read_terminal, write
from tests.support.mounts import loop_disk
from tests.support.packs import packed, takeout_json
from tests.support.pictures import picture
from tests.support.project import BIN, CHECKOUT, Project
from tests.support.reviewing import Review
from tests.support.videos import RATE, encoded, scaled, scene
from tests.support.warm_processes import FOLDER
from tests.support.warm_programs import use_in_jobs

HOME = "/home/you"
MEDIA = "/media/"
TODAY = "2025-06-01"


@cache
def _videos():
    footage = scene(1, 4, (320, 240))
    return {
        "Videos/lake.mp4": encoded(footage),
        "Videos/sent.mp4": encoded(scaled(footage, (160, 120)), crf=24),
        "Videos/jump.mp4": encoded(footage[round(1.5 * RATE) : 3 * RATE]),
    }


def new_photo(seed):
    return jpeg(picture(seed, 96, 64)).ljust(10_000, b"\0")  # the size that the pages show


def card_files():
    known = (CHECKOUT / "examples/2023/alps/IMG_0101.jpg").read_bytes()
    return {"DCIM/IMG_0101.jpg": known, "DCIM/IMG_0104.jpg": new_photo(104)}


class Reader(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.home, self.media = folder / "home", folder / "disks"
        self.in_review = lambda review: None  # what the reader does while the page is open
        self._first_day = _day()
        self.clone = Project(folder / "clone")
        self._fill_clone()
        self._add_photos()
        environment = {
            name: value
            for name, value in self.clone.environment.items()
            if not name.startswith(("AXDUP_", "XDG_", "MAKE", "DISPLAY", "WAYLAND_"))
        }
        self.clone.environment = environment | {
            "AXDUP_BOARD": self.clone.board,
            FOLDER: os.environ[FOLDER],
            "HOME": str(self.home),
            "PATH": f"{BIN}:{os.environ['PATH']}",
        }

    def _fill_clone(self):
        clone = self.clone.path
        use_in_jobs(clone)
        for name in "examples", "scripts":
            shutil.copytree(CHECKOUT / name, clone / name)
        for name in "Makefile", "pyproject.toml":
            shutil.copy(CHECKOUT / name, clone)
        # The tests' own installation stands in for the one that `make` would download.
        (clone / ".venv").mkdir()
        (clone / ".venv/bin").symlink_to(BIN)
        (clone / ".venv/installed").touch()

    def _add_photos(self):
        pictures = shutil.copytree(CHECKOUT / "examples", self.home / "Pictures")
        # Git keeps no times, and the oldest copy may be the keeper.
        for age, path in enumerate(sorted(pictures.rglob("*.*"), reverse=True), start=1):
            os.utime(path, (time.time() - age, time.time() - age))
        photo = (pictures / "2023/alps/IMG_0101.jpg").read_bytes()
        write(self.home, {"Downloads/alps.jpg": photo, **_videos()})
        album = "Takeout/Google Photos/Rome"
        parts = {"IMG_1.jpg": photo + b"edited"}, {"IMG_1.jpg.json": takeout_json(1_560_600_000)}
        for number, members in enumerate(parts, start=1):
            in_album = {f"{album}/{name}": data for name, data in members.items()}
            write(self.home, {f"Takeout/takeout-{number}.zip": packed("zip", in_album)})
        write(self.media / "card", card_files())

    def plug_in(self, name):
        """A real, empty disk, unless that one is there already."""
        if not (point := self.media / name).is_mount():
            self.enter_context(loop_disk("ext4", point))
        return point

    def follow(self, block):
        if f"{MEDIA}backup" in block.text:
            self.plug_in("backup")
        if block.language == "python":
            self._run_python(block.text)
        for command, shown in block.commands():
            self._run_command(self._with_real_paths(command), shown)

    def _with_real_paths(self, text):
        return re.sub(rf"(?<![\w/]){MEDIA}", f"{self.media}/", text)

    def _run_python(self, source):
        """A file to save starts with its name. A program's output is shown in `# ->` lines."""
        if name := re.match(r"# (dev/\w+\.py)\n", source):
            (self.clone.path / name[1]).write_text(source)
            return
        shown = re.findall(r"^# -> (.*\n)", source, re.MULTILINE)
        code, output, errors = self._run(sys.executable, "-c", self._with_real_paths(source))
        assert code == 0, f"{source}\n{errors}"
        assert_shows("".join(shown), output)

    def _run_command(self, command, shown):
        if command.startswith("sqlite3"):
            need("sqlite3")
        if command == "ax server":
            self.enter_context(self.clone)
            assert_is_page(f"http://{self.clone.board}/")
        elif command == "axdup review":
            self._open_review()
        else:
            code, output, errors = self._run(*self._words(command))
            expected = 1 if re.search("Not safe (to wipe|yet)", shown or "") else 0
            assert code == expected, f"{command}\n{output}{errors}"
            if shown is not None:
                assert_shows(shown, output)

    def _words(self, command):
        """A lone `axdup` command is only expanded by the shell, so that it can be forked."""
        if not re.fullmatch(r"axdup [^|<>;&]*", command):
            return "bash", "-c", command
        script = f"printf '%s\\0' {command}"
        with self._start("bash", "-c", script, stdout=subprocess.PIPE) as shell:
            return shell.stdout.read().split("\0")[:-1]

    def _open_review(self):
        with self._start(BIN / "axdup", "review", stdout=subprocess.PIPE) as process:
            try:
                address = process.stdout.readline().strip()
                assert address.startswith("http://127.0.0.1:")
                assert_is_page(address)
                self.in_review(Review(address))
            finally:
                process.send_signal(signal.SIGINT)

    def _start(self, *arguments, **streams):
        return subprocess.Popen(
            arguments,
            cwd=self.clone.path,
            env=self.clone.environment,
            stdin=subprocess.DEVNULL,
            text=True,
            **streams,
        )

    def _run(self, *arguments):
        """The exit code, what a terminal would show with the manual's paths, and the errors."""
        master, slave = pty.openpty()
        log = self.home.parent / "errors.txt"
        with log.open("w") as errors:
            if arguments[0] == "axdup":
                environment, outputs = self.clone.environment, (slave, errors.fileno())
                with forked(arguments[1:], environment, *outputs, self.clone.path) as process:
                    data, code = read_terminal(master, slave), exit_code(process)
            else:
                process = self._start(*arguments, stdout=slave, stderr=errors)
                data, code = read_terminal(master, slave), process.wait()
        output = re.sub(r"\x1b\[[\d;]*m|\r", "", data.decode())
        output = output.replace(str(self.home), HOME).replace(f"{self.media}/", MEDIA)
        output = output.replace(self._first_day, TODAY).replace(_day(), TODAY)
        return code, output, log.read_text()


def _day():
    return time.strftime("%Y-%m-%d", time.gmtime())


def assert_is_page(address):
    request = Request(address, headers={"Accept": "text/html"})
    with build_opener(ProxyHandler({})).open(request) as page:
        assert b"<body" in page.read()


def assert_shows(shown, output):
    """A line of `...` stands for any lines, and a time in seconds for any other."""
    pattern = "".join(
        r"(?:.*\n)*" if line == "...\n" else re.escape(line)
        for line in _without_times(shown).splitlines(keepends=True)
    )
    matches = re.fullmatch(pattern, _without_times(output))
    assert matches, f"The page shows:\n{shown}\nThe output is:\n{output}"


def _without_times(text):
    return re.sub(r"\d+\.\d s\b", "0.0 s", text)
