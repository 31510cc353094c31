"""The command in harsh surroundings: few descriptors, closed streams, no home, deep folders."""

import os
import random
import subprocess
import sys

import pytest
from PIL import Image

from tests.support.helpers import content, groups_in, need, write

AFTER_CHANGES = """
from axdup.cli import streams, terminal
streams.reopen_closed()
terminal.after_changes(["a.jpg\\n", "Moved 1 file.", "\\n"])
"""


@pytest.mark.parametrize(
    ("redirection", "code"), [(">/dev/full", 3), (">&-", 3), ("", 141), (">/dev/null", 0)]
)
def test_output_that_fails_after_changes_is_not_told_as_nothing_done(redirection, code):
    reader, writer = os.pipe()
    os.close(reader)
    command = ["sh", "-c", f'exec "$@" {redirection}', "sh", sys.executable, "-c", AFTER_CHANGES]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True, check=False)
    os.close(writer)
    assert done.returncode == code
    if code:
        assert "standard output" in done.stderr
        assert done.stderr.splitlines()[1:] == ["Moved 1 file."]


def in_shell(script):
    return ["sh", "-c", script, "sh"]


def test_a_scan_completes_with_few_descriptors(axdup, root):
    for number in range(600):
        folder = root / str(max(number, 560))
        folder.mkdir(exist_ok=True)
        pixels = random.Random(number // 2).randbytes(3072)
        Image.frombytes("RGB", (32, 32), pixels).save(folder / f"{number}.png")
    write(root, {f"large/{n}.mp4": content(n // 2, 600_000) for n in range(100)})
    axdup.prefix = in_shell('ulimit -n 256 && exec "$@"')
    for flags in ["--readers", 256], ["--full", "--rehash", "--similar"]:
        report = axdup.json("scan", root, *flags)
        assert (len(report["groups"]), report["skipped"]) == (350, [])


def test_closed_streams_stop_only_what_needs_them(axdup, root, tmp_path):
    write(root, {"a.jpg": 1, "b.jpg": 1})
    axdup.prefix = in_shell('exec "$@" <&- >&- 2>&-')
    axdup("scan", root, "-o", tmp_path / "report")
    assert "1 group" in (tmp_path / "report").read_text()
    axdup.prefix = in_shell('exec "$@" 2>/dev/full')
    axdup("scan", root / "absent", expect=2)
    axdup.prefix = in_shell('exec "$@" <&- >&-')
    assert "standard output" in axdup.refuses("history")
    assert "standard input" in axdup.refuses("lines", "-")
    axdup("prune", expect=3)
    assert "Dropped 0 scans" in axdup.err


def test_with_no_home_the_state_folder_must_be_named(axdup, root, tmp_path):
    stranger = [need("unshare"), "--user", "--map-user=54321"]  # who has no entry in passwd
    if subprocess.run([*stranger, "true"], capture_output=True, check=False).returncode:
        assert not os.environ.get("CI"), "CI must allow user namespaces"
        pytest.skip("needs user namespaces")
    write(root, {"a.jpg": 1, "b.jpg": 1})
    axdup.prefix = [*stranger, "env", "-i"]
    assert "no home folder" in axdup.refuses("scan", root, cwd=tmp_path)
    assert os.listdir(tmp_path) == ["photos"]
    assert "1 group" in axdup("scan", root, "--state", axdup.state)


@pytest.fixture
def deep(root):
    """Two folders, each 1,100 below the root. Python's own helpers would recurse too far."""
    bottoms = [root.joinpath(top, *["d"] * 1100) for top in "ab"]
    subprocess.run(["mkdir", "-p", *bottoms], check=True)
    yield bottoms
    subprocess.run(["rm", "-r", root], check=True)


def test_a_deeply_nested_path_is_like_any_other(axdup, root, deep):
    for folder in deep:
        write(folder, {"1.jpg": 1})
    assert len(groups_in(axdup.json("scan", root, "--full"), root)) == 1
    assert "All backed up" in axdup("missing", root / "a", "--in", root / "b")
    assert "is identical to" in axdup("folders", root)
    (deep[1] / "1.jpg").unlink()
    axdup("scan", root, "--full")
    assert axdup.json("diff")["removed"] == [{"path": str(deep[1] / "1.jpg")}]
    assert "Dropped 1 scan" in axdup("prune", "--keep-scans", 1)
    assert "too deeply" in axdup.refuses("prune", "--state", root.joinpath(*["s"] * 1100))


INTERRUPT_AN_IMPORT = """
import os, sys

def press(event, arguments):
    if event == "import" and arguments[0] == os.environ["MODULE"]:
        os.environ["MODULE"] = ""
        os.kill(os.getpid(), 2)

sys.addaudithook(press)
"""


@pytest.mark.parametrize(
    "module", ["signal", "click", "axdup.scanning.run", "axdup.scanning.grouping"]
)
def test_ctrl_c_during_an_import_is_one_line(axdup, root, tmp_path, module):
    write(tmp_path, {"site/sitecustomize.py": INTERRUPT_AN_IMPORT.encode()})
    axdup.environment = {"PYTHONPATH": str(tmp_path / "site"), "MODULE": module}
    axdup("scan", root, expect=130)
    assert axdup.err.strip() == "Interrupted."
