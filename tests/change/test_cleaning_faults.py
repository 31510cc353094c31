"""A slice of the fault campaign, which `make bench BENCH=faults` runs in full."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

CANNOT_MOUNT = 2
ON_TMPFS = "--on", "tmpfs", "--verdicts", "0"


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
    code, output = campaign("--cases", "240", "--sample", "2")
    assert code == 0, output
    counts = counts_in(output)
    assert counts["of them changed the tree"] > counts["cases"] / 3
    assert counts.keys() >= {
        *(
            "quarantine",
            "quarantine --quarantine",
            "trash",
            "delete",
            "hardlink",
            "symlink",
            "reflink",
        ),
        *("quarantine --carry", "delete --carry", "retire"),
        *("purge", "undo", "error", "late", "lasting", "kill", "decay", "stale", "journal"),
        *("tmpfs", "xfs", "bindfs", "sshfs", "sshfs-follow", "exfat"),
    }


def failures_without(guard, *arguments):
    code, output = campaign(*arguments, "--cases", "400", "--stop-at", "1", "--without", guard)
    assert code == 1, output
    return dict(re.findall(r"FAILED: (.+)\n  --replay (\S+)", output))


def test_the_campaign_catches_a_double_mount_once_the_proof_is_taken_out():
    options = "--on", "bindfs", "--sample", "1", "--verdicts", "0"
    case = failures_without("proof", *options)["a content is lost"]
    assert campaign("--replay", case, *options, "--without", "proof")[0] == 1
    assert campaign("--replay", case, *options)[0] == 0


@pytest.mark.parametrize(
    ("guard", "fault", "verdicts", "rule"),
    [
        ("confirming", "decay", "1", '"safe" was said of the only copy'),
        ("uncached-reads", "stale", "0", "the last good copy is lost"),
        ("holes", "journal", "0", "undo did not tell of a hole in its journal"),
        ("names", "error", "1", '"safe" was said although a name is lost'),
    ],
)
def test_the_campaign_catches_a_failing_disk_without_the_guard(guard, fault, verdicts, rule):
    assert rule in failures_without(
        guard, "--on", "tmpfs", "--faults", fault, "--verdicts", verdicts, "--picking", "0"
    )


def test_whenever_a_command_says_safe_wiping_the_source_loses_nothing():
    code, output = campaign("--cases", "80", "--sample", "2", "--on", "tmpfs", "--verdicts", "1")
    assert code == 0, output
    counts = counts_in(output)
    assert counts['times that "safe" was said'] > counts["cases"] / 2
    commands = "missing", "import", "import --move", "retire", "folders"
    assert counts.keys() >= {"decay", "stale", *(f"verdict of {name}" for name in commands)}


def test_no_fault_in_carrying_loses_a_tag_or_leaves_a_partial_file():
    code, output = campaign(
        "--cases", "160", "--sample", "6", *ON_TMPFS, "--carrying", "1", "--importing", "0"
    )
    assert code == 0, output
    counts = counts_in(output)
    assert counts["of them changed the tree"] > counts["cases"] / 3
    assert counts.keys() >= {"quarantine --carry", "delete --carry", "purge", "undo", "kill"}


def test_no_fault_in_an_import_leaves_a_partial_file_and_running_it_again_finishes():
    code, output = campaign("--cases", "120", "--sample", "8", *ON_TMPFS, "--importing", "1")
    assert code == 0, output
    assert counts_in(output).keys() >= {"import", "import --move", "undo", "kill", "lasting"}


def test_no_fault_in_a_backup_loses_what_it_had_and_running_it_again_finishes():
    shares = "--backing", "1", "--importing", "0", "--repairing", "0"
    code, output = campaign("--cases", "100", "--sample", "8", *ON_TMPFS, *shares)
    assert code == 0, output
    assert counts_in(output).keys() >= {"backup", "undo", "purge", "kill", "lasting"}


def test_no_fault_in_a_repair_loses_the_damaged_bytes_or_leaves_the_name_missing():
    code, output = campaign("--cases", "100", "--sample", "8", *ON_TMPFS, "--repairing", "1")
    assert code == 0, output
    assert counts_in(output).keys() >= {"repair", "undo", "purge", "kill", "lasting"}


def test_no_fault_in_bringing_back_one_photo_keeps_the_rest_from_being_undone():
    code, output = campaign("--cases", "60", "--sample", "4", *ON_TMPFS, "--picking", "1")
    assert code == 0, output
    assert counts_in(output).keys() >= {"undo --only", "kill"}
