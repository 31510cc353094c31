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
    for character in quoted:
        is_emoji = "\U0001f000" <= character <= "\U0001faff"
        is_harmless = is_emoji or character in "\u200c\u200d" or category(character) == "Zs"
        assert character.isprintable() or is_harmless or character in "\u061c\u200e\u200f"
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


def test_new_emoji_flags_and_marks_in_hebrew_are_names_but_an_override_is_not():
    scotland = "\U0001f3f4\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"
    for name in "pink \U0001fa77.jpg", f"{scotland}.jpg", "\u200f\u200fכלב קרח\u200e 2.png":
        assert quote(name) == name
    for hidden in "\u202e", "\x1b", "\U000e0067":
        assert hidden not in quote(f"כלב{hidden}.png")


@pytest.mark.parametrize("hidden", "\x1b\x85\u200b\u200e\u200f\u2028\u202e\u2066\ufeff")
def test_controls_and_direction_overrides_stay_escaped_beside_a_narrow_space(hidden):
    quoted = quote(f"a\u202fb{hidden}c")
    assert quoted.startswith("$'a\u202fb\\x")
    assert hidden not in quoted
