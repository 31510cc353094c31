"""What a scan leaves out: system folders and files, and what the user excludes."""

from axdup.scanning.settings import ANY_EXTENSION, Settings
from axdup.scanning.walk import walk
from tests.helpers import groups_in, write

SYSTEM_FOLDERS = [
    ".snapshots/1/snapshot",
    ".zfs/snapshot/daily",
    ".stversions",
    ".dtrash/files",
    ".recycle/anna",
    ".Recycle.Bin",
    ".snapshot/hourly.0",
    "~snapshot/hourly.0",
    ".snap/weekly",
    "timeshift/snapshots/2024-01-01_10-00-01/localhost",
    "timeshift-btrfs/snapshots/2024-01-01_10-00-01/@home",
    "@GMT-2024.01.01-10.00.01",
    ".sync/Archive",
    ".dropbox.cache/old_files",
    "anna/files_trashbin/files",
    "anna/files_versions",
    "@Recycle",
    "@Recently-Snapshot/GMT+01_2024-01-01_1000",
    ".local/share/Trash/files",
]
SYSTEM_FILES = [
    ".trashed-1700000000-1.jpg",
    ".pending-1700000000-1.jpg",
    ".axdup-0123456789ab.tmp",
    ".axdup-0123456789ab.aside",
    ".nfs000000000123abcd00000001",
]
ALBUMS = ["snapshots", "Archive", "recycle", "timeshift", ".hidden", "my.zfs", "Trash"]


def test_a_copy_in_a_snapshot_or_the_trash_is_no_keeper_and_no_backup(axdup, root, tmp_path):
    hidden = [*SYSTEM_FILES, *(f"{folder}/1.jpg" for folder in SYSTEM_FOLDERS)]
    albums = sorted(f"{album}/2.jpg" for album in ALBUMS)
    write(root, dict.fromkeys(hidden, 1) | dict.fromkeys(albums, 2))
    write(tmp_path, {"card/1.jpg": 1})
    assert groups_in(axdup.json("scan", root, tmp_path / "card", "--all-files"), root) == [albums]
    assert "card/1.jpg" in axdup("missing", tmp_path / "card", "--from", root, expect=1)


def test_a_folder_with_one_of_our_working_files_is_not_fully_compared(root):
    write(root, {"a/1.jpg": 1, "a/Thumbs.db": 2, "b/1.jpg": 1, "b/.axdup-0123456789ab.aside": 3})
    assert walk(Settings((str(root),), ANY_EXTENSION)).partial == [str(root / "b")]
