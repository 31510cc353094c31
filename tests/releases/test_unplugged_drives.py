"""The first release noted no mount points, but its scans still show which folders held files."""

from tests.support.helpers import write


def test_a_scan_that_noted_no_places_still_shows_what_held_files(old, new, tmp_path, root):
    write(root, {"a.jpg": 1})
    state, empty = tmp_path / "state", tmp_path / "empty"
    empty.mkdir()
    old.on(state)("scan", root, empty)
    (root / "a.jpg").unlink()
    report = new.on(state).json("scan", root, empty, expect=3)
    assert [item["path"] for item in report["skipped"]] == [str(root)]
