"""What a cron job relies on: silence, exit codes, JSON and no environment."""

import json
import os
from datetime import UTC, datetime, timedelta

import pytest

import axdup as api
from axdup.catalogue.state_folder import State
from axdup.cli.group import axdup as group
from tests.support.helpers import Axdup, need, write

ODD = os.fsdecode(b"caf\xe9.jpg")


@pytest.fixture
def run(axdup, capfd):
    """Runs a command in this process, and returns its exit code and all that it printed."""

    def run(*arguments):
        code = 0
        try:
            group.main([*map(str, arguments), "--state", str(axdup.state)], standalone_mode=False)
        except SystemExit as stop:
            code = stop.code
        return code, "".join(capfd.readouterr())

    return run


def backdate(journal, days):
    header, rest = journal.read_text().split("\n", 1)
    time = f"{datetime.now(UTC) - timedelta(days):%Y-%m-%dT%H:%M:%S}"
    journal.write_text(json.dumps({**json.loads(header), "time": time}) + "\n" + rest)


def test_with_no_environment_only_what_is_wrong_is_printed(axdup, run, root, tmp_path):
    write(root, {"å/雪.jpg": 1, f"b/{ODD}": 1, "å/2.jpg": 2, "c/2.jpg": 2})
    bare = Axdup(axdup.state)
    bare.prefix = [need("env"), "-i"]
    scan = "scan", root, "--full", "--keep", root / "å", "--state", axdup.state, "--quiet"
    assert bare(*scan, "-o", tmp_path / "report") + bare.err == ""
    assert "å/雪.jpg" in (tmp_path / "report").read_text()
    clean = "clean", "--apply", "--quiet", "--only"
    assert bare(*clean, root / "b", "--state", axdup.state) + bare.err == ""
    assert run(*clean, root / "c") == (0, "")
    assert not (root / "b" / ODD).exists()

    assert bare.on_terminal(*scan) == ""
    assert run("diff", "--quiet") == (0, "")
    assert run("diff", "1", "1", "--quiet", "--exit-code") == (0, "")
    code, printed = run("diff", "--quiet", "--exit-code")
    assert (code, "Removed (2)" in printed) == (1, True)

    backdate(axdup.state / "cleans/1.jsonl", 31)
    backdate(axdup.state / "cleans/2.jsonl", 29)
    assert "too recent: 1 file" in run("purge", "--older-than", "30d")[1]
    plan = json.loads(run("purge", "--older-than", "30 days", "--format", "json")[1])
    (old,), (recent,) = plan["operations"], plan["recent"]
    assert ("path_base64" in old, plan["applied"]) == (True, False)
    assert run("purge", "--older-than", "30d", "--apply", "--quiet") == (0, "")
    assert [item.path for item in api.purge(state=axdup.state).operations] == [recent["path"]]
    assert api.purge(older_than=timedelta(30), state=axdup.state).operations == ()

    (root / "å/2.jpg").unlink()
    code, printed = run("purge", "--apply", "--quiet")
    assert (code, recent["path"] in printed) == (3, True)
    undone = json.loads(run("undo", "--format", "json")[1])
    assert (undone["name"], undone["restored"], undone["lost"]) == ("clean-2", 1, [])
    assert json.loads(run("prune", "--keep-scans", 1, "--format", "json")[1])["scans"] == 1


def test_quiet_tells_of_a_copy_that_changed_and_of_a_warning(run, root):
    write(root, {"a.jpg": 1, "b.jpg": 1})
    assert run("scan", root, "--quiet", "--keep", "*/a.jpg") == (0, "")
    write(root, {"b.jpg": 2})
    code, printed = run("clean", "--apply", "--quiet")
    assert (code, "Skipped (1)" in printed, "b.jpg" in printed) == (3, True, True)
    assert "Warning" in run("scan", root, "--quiet", "--keep", "*/absent.jpg")[1]


def test_a_command_can_be_told_not_to_wait(axdup, run, root, monkeypatch):
    with State(axdup.state).locked():
        assert "told not to wait" in axdup.refuses("scan", root, "--no-wait", "--quiet")
        for command in "clean", "undo", "purge", "diff", "prune":
            with pytest.raises(api.AxdupError, match="told not to wait"):
                run(command, "--no-wait")
        with api.no_wait(), pytest.raises(api.AxdupError, match="told not to wait"):
            api.purge(state=axdup.state)
        monkeypatch.setenv("AXDUP_NO_WAIT", "1")
        with pytest.raises(api.AxdupError, match="told not to wait"):
            api.scan(root, state=axdup.state)
    code, said = run("purge", "--no-wait")
    assert (code, said.partition("Next:")[0]) == (0, "Nothing to purge.\n")
