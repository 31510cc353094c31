"""A run ends by naming the next step."""

import re
import shlex

from tests.support.helpers import write


def suggested(text):
    """The words of the first command in the last line."""
    return shlex.split(re.fullmatch(r"Next: .*?`axdup (.*?)`.*", text.splitlines()[-1])[1])


def test_the_suggested_commands_lead_from_a_card_to_the_review(axdup, tmp_path, root):
    card, state = tmp_path / "my card", ["--state", str(tmp_path / "other state")]
    write(tmp_path, {"my card/1.txt": 1, "photos/a/2.mov": 2, "photos/b/2.mov": 2})
    answer = axdup("missing", card, "--in", root, *state, expect=1)
    assert answer.splitlines()[-1].startswith("Not safe to wipe")
    importing = suggested(axdup.err)
    assert axdup(*importing).endswith("Add --apply to do it.\n")
    assert axdup.err == ""
    axdup(*importing, "--apply")
    assert "An import makes no backup of the archive" in axdup.err
    axdup(*suggested(axdup.err))
    assert suggested(axdup.err) == ["review", *state]


def test_every_answer_without_advice_of_its_own_gets_a_next_step(axdup, tmp_path, root):
    write(root, {"1.mov": 1})
    for words in (
        ["scan", root],
        ["scan", root],
        ["diff"],
        ["clean"],
        ["folders", root],
        ["history"],
        ["prune"],
        ["purge"],
        ["backup", root, tmp_path / "backup", "--apply"],
        ["verify"],
        ["drives"],
        ["copies"],
        ["undo"],
    ):
        assert "Next:" not in axdup(*words)
        assert suggested(axdup.err), words


def test_a_terminal_shows_it_last_and_scripts_do_not_get_it(axdup, root):
    write(root, {"a/1.mov": 1, "b/1.mov": 1})
    assert suggested(axdup.on_terminal("scan", root)) == ["review"]
    for options in ["--quiet"], ["--format", "json"], ["--format", "csv"]:
        assert "Next:" not in axdup("scan", root, *options) + axdup.err
