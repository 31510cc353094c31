"""Names on a terminal."""

import os
import subprocess

from hypothesis import given
from hypothesis import strategies as st

from axdup.display import quote


@given(st.binary(min_size=1).map(lambda name: b"/" + name.replace(b"\0", b" ")))
def test_a_quoted_name_is_printable_and_bash_reads_it_back(name):
    quoted = quote(os.fsdecode(name))
    assert quoted.isprintable()
    if quoted.startswith("$'"):
        assert subprocess.check_output(["bash", "-c", f"printf %s {quoted}"]) == name
    else:
        assert quoted.encode() == name
