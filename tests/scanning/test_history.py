"""`history`, `diff` and `prune`."""

import os
import shutil
import time

from axdup.catalogue import pruning
from axdup.catalogue.catalogue import Catalogue
from tests.support.helpers import (
    edit_in_place,
    groups_in,
    mounted,
    small_disk,
    write,
)


def names(items, root):
    return [os.path.relpath(item["path"], root) for item in items]


def test_diff_follows_duplicates_and_files(axdup, root):
    assert "No scans yet" in axdup("history")
    assert "no scan yet" in axdup.refuses("diff")
    write(root, {"a.jpg": 1, "b.jpg": 1, "c.jpg": 2, "d.jpg": 3, "e.jpg": 4, "f.jpg": 5})
    axdup("scan", root, "--full")
    assert "No earlier scan" in axdup.refuses("diff")
    (root / "b.jpg").unlink()
    (root / "d.jpg").rename(root / "moved.jpg")
    write(root, {"new.jpg": 2, "e.jpg": 40})
    edit_in_place(root / "f.jpg")
    axdup("scan", root, "--full")

    diff = axdup.json("diff")
    assert {key: names(value, root) for key, value in diff.items() if isinstance(value, list)} == {
        "appeared": ["c.jpg", "new.jpg"],
        "gone": ["a.jpg", "b.jpg"],
        "added": ["new.jpg"],
        "removed": ["b.jpg"],
        "moved": ["moved.jpg"],
        "changed": ["e.jpg", "f.jpg"],
        "possibly_corrupt": ["f.jpg"],
    }
    assert f"{root}/d.jpg -> {root}/moved.jpg" in axdup("diff", 1, 2)

    axdup("scan", root)
    scans = axdup.json("history")["scans"]
    assert [(s["id"], s["mode"]) for s in scans] == [(1, "full"), (2, "full"), (3, "quick")]
    assert "added" not in axdup.json("diff", scans[0]["time"])
    assert "no scan '9'" in axdup.refuses("diff", 9)


def test_rehash_reports_corruption_and_later_scans_use_the_new_digest(axdup, root):
    write(root, {"a.jpg": 1, "b.jpg": 1})
    axdup("scan", root, "--full", "--ignore-inodes")
    edit_in_place(root / "b.jpg", 5000)  # which only the ctime gives away
    assert axdup.json("scan", root, "--full", "--ignore-inodes")["groups"]
    report = axdup.json("scan", root, "--rehash", "--ignore-inodes")
    assert names(report["possibly_corrupt"], root) == ["b.jpg"]
    assert "Possible corruption" in axdup("diff")
    assert axdup.json("scan", root, "--full", "--ignore-inodes")["groups"] == []


def test_other_roots_an_unplugged_drive_and_pruning_cost_no_digests(axdup, root, tmp_path):
    (root / "drive").mkdir()
    write(tmp_path, {"other/a.jpg": 5})
    with small_disk(tmp_path / "disk", "1m") as disk:
        write(disk, {"a.jpg": 1, "d/b.jpg": 1})
        with mounted(root / "drive", "--bind", disk):
            axdup("scan", root)
        assert axdup.json("scan", root)["groups"] == []
        axdup("scan", tmp_path / "other")
        assert "Dropped 2 scans" in axdup("prune", "--keep-scans", 1)
        with Catalogue(str(axdup.state / "workdir")) as store:
            assert store.db.execute("SELECT max(missing_since) FROM files").fetchone() == (None,)
        with mounted(root / "drive", "--bind", disk):
            report = axdup.json("scan", root)
    assert (len(report["groups"]), report["run"]["bytes_read"]) == (1, 0)
    assert [scan["id"] for scan in axdup.json("history")["scans"]] == [3, 4]


def stored_names(axdup):
    with Catalogue(str(axdup.state / "workdir")) as catalogue:
        rows = catalogue.db.execute("SELECT name FROM files WHERE digest IS NOT NULL")
        return sorted(name.decode() for (name,) in rows)


def test_prune_drops_changed_files_at_once_and_missing_ones_later(
    axdup, root, tmp_path, monkeypatch
):
    write(root, {"a.jpg": 1, "gone/b.jpg": 2, "old/c.jpg": 3})
    axdup("scan", root, "--full")
    write(root, {"a.jpg": 4})
    shutil.rmtree(root / "gone")
    (root / "old").rename(root / "new")
    (tmp_path / "other").mkdir()
    axdup("scan", tmp_path / "other")  # a file stays for as long as a scan lists it
    axdup("prune", "--keep-scans", 1)
    assert stored_names(axdup) == ["b.jpg", "c.jpg"]
    assert axdup.json("scan", root, "--full")["run"]["files_hashed"] == 1
    later = time.time() + pruning.GRACE_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    with Catalogue(str(axdup.state / "workdir")) as store:
        pruning.prune(store)
    assert stored_names(axdup) == ["a.jpg", "c.jpg"]


def test_nightly_scans_do_not_grow_the_state(axdup, root):
    axdup.environment["AXDUP_KEEP_SCANS"] = "2"
    write(root, {"a/1.jpg": 1})
    sizes = []
    for night in range(5):
        write(root, {"b/1.jpg": 1, "b/2.jpg": night + 10})
        assert groups_in(axdup.json("scan", root, "--full"), root) == [["a/1.jpg", "b/1.jpg"]]
        with Catalogue(str(axdup.state / "workdir")) as catalogue:
            counts = (f"SELECT count(*) FROM {table}" for table in ("scans", "reports", "groups"))
            rows = [catalogue.db.execute(query).fetchone() for query in counts]
        sizes.append((sorted(axdup.state.rglob("*")), rows))
    assert sizes[2] == sizes[3] == sizes[4]
    assert names(axdup.json("diff")["changed"], root) == ["b/2.jpg"]


def test_a_catalogue_from_a_newer_release_is_refused_and_not_pruned(axdup, root):
    write(root, {"a.jpg": 1, "b.jpg": 1})
    axdup("scan", root)
    axdup("scan", root)
    with Catalogue(str(axdup.state / "workdir")) as catalogue:
        catalogue.db.execute("PRAGMA user_version = 99")
    path = axdup.state / "workdir" / Catalogue.FILENAME
    newer = path.read_bytes()
    for command in (
        "diff",
        "prune --keep-scans 1",
        "history",
        "clean",
        f"scan {root}",
        f"folders {root}",
    ):
        assert "newer axdup" in axdup.refuses(*command.split())
    assert path.read_bytes() == newer


def test_the_latest_groups_can_be_read_with_sql(axdup, root):
    write(root, {"a.jpg": 1, "b.jpg": 1, "c.jpg": 2})
    axdup("scan", root)
    write(root, {"d.jpg": 2})
    report = axdup.json("scan", root)
    with Catalogue(str(axdup.state / "workdir")) as catalogue:
        rows = catalogue.db.execute("SELECT position, digest, path, keep FROM latest_members")
        assert rows.fetchall() == [
            (position, group["digest"], file["path"], file["keep"])
            for position, group in enumerate(report["groups"], 1)
            for file in group["files"]
        ]
    assert len(report["groups"]) == 2
