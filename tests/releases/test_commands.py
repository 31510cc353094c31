"""Scripts written for the last release keep working: both releases get the same commands."""

import csv
import io
import json
import re

import pytest

from tests.releases.evidence import assert_keeps, assert_keeps_lines
from tests.releases.release import TODAYS
from tests.support.helpers import ODD_NAMES, content, write
from tests.support.reviewing import jpeg

COMMANDS = "scan review clean retire undo purge import missing drives copies verify folders history"
COMMANDS += " diff prune lines"
# The changelog has the upgrade step for each.
WITHDRAWN = {
    "missing": {"--from", "--drive"},
    "clean": {"--to", "--versions", "same-pixels", "same-photo", "same-streams", "same-video"},
    "purge": {"--reviewed"},
    "prune": {"--keep"},
}

HELP = """
import contextlib, io, json, runpy, sys

def help_of(*command):
    sys.argv = ["axdup", *command, "--help"]
    with contextlib.redirect_stdout(io.StringIO()) as text, contextlib.suppress(SystemExit):
        runpy.run_module("axdup", run_name="__main__")
    return text.getvalue()

print(json.dumps({command: help_of(*command.split()) for command in sys.argv[1:]}))
"""


@pytest.fixture
def photos(root):
    files = {"a/1.jpg": jpeg(1), "a/2.mov": 2, f"a/{ODD_NAMES[3]}": content(3, 5000)}
    files |= {name.replace("a/", "b/", 1): data for name, data in files.items()}
    write(root, files | {"c/1.jpg": jpeg(1), "c/only.png": 4, "c/notes.txt": 5, "d/notes.txt": 5})
    return root


@pytest.fixture
def both(last, axdup, tmp_path):
    """Runs a command with each release, on a state folder of its own: (today's, the last)."""
    earlier = last.on(tmp_path / "last")
    return lambda *arguments, **options: [run(*arguments, **options) for run in (axdup, earlier)]


def assert_same_json(outputs, but=("seconds", "time")):
    assert_keeps(*map(json.loads, outputs), but=but)


def assert_same_columns(outputs):
    ours, theirs = (list(csv.reader(io.StringIO(text))) for text in outputs)
    assert len(theirs) > 1
    assert [row[: len(theirs[0])] for row in ours] == theirs


def test_every_flag_and_choice_is_still_offered(last):
    def offered(text):
        options = text[text.index("Options:") :]
        rows = re.findall(r"^  (-\S.*?)(?:  |$)", options, re.MULTILINE)
        return {word for row in rows for word in re.findall(r"-{0,2}\b[a-z][\w-]*", row)}

    commands = "", *COMMANDS.split(), "drives add", "drives update", "drives forget"
    ours, theirs = (json.loads(x.run("python", "-c", HELP, *commands)) for x in (TODAYS, last))
    for command in commands:
        kept = offered(theirs[command]) - WITHDRAWN.get(command, set())
        assert offered(ours[command]) >= kept >= {"-h", "--help"}, command


def test_scans_history_and_differences_keep_their_output(both, photos, monkeypatch):
    assert_same_json(both("scan", photos, "--full", "--format", "json"))
    (photos / "a/2.mov").rename(photos / "a/3.mov")
    write(photos, {"c/only.png": 6, "c/new.png": 6})
    assert_keeps_lines(*both("scan", photos, "--full"))
    assert_same_json(both("diff", "--format", "json"))
    assert_same_columns(both("scan", photos, "--all-files", "--format", "csv"))

    options = ["--ext", "jpg", "mov", "--exclude", "3.*", "--min-size", "6kB", "--readers", "1"]
    options += ["--reference", photos / "c", "--keep", "newest", "--rehash", "--ignore-inodes"]
    monkeypatch.setenv("AXDUP_KEEP_SCANS", "3")
    ours, theirs = both("scan", photos, *options, "--format", "fdupes")
    assert ours == theirs
    assert theirs.startswith(f"{photos}/c/1.jpg\n")

    history = both("history", "--format", "json")
    assert_same_json(history, but=("time", "run"))
    assert [scan["id"] for scan in json.loads(history[0])["scans"]] == [2, 3, 4]
    assert_keeps_lines(*both("clean", "--action", "hardlink"))


def test_missing_and_folders_keep_their_output(both, photos):
    missing = "missing", photos / "c", "--in", photos / "a", "--in", photos / "b"
    assert_same_json(both(*missing, "--format", "json", expect=1), but=("run", "verdict"))
    assert_same_columns(both(*missing, "--format", "csv", expect=1))
    assert_keeps_lines(*both("missing", photos / "b", "--in", photos / "a"))
    assert_same_json(both("folders", photos, "--format", "json"), but=["run"])
    assert_same_columns(both("folders", photos, "--format", "csv"))


def test_cleaning_keeps_its_words_and_exit_codes(last, axdup, tmp_path, photos):
    def transcript(axdup):
        axdup("scan", photos)
        lines = [axdup("clean", "--apply"), axdup("purge", "--apply"), axdup("undo")]
        axdup("undo", expect=2)
        axdup("scan", tmp_path / "nowhere", expect=2)
        (photos / "a").rename(photos / "away")
        axdup("clean", "--apply", expect=3)
        (photos / "away").rename(photos / "a")
        return re.sub(r"clean-1-[\w-]+", "clean-1", "".join(lines))

    assert_keeps_lines(transcript(axdup), transcript(last.on(tmp_path / "last")))


def test_lines_and_completion_work_as_before(both, tmp_path):
    (tmp_path / "in.txt").write_bytes(b"b\r\na\nskip\nb\n")
    options = ["-in", tmp_path / "*.txt", "-skip-pattern", "^s", "-tmp-file-bytes", "100000000"]
    assert both("lines", *options) == ["a\nb\n"] * 2
    assert both("lines", tmp_path / "in.txt", "--raw") == ["a\nb\nb\r\nskip\n"] * 2
    assert "_axdup_completion" in TODAYS.run("axdup", _AXDUP_COMPLETE="bash_source")
