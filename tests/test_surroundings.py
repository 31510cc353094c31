"""The command in harsh surroundings: few descriptors, closed streams, no home, deep folders."""

import os
import subprocess
import sys

import pytest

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
