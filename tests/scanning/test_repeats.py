"""An unchanged tree is answered from the history, and any change is not."""

import os

import pytest

from axdup import scan
from axdup.catalogue.scans import ScanStore
from tests.support import standins
from tests.support.helpers import edit_in_place, groups_in, settle, write

TREE = {"a/1.jpg": 1, "a/1.xmp": 2, "b/1.jpg": 1, "b/1.xmp": 2, "a/2.jpg": 3, "b/2.jpg": 3}


def reports(axdup):
    with ScanStore(str(axdup.state / "workdir")) as store:
        return store.db.execute("SELECT id FROM reports").fetchall()


def answer(report):
    return {key: value for key, value in report.items() if key != "run"}


def test_an_unchanged_tree_shares_its_report_and_is_in_the_history(axdup, root, tmp_path):
    write(root, TREE)
    write(tmp_path, {"other/1.jpg": 1})
    settle()
    first = axdup.json("scan", root, "--full")
    axdup("scan", tmp_path / "other")
    before = reports(axdup)
    second = axdup.json("scan", root, "--full")
    assert (answer(second), second["run"]["bytes_read"]) == (answer(first), 0)
    assert reports(axdup) == before
    assert "b/2.jpg" in axdup("clean")
    assert "No differences" in axdup("diff")

    assert "Dropped 2 scans" in axdup("prune", "--keep-scans", 1)
    assert [one["id"] for one in axdup.json("history")["scans"]] == [3]
    assert "3 files" in axdup("clean")
    write(root, {"c.jpg": 3})
    axdup("scan", root, "--full")
    assert [item["path"] for item in axdup.json("diff")["added"]] == [f"{root}/c.jpg"]


def test_a_report_is_not_shared_with_other_code_which_may_say_more(axdup, root, monkeypatch):
    code = root.parent / "code"
    monkeypatch.setattr("axdup.scanning.unchanged.__file__", f"{code}/scanning/unchanged.py")
    write(root, TREE)
    settle()
    counts = []
    for module in "old.py", "new.py":
        write(code, {module: 1})
        for _ in range(2):
            scan([root], state=axdup.state)
            counts.append(len(reports(axdup)))
    assert counts == [1, 1, 2, 2]


CHANGES = {
    "an edit that keeps size and time": lambda root: edit_in_place(root / "b/2.jpg"),
    "an edit of a sidecar that is not scanned": lambda root: edit_in_place(root / "b/1.xmp"),
    "a new sidecar": lambda root: write(root, {"b/2.xmp": 9}),
    "a new symlink": lambda root: (root / "best.jpg").symlink_to("b/2.jpg"),
    "a hard link from outside": lambda root: os.link(root / "b/2.jpg", root.parent / "2.jpg"),
    "a renamed folder": lambda root: (root / "b").rename(root / "c"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_gives_what_a_first_scan_does(axdup, root, tmp_path, change):
    write(root, TREE)
    settle()
    before = answer(axdup.json("scan", root))
    CHANGES[change](root)
    after = answer(axdup.json("scan", root))
    assert after != before
    assert after == answer(axdup.json("scan", root, "--state", tmp_path / "fresh"))


def test_without_the_compiled_calls_a_scan_gives_the_same(axdup, root, tmp_path):
    write(root, TREE)
    compiled = axdup.json("scan", root)
    standins.stand_in(axdup, "import sys; sys.modules['axdup.fs._batches'] = None")
    plain = axdup.json("scan", root, "--state", tmp_path / "fresh")
    assert answer(plain) == answer(compiled)
    assert len(groups_in(plain, root)) == 2
