"""Names on a terminal."""

import os
import subprocess
from unicodedata import category

import pytest
from hypothesis import given
from hypothesis import strategies as st

from axdup.display import command_line, quote


@given(st.binary(min_size=1).map(lambda name: b"/" + name.replace(b"\0", b" ")))
def test_a_quoted_name_is_printable_and_bash_reads_it_back(name):
    quoted = quote(os.fsdecode(name))
    assert all(c.isprintable() or c in "\u200c\u200d" or category(c) == "Zs" for c in quoted)
    if quoted.startswith("$'"):
        assert subprocess.check_output(["bash", "-c", f"printf %s {quoted}"]) == name
    else:
        assert quoted.encode() == name


@pytest.mark.parametrize(
    "name", ["at 9.41\u202fAM.png", "写真\u3000一", "👩\u200d🔬", "shelf\u200cful", "cafe\u0301"]
)
def test_a_name_that_reads_well_is_not_quoted_and_stays_one_word_in_a_command(name):
    assert quote(name) == name
    command = command_line(["printf", "[%s]", f"$HOME;{name}"])
    assert subprocess.check_output(["bash", "-c", command]).decode() == f"[$HOME;{name}]"


@pytest.mark.parametrize("hidden", "\x1b\x85\u200b\u200e\u200f\u2028\u202e\u2066\ufeff")
def test_controls_and_direction_overrides_stay_escaped_beside_a_narrow_space(hidden):
    quoted = quote(f"a\u202fb{hidden}c")
    assert quoted.startswith("$'a\u202fb\\x")
    assert hidden not in quoted
