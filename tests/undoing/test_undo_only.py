"""`undo --only` brings back some photos, and the rest can still be undone or purged."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import axdup as api
from axdup.catalogue.state_folder import State
from axdup.undoing.past_changes import history
from tests.backups.test_backup import PHOTO, files_in, pair  # noqa: F401
from tests.backups.test_backup_undo import checksums_fit, live_in
from tests.support.helpers import content, snapshot, write
from tests.support.unscanned import all_copies, copies, report_file

NAMES = ("1.jpg", "1.xmp", "2.jpg", "trip/3.jpg", "trip/3.cr2", "trip/4.jpg")


def cleaned(root, state, action="quarantine"):
    """Returns the tree as it was."""
    write(root, {f"{side}/{name}": name for side in "ab" for name in NAMES}, settled=False)
    before = snapshot(root)
    report = report_file(root, *all_copies(root))
    api.apply(api.plan(report, action=action, state=state))
    return before


def in_b(root):
    return {name[2:] for name in snapshot(root) if name.startswith("b/")}


def test_a_photo_comes_back_with_its_sidecar_and_is_then_the_users_again(axdup, root):
    before = cleaned(root, axdup.state)
    assert "Restored 2 files of clean-1" in axdup("undo", "--only", "b/1.jpg", cwd=root)
    assert in_b(root) == {"1.jpg", "1.xmp"}
    [clean] = axdup.json("history")["cleans"]
    assert (clean["files"], clean["status"]) == (6, "partly undone")
    (root / "b/1.jpg").write_bytes(b"an edit")
    (root / "b/1.xmp").unlink()
    assert "Restored 4 files" in axdup("undo")
    assert (root / "b/1.jpg").read_bytes() == b"an edit"
    assert snapshot(root).keys() == before.keys() - {"b/1.xmp"}


def test_the_rest_can_be_purged_and_one_of_those_still_comes_back(axdup, root):
    cleaned(root, axdup.state)
    api.undo(only=root / "b/trip", state=axdup.state)
    purged = api.purge(apply=True, state=axdup.state)
    assert (len(purged.operations), purged.skipped, purged.damage) == (3, (), "")
    assert api.undo(only=[root / "b/2.jpg"], state=axdup.state).restored == 1
    assert in_b(root) == {"2.jpg", "trip/3.jpg", "trip/3.cr2", "trip/4.jpg"}


def test_a_path_that_was_not_removed_changes_nothing(axdup, root):
    cleaned(root, axdup.state)
    for wrong in root / "a/1.jpg", root / "b/tri", "":
        assert "path" in axdup.refuses("undo", "--only", root / "b/1.jpg", "--only", wrong)
    with pytest.raises(api.AxdupError, match="names no file"):
        api.undo(only=[], state=axdup.state)
    assert in_b(root) == set()


def test_it_finds_the_clean_and_needs_no_journal(axdup, root, tmp_path):
    cleaned(root, axdup.state)
    write(root, {"a/5.jpg": 5, "b/5.jpg": 5}, settled=False)
    report = report_file(root, copies(root, "a/5.jpg", "b/5.jpg"))
    api.apply(api.plan(report, state=axdup.state))
    assert api.undo(only=root / "b/2.jpg", state=axdup.state).name == "clean-1"
    assert api.undo(str(root), only=root / "b/1.xmp", state=tmp_path / "new").restored == 2
    assert in_b(root) == {"1.jpg", "1.xmp", "2.jpg"}


def test_a_symlink_is_not_followed_to_its_keeper(axdup, root):
    before = cleaned(root, axdup.state, "symlink")
    api.undo(only=root / "b/2.jpg", state=axdup.state)
    assert snapshot(root)["b/2.jpg"] == before["b/2.jpg"]
    assert (root / "b/trip/4.jpg").is_symlink()


@settings(max_examples=8)
@given(st.sampled_from(["quarantine", "delete"]), st.permutations(NAMES))
def test_one_by_one_in_any_order_is_a_whole_undo(action, names):
    with tempfile.TemporaryDirectory() as folder:
        root, state = Path(folder).resolve() / "photos", Path(folder, "state")
        before, back = cleaned(root, state, action), set()
        for name in (name for name in names if name not in back):
            api.undo(only=root / "b" / name, state=state)
            back |= {other for other in NAMES if other[:-4] == name[:-4]}
            assert in_b(root) == back
        assert snapshot(root) == before
        assert history(State(state)).cleans[0].status == "undone"


def test_a_backup_gives_back_one_deleted_or_edited_file(pair):  # noqa: F811
    pair.mirrors()
    live_in(pair.archive)
    pair.mirrors()
    expected = files_in(pair.backup) | {"trip/c": content("c")}
    assert api.undo(only=pair.backup / "trip/c", state=pair.state).restored == 1
    assert files_in(pair.backup) == expected
    assert len(api.purge(state=pair.state).last_copies) == 1
    api.undo(only=pair.backup / "2024/a.jpg", state=pair.state)
    assert files_in(pair.backup) == expected | {"2024/a.jpg": PHOTO}
    assert checksums_fit(pair.backup)
