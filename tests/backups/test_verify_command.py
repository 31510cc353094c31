"""`axdup verify` as a person and cron run it."""

import re
import subprocess
from pathlib import Path

from axdup.catalogue.state_folder import State
from tests.backups.conftest import RIGHT, WRONG
from tests.support.project import BIN, CHECKOUT


def test_the_exit_code_is_1_until_a_repair_and_again_after_its_undo(home, axdup):
    with State(home.state).locked():
        assert "told not to wait" in axdup.refuses("verify", "--no-wait")
    home.decay(home.b)
    assert f"good copy: {home.c} on c" in axdup("verify", "--quiet", expect=1)
    answer = axdup.json("verify", "--repair", "--apply")
    assert answer["applied"] and not answer["damaged"] and home.b.read_bytes() == RIGHT
    assert Path(answer["operations"][0]["to"]).read_bytes() == WRONG
    assert "repair-1" in axdup("history")
    axdup("undo")
    assert axdup.json("verify", "--older-than", "1d", expect=1)["damaged"][0]["path"] == str(home.b)


def test_the_cron_line_of_the_readme_is_silent_until_a_file_is_damaged(home, tmp_path, axdup):
    readme = (CHECKOUT / "README.md").read_text()
    (command,) = re.findall(r"^(?:[\d*]+ ){5}(.*axdup verify.*)$", readme, re.MULTILINE)
    assert "%" not in command  # which cron takes for the end of the line
    user = tmp_path / "you"
    (user / ".local/state").mkdir(parents=True)
    (user / ".local/bin").symlink_to(BIN)
    home.state.rename(user / ".local/state/axdup")
    home.state.symlink_to(user / ".local/state/axdup")

    job = ["env", "-i", f"HOME={user}", "/bin/sh", "-c", command]
    done = subprocess.run(job, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    assert (done.returncode, done.stdout + done.stderr) == (0, b"")
    home.b.with_name("new").write_bytes(RIGHT)
    home.update("b")
    home.decay(home.b.with_name("new"))
    assert f"{home.b.with_name('new')} on b" in axdup(*command.split()[1:], expect=1)


def test_a_repair_changes_nothing_in_a_programs_own_store(home, axdup):
    home.b.with_name(".immich").touch()
    home.decay(home.b)
    assert "own store" in axdup("verify", "--repair", "--apply", expect=1)
    assert home.b.read_bytes() == WRONG
