"""What a scan leaves out: system folders and files, and what the user excludes."""

import numpy as np
import pytest

from axdup import scan
from axdup.model.filetypes import ANY_EXTENSION
from axdup.model.settings import Settings
from axdup.scanning.excludes import resolve_excludes
from axdup.scanning.scan_settings import resolve_roots
from axdup.scanning.walk import walk
from tests.support.helpers import ax_run, groups_in, write
from tests.support.mounts import loop_disk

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
    assert "card/1.jpg" in axdup("missing", tmp_path / "card", "--in", root, expect=1)


def test_a_folder_with_one_of_our_working_files_is_not_fully_compared(root):
    write(root, {"a/1.jpg": 1, "a/Thumbs.db": 2, "b/1.jpg": 1, "b/.axdup-0123456789ab.aside": 3})
    assert walk(Settings((str(root),), ANY_EXTENSION)).partial == [str(root / "b")]


PRIVATE = ["private/1.jpg", "private/2.jpg"]
TREE = dict.fromkeys(["1.jpg", "open/1.jpg", *PRIVATE], 1)


@pytest.fixture
def linked(tmp_path, monkeypatch):
    """A root with glob characters in its real name, reached through `link`."""
    real = tmp_path / "disk/photos [2019]*"
    write(real, TREE)
    (tmp_path / "link").symlink_to(real)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    return real


def left_out(root, exclude):
    settings = Settings(resolve_roots([root]), exclude=resolve_excludes([exclude], [str(root)]))
    files = walk(settings).files
    found = files.paths(np.arange(len(files)))
    return [name for name in TREE if f"{settings.roots[0]}/{name}" not in found]


@pytest.mark.parametrize(
    ("where", "exclude"),
    [
        (".", "link/private"),
        (".", "./link/private/"),
        (".", "link//open/../private"),
        (".", "link/priv*"),
        (".", "link/private/*.jpg"),
        (".", "*/link/private"),
        (".", "~/link/private"),
        (".", "{top}/link/private"),
        (".", "{top}/disk/photos [2019]*/private"),
        (".", "disk/photos [2019]*/pr?vate"),
        (".", "private"),
        ("link", "./private"),
        ("link/open", "../private"),
        ("link/open", "../priv*/"),
        ("link/private", "."),
        ("disk", "link/private"),
    ],
)
def test_an_exclude_holds_however_it_is_spelled(linked, tmp_path, monkeypatch, where, exclude):
    monkeypatch.chdir(where)
    assert left_out(tmp_path / "link", exclude.format(top=tmp_path)) == PRIVATE


def test_an_exclude_that_names_a_file_here_still_matches_everywhere(linked, monkeypatch):
    monkeypatch.chdir(linked)
    assert left_out(".", "./1.jpg") == ["1.jpg", "open/1.jpg", "private/1.jpg"]
    assert left_out(".", "PRIVATE") == left_out(".", "../private") == left_out(".", "") == []


def test_an_exclude_holds_in_another_letter_case_on_exfat(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with loop_disk("exfat", tmp_path / "card") as card:
        write(card / "Photos", TREE)
        for exclude in "card/photos/PRIVATE", f"{card}/PHOTOS/Private/*", "Private":
            assert left_out("card/photos", exclude) == PRIVATE


def test_every_way_in_resolves_excludes(project, axdup, linked, tmp_path):
    public = [["1.jpg", "open/1.jpg"]]
    write(tmp_path, {"archive/other.jpg": 2})
    exclude = ["--exclude", "link/private"]
    assert groups_in(axdup.json("scan", "link", *exclude), linked) == public
    assert "private" not in axdup("folders", "link", *exclude, "--format", "csv")
    missing = axdup("missing", "link", "--in", "archive", *exclude, "--format", "csv", expect=1)
    assert "open/1.jpg" in missing
    assert "private" not in missing
    assert scan("link", exclude="link/private", state=axdup.state).stats.files == 2
    variables = {"AXDUP_INPUT": tmp_path / "link", "AXDUP_EXCLUDE": tmp_path / "link/private"}
    assert ax_run(project, linked, **variables).groups == public
