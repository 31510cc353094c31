"""A slice of the fault campaign, which `make bench BENCH=faults` runs in full."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

CANNOT_MOUNT = 2


def campaign(*arguments):
    result = subprocess.run(
        [sys.executable, "-m", "bench.faults", *arguments],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
        timeout=600,
        check=False,
    )
    if result.returncode == CANNOT_MOUNT and not os.environ.get("CI"):
        pytest.skip(result.stderr)
    assert result.stderr == ""
    return result.returncode, result.stdout


def counts_in(output):
    rows = re.findall(r"^ +([\d,]+)  (.+)$", output, re.MULTILINE)
    return {name: int(number.replace(",", "")) for number, name in rows}


def test_no_fault_or_kill_loses_a_content_and_undo_gives_the_tree_back():
    code, output = campaign("--cases", "1200", "--sample", "6")
    assert code == 0, output
    counts = counts_in(output)
    assert counts["of them changed the tree"] > counts["cases"] / 3
    assert counts.keys() >= {
        *("quarantine", "quarantine --to", "trash", "delete", "hardlink", "symlink", "reflink"),
        *("quarantine --carry", "delete --carry", "retire"),
        *("purge", "undo", "error", "late", "lasting", "kill"),
        *("tmpfs", "xfs", "bindfs", "sshfs", "sshfs-follow", "exfat"),
    }


def test_the_campaign_catches_a_double_mount_once_the_proof_is_taken_out():
    code, output = campaign("--cases", "60", "--sample", "1", "--on", "bindfs", "--without-proof")
    assert code == 1
    case = re.search(r"a content is lost\n  --replay (\S+)", output)[1]
    assert campaign("--replay", case, "--on", "bindfs", "--without-proof")[0] == 1
    assert campaign("--replay", case, "--on", "bindfs")[0] == 0


def test_no_fault_in_carrying_loses_a_tag_or_leaves_a_partial_file():
    code, output = campaign(
        "--cases", "250", "--sample", "6", "--on", "tmpfs", "--carrying", "1", "--importing", "0"
    )
    assert code == 0, output
    counts = counts_in(output)
    assert counts["of them changed the tree"] > counts["cases"] / 3
    assert counts.keys() >= {"quarantine --carry", "delete --carry", "purge", "undo", "kill"}


def test_no_fault_in_an_import_leaves_a_partial_file_and_running_it_again_finishes():
    code, output = campaign("--cases", "200", "--sample", "8", "--on", "tmpfs", "--importing", "1")
    assert code == 0, output
    assert counts_in(output).keys() >= {"import", "import --move", "undo", "kill", "lasting"}


def test_no_fault_in_a_repair_loses_the_damaged_bytes_or_leaves_the_name_missing():
    code, output = campaign("--cases", "150", "--sample", "8", "--on", "tmpfs", "--repairing", "1")
    assert code == 0, output
    assert counts_in(output).keys() >= {"repair", "undo", "purge", "kill", "lasting"}
