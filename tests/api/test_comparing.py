"""`axdup.missing`, `folders` and `diff` give records, and the same answers as the commands."""

import subprocess
import sys

import pytest

import axdup as api
from tests.support.helpers import ODD_NAMES, exact_path, settle, write

NOT_UTF8 = ODD_NAMES[3]


def test_every_public_name_resolves_but_none_is_loaded_by_the_import():
    assert [getattr(api, name).__name__ for name in api.__all__] == api.__all__
    assert not hasattr(api, "no_such_name")
    code = "import sys, axdup; print([name for name in sys.modules if name.startswith('axdup.')])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_missing_is_safe_only_when_everything_was_checked_and_found(axdup, root):
    write(root, {"card/1.jpg": 1, f"card/{NOT_UTF8}": 2, "archive/renamed.bin": 1})
    card, archive = root / "card", root / "archive"

    report = api.missing(card, archive, state=axdup.state)
    assert report.missing == (api.MissingFile(str(card / NOT_UTF8), 10_000),)
    assert (report.safe, report.stats.files) == (False, 2)
    printed = axdup.json("missing", card, "--in", archive, expect=1)
    assert [exact_path(file) for file in printed["missing"]] == [str(card / NOT_UTF8)]
    assert (printed["safe"], printed["verdict"]) == (False, report.verdict)

    write(root, {"archive/2.jpg": 2})
    assert api.missing([card], [archive], state=axdup.state).safe
    filtered = api.missing(card, archive, extensions="jpg", state=axdup.state)
    assert (filtered.missing, filtered.safe) == ((), False)


@pytest.mark.parametrize(
    ("source", "archives", "cause"),
    [
        ("card", ["card/inside"], "would be wiped with the source"),
        ("empty", ["card"], "Is it mounted"),
        ("card", ["absent"], "Cannot scan"),
        ("card", [], "No archive"),
    ],
)
def test_missing_refuses_what_the_command_refuses(axdup, root, source, archives, cause):
    write(root, {"card/inside/1.jpg": 1})
    (root / "empty").mkdir()
    with pytest.raises(api.AxdupError, match=cause):
        api.missing(root / source, [root / name for name in archives], state=axdup.state)


def test_folders_never_names_a_reference_and_leaves_the_history_alone(axdup, root):
    write(root, {"a/1.jpg": 1, "a/notes.txt": 2, "z/1.jpg": 1, "z/notes.txt": 2})
    report = api.folders(root / "a", references=root / "z", state=axdup.state)
    assert report.folders == (
        api.RepeatedFolder(
            path=str(root / "a"),
            other=str(root / "z"),
            relation="identical",
            share=1.0,
            bytes=20_000,
            reclaimable_bytes=20_000,
        ),
    )
    assert report.stats == api.Stats(files=4, bytes=40_000, reclaimable_bytes=20_000)
    assert axdup.json("history")["scans"] == []


def test_diff_follows_files_between_full_scans(axdup, root):
    write(root, {"kept.jpg": 1, "moved.jpg": 2, "removed.jpg": 3, "changed.jpg": 4})
    api.scan(root, full=True, state=axdup.state)
    with pytest.raises(api.AxdupError, match="No earlier scan"):
        api.diff(state=axdup.state)
    write(root, {"copy.jpg": 1, "changed.jpg": 5})
    (root / "moved.jpg").rename(root / NOT_UTF8)
    (root / "removed.jpg").unlink()
    settle()
    api.scan(root, full=True, state=axdup.state)

    found = api.diff(state=axdup.state)
    assert {file.path for file in found.appeared} == {f"{root}/kept.jpg", f"{root}/copy.jpg"}
    assert found.gone == ()
    assert found.added == (f"{root}/copy.jpg",)
    assert found.removed == (f"{root}/removed.jpg",)
    assert found.changed == (f"{root}/changed.jpg",)
    assert found.moved == (api.Move(f"{root}/{NOT_UTF8}", old_path=f"{root}/moved.jpg"),)
    backwards = api.diff(found.new, found.old, state=axdup.state)
    assert (backwards.added, backwards.gone) == (found.removed, found.appeared)
    (move,) = axdup.json("diff")["moved"]
    assert api.Move(exact_path(move), exact_path(move, "from")) == found.moved[0]
