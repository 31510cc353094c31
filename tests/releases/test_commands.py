"""Scripts written for the first release keep working: both releases get the same commands."""

import csv
import io
import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.releases.evidence import (
    assert_keeps,
    assert_keeps_lines,
    choose,
    names_in,
    review_groups,
    review_place,
)
from tests.support.helpers import ODD_NAMES, content, write
from tests.support.reviewing import jpeg

COMMANDS = "scan review clean undo purge missing folders history diff board prune lines"


@pytest.fixture
def photos(root):
    files = {"a/1.jpg": jpeg(1), "a/2.mov": 2, f"a/{ODD_NAMES[3]}": content(3, 5000)}
    files |= {name.replace("a/", "b/", 1): data for name, data in files.items()}
    write(root, files | {"c/1.jpg": jpeg(1), "c/only.png": 4, "c/notes.txt": 5, "d/notes.txt": 5})
    return root


@pytest.fixture
def both(old, new, tmp_path):
    """Runs a command with each release, on a state folder of its own: (today's, the old)."""
    commands = new.on(tmp_path / "new"), old.on(tmp_path / "old")

    def run(*arguments, **keywords):
        with ThreadPoolExecutor() as pool:
            return list(pool.map(lambda axdup: axdup(*arguments, **keywords), commands))

    return run


def assert_same_json(outputs, but=("seconds", "time")):
    assert_keeps(*map(json.loads, outputs), but=but)


def assert_same_columns(outputs):
    ours, theirs = (list(csv.reader(io.StringIO(text))) for text in outputs)
    assert len(theirs) > 1
    assert [row[: len(theirs[0])] for row in ours] == theirs


@pytest.mark.parametrize("command", ["", *COMMANDS.split()])
def test_every_flag_and_choice_is_still_offered(both, command):
    def offered(text):
        options = text[text.index("Options:") :]
        rows = re.findall(r"^  (-\S.*?)(?:  |$)", options, re.MULTILINE)
        return {word for row in rows for word in re.findall(r"-{0,2}\b[a-z][\w-]*", row)}

    ours, theirs = map(offered, both(*command.split(), "--help"))
    assert ours >= theirs >= {"-h", "--help"}


def test_scans_history_and_differences_keep_their_output(both, photos):
    assert_same_json(both("scan", photos, "--full", "--format", "json"))
    (photos / "a/2.mov").rename(photos / "a/3.mov")
    write(photos, {"c/only.png": 6, "c/new.png": 6})
    assert_keeps_lines(*both("scan", photos, "--full"))
    assert_same_json(both("diff", "--format", "json"))
    assert_same_columns(both("scan", photos, "--all-files", "--format", "csv"))

    options = ["--ext", "jpg", "mov", "--exclude", "3.*", "--min-size", "6kB", "--readers", "1"]
    options += ["--reference", photos / "c", "--keep", "newest", "--rehash", "--ignore-inodes"]
    ours, theirs = both("scan", photos, *options, "--format", "fdupes", AXDUP_KEEP_SCANS=3)
    assert ours == theirs
    assert theirs.startswith(f"{photos}/c/1.jpg\n")

    history = both("history", "--format", "json")
    assert_same_json(history, but=("time", "run"))
    assert [scan["id"] for scan in json.loads(history[0])["scans"]] == [2, 3, 4]
    assert_keeps_lines(*both("clean", "--action", "hardlink"))


def test_missing_and_folders_keep_their_output(both, photos):
    missing = "missing", photos / "c", "--from", photos / "a", "--from", photos / "b"
    assert_same_json(both(*missing, "--format", "json", expect=1), but=("run", "verdict"))
    assert_same_columns(both(*missing, "--format", "csv", expect=1))
    assert_keeps_lines(*both("missing", photos / "b", "--from", photos / "a"))
    assert_same_json(both("folders", photos, "--format", "json"), but=["run"])
    assert_same_columns(both("folders", photos, "--format", "csv"))


def test_cleaning_keeps_its_words_and_exit_codes(old, new, tmp_path, photos):
    def transcript(axdup):
        axdup("scan", photos)
        lines = [axdup("clean", "--apply"), axdup("purge", "--apply", "--reviewed"), axdup("undo")]
        axdup("undo", expect=2)
        axdup("scan", tmp_path / "nowhere", expect=2)
        (photos / "a").rename(photos / "away")
        axdup("clean", "--apply", expect=3)
        (photos / "away").rename(photos / "a")
        return re.sub(r"clean-1-[\w-]+", "clean-1", "".join(lines))

    assert_keeps_lines(transcript(new.on(tmp_path / "new")), transcript(old.on(tmp_path / "old")))


def test_lines_the_state_option_and_completion_work_as_before(new, both, tmp_path):
    (tmp_path / "in.txt").write_bytes(b"b\r\na\nskip\nb\n")
    options = ["-in", tmp_path / "*.txt", "-skip-pattern", "^s", "-tmp-file-bytes", "100000000"]
    assert both("lines", *options) == ["a\nb\n"] * 2
    assert both("lines", tmp_path / "in.txt", "--raw") == ["a\nb\nb\r\nskip\n"] * 2
    assert both("--state", tmp_path, "history", expect=2) == ["", ""]
    assert "_axdup_completion" in new.run("axdup", _AXDUP_COMPLETE="bash_source")


def test_the_routes_of_the_review_answer_as_before(old, new, tmp_path, photos):
    report = tmp_path / "report.json"
    old.on(tmp_path / "scan")("scan", photos, "--format", "json", "--output", report)
    names = names_in(photos)

    def answers(axdup):
        with axdup.reviewing("--report", report, "--port", "0") as review:
            place, _ = review_place(review, "b/1.jpg")
            found = [review.get(f"{route}/{place}") for route in ("facts", "folders")]
            for route in "", f"image/{place}/small", "image/99/0/small":
                status, headers, _ = review.request("GET", route)
                found.append([status, headers["Content-Type"]])
            for choice in "toggle", "keeper", "distinct", "reset":
                found += [choose(review, choice, "c/1.jpg"), review_groups(review)]
            found.append(review.post(f"prefer/{place}", level=0, versions=False))
            found += [review.post("take-back"), review.post("refresh"), review.get("overview")]
            found.append(review.get("ids?kind=exact&status=open&path=mov"))
            plan = review.get("plan")
            found += [plan, review.post("apply", key=plan["key"]), review.get("progress")]
            assert names_in(photos) != names
            found.append(review.post("undo", name="clean-1"))
            assert names_in(photos) == names
        return found

    ours, theirs = answers(new.on(tmp_path / "new")), answers(old.on(tmp_path / "old"))
    assert_keeps(ours, theirs, but=("key", "summary"))
