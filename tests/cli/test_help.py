"""The command teaches itself: its help, the flags that commands share, and completion."""

import json
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from importlib import import_module
from pathlib import Path

import click
import pytest
from click.shell_completion import ShellComplete
from click.testing import CliRunner

import axdup as api
from axdup.cli import COMMANDS
from axdup.cli.group import axdup as group
from tests.support.helpers import need, write


@pytest.fixture(autouse=True)
def state(tmp_path, monkeypatch):
    monkeypatch.setenv("AXDUP_STATE", str(tmp_path / "state"))
    return tmp_path / "state"


def command_named(name):
    return import_module(f"axdup.cli.{name}").command


def options_of(name):
    return [x for x in command_named(name).params if isinstance(x, click.Option)]


def offered(*words):
    completions = ShellComplete(group, {}, "axdup", "").get_completions([*words[:-1]], words[-1])
    return [item.value if item.type == "plain" else f"any {item.type}" for item in completions]


def test_the_help_begins_with_the_five_commands_of_the_job():
    listed = re.findall(r"^  ([a-z]+)  +(.*)", CliRunner().invoke(group, "--help").output, re.M)
    names = [name for name, _ in listed]
    assert names[:5] == ["import", "scan", "review", "backup", "status"]
    assert sorted(names) == sorted(COMMANDS)
    assert [name for name, summary in listed if summary.endswith("...")] == []


@pytest.mark.parametrize("name", COMMANDS)
def test_each_help_opens_with_examples_that_the_command_accepts(name):
    heading, *examples = CliRunner().invoke(group, [name, "-h"]).output.split("\n\n")[0].split("\n")
    assert heading.startswith("Example") and examples
    for words in map(shlex.split, examples):
        assert words[:2] == ["axdup", name]
        command_named(name).make_context(name, words[2:])


def test_a_flag_takes_the_same_kind_of_value_in_every_command():
    kinds = defaultdict(set)
    for name in set(COMMANDS) - {"lines"}:  # its flags are those of the program that it replaces
        for option in options_of(name):
            kinds[option.opts[-1]].add((option.is_flag, option.multiple, option.metavar))
    assert {flag: found for flag, found in kinds.items() if len(found) > 1} == {}


def test_only_commands_with_no_use_for_a_shared_flag_lack_it():
    def lacking(flag):
        return {name for name in COMMANDS if all(flag not in x.opts for x in options_of(name))}

    assert lacking("-o") == {"review"}
    assert lacking("--format") == {"review", "lines"}
    assert lacking("--quiet") == {"review", "history"}


def test_quiet_commands_write_only_their_file_until_something_is_wrong(root, tmp_path, capfd):
    def run(*words):
        code = 0
        try:
            group.main([*map(str, words), "--quiet"], standalone_mode=False)
        except SystemExit as stop:
            code = stop.code
        return code, "".join(capfd.readouterr())

    def written(*words):
        assert run(*words, "--format", "json", "-o", tmp_path / "out") == (0, "")
        return json.loads((tmp_path / "out").read_text())

    write(root, {"card/1.jpg": 1, "card/a/2.jpg": 2, "card/b/2.jpg": 2, "other/3.jpg": 3})
    card, archive = root / "card", root / "archive"
    assert run("folders", card) == (0, "")
    written("scan", card)
    assert len(written("clean", "--apply")["operations"]) == 1
    assert len(written("purge")["operations"]) == 1
    assert written("undo")["restored"] == 1

    importing = "import", card, "--into", archive, "--all-files", "--no-carry"
    assert "--apply" in run(*importing)[1]
    assert written(*importing, "--apply")["safe"]
    assert run("retire", card, "--in", archive, "--apply") == (0, "")
    assert not card.exists()
    assert run("undo") == run("prune") == (0, "")
    code, printed = run("retire", root / "other", "--in", archive, "--apply")
    assert (code, "3.jpg" in printed) == (1, True)
    assert written("backup", archive, root / "backup", "--apply")["operations"]
    assert written("verify")["damaged"] == []
    assert run("lines", tmp_path / "out", "-o", tmp_path / "lines") == (0, "")


def test_a_bad_output_file_is_told_before_a_change_or_else_with_it(axdup, root):
    write(root, {"a/1.jpg": 1, "b/1.jpg": 1})
    retire = "retire", root / "a", "--in", root / "b", "--apply", "-o"
    assert "no such writable folder" in axdup.refuses(*retire, root / "nowhere/out")
    assert (root / "a/1.jpg").exists()
    axdup(*retire, "/dev/full", expect=3)
    assert "No space left on device. The changes were made." in axdup.err


def test_drive_names_are_completed_wherever_one_may_stand(root, tmp_path, state):
    assert offered("verify", "") == []
    assert not state.exists()
    write(root, {"a/1.jpg": 1, "b/1.jpg": 1})
    api.add_drive("blue", root / "a")
    api.add_drive("red", root / "b")
    for words in ["verify"], ["drives", "update"], ["backup"], ["backup", "red"]:
        assert offered(*words, "") == ["blue", "red"]
    for command in "missing", "retire":
        assert offered(command, "card", "--in", "b") == ["blue"]
        assert offered(command, "card", "--in", "~/") == ["any dir"]
    for other in tmp_path / "new", root:
        assert offered("verify", "--state", str(other), "") == []

    script = """
    eval "$(_AXDUP_COMPLETE=bash_source axdup)"
    COMP_WORDS=(axdup drives forget r) COMP_CWORD=3
    _axdup_completion axdup
    echo "${COMPREPLY[@]}"
    """
    variables = {"PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin", "AXDUP_STATE": str(state)}
    assert subprocess.check_output([need("bash"), "-c", script], env=variables) == b"red\n"
