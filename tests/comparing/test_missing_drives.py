"""`missing --in DRIVE`, and what may never pass for a backup."""

import os
import shutil
import zipfile
from pathlib import Path

import pytest

import axdup as api
from axdup import AxdupError, add_drive, missing
from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.drive_store import DriveStore
from axdup.catalogue.state_folder import State
from axdup.cli.missing import command
from tests.support.disk_images import overwrite
from tests.support.helpers import UNPRIVILEGED, content, settle, snapshot, write
from tests.support.mounts import loop_disk, sshfs


@pytest.fixture(autouse=True)
def state(tmp_path, monkeypatch):
    monkeypatch.setenv("AXDUP_STATE", str(tmp_path / "state"))
    return tmp_path / "state"


def names(report):
    return {os.path.basename(file.path): file.reason for file in report.missing}


def test_a_drive_is_remembered_while_away_and_looked_at_while_there(root, tmp_path, axdup):
    write(root, {"1.jpg": 1, "2.jpg": 2})
    with loop_disk("ext4", tmp_path / "usb") as usb:
        write(usb, {"a.jpg": 1, "b.jpg": 2})
        updated = add_drive("d", usb).drive.updated
    answer = axdup.json("missing", root, "--in", "d")
    assert (answer["missing"], answer["safe"], answer["remembered"]) == ([], False, 2)
    assert answer["drives"] == [{"name": "d", "path": str(usb), "online": False, "as_of": updated}]
    for place in usb, usb / "photos":
        assert "--in d" in axdup.refuses("missing", root, "--in", place)

    write(tmp_path, {"photos/3.jpg": 3, "other/3.jpg": 3})
    text = axdup("missing", root, "--in", "d", "--similar", expect=1)
    assert "3.jpg" in text and f"as of {updated[:10]}" in text and "only exact copies" in text
    both = missing(root, [tmp_path / "other", "d"])
    assert (both.missing, both.remembered, both.safe) == ((), 2, False)
    with zipfile.ZipFile(tmp_path / "card.zip", "w") as pack:
        pack.writestr("1.jpg", content(1))
        pack.writestr("4.jpg", content(4))
    assert names(missing(tmp_path / "card.zip", "d")) == {"4.jpg": None}

    with loop_disk("ext4", tmp_path / "elsewhere", tmp_path / "usb.ext4") as usb:
        with pytest.raises(AxdupError, match="now at"):
            missing(root, tmp_path / "usb")
        write(usb, {"b.jpg": 3})
        os.chown(usb / "lost+found", 1, 1)
        axdup.prefix = UNPRIVILEGED
        answer = axdup.json("missing", root, "--in", "d", expect=1)
    assert [file["path"] for file in answer["missing"]] == [str(root / "2.jpg")]
    assert (answer["drives"][0]["online"], answer["remembered"]) == (True, 0)


def test_a_source_on_the_drive_is_no_backup_of_itself(root, tmp_path):
    write(root, {"in/1.jpg": 1, "in/2.jpg": 2, "in/2 again.jpg": 2, "in/3.jpg": 3, "3.jpg": 3})
    alone = {"1.jpg", "2.jpg", "2 again.jpg"}
    with sshfs(root, tmp_path / "here", hidden=True) as share:
        add_drive("share", share)
    with sshfs(root, tmp_path / "there", hidden=True) as share:  # where it is not recognised
        assert names(missing(share / "in", "share")).keys() == alone
    add_drive("d", root)
    assert names(missing(root / "in", "d")).keys() == alone
    renamed = root.rename(tmp_path / "renamed")
    assert names(missing(renamed / "in", "d")).keys() == alone


def test_an_unknown_or_unfinished_drive_gives_no_verdict(root, axdup, state):
    write(root, {"1.jpg": 1})
    assert "no drive or folder named d" in axdup.refuses("missing", root, "--in", "d")
    with State(state).locked(), Catalogue(str(state / "workdir")) as catalogue:
        DriveStore(catalogue).add("d", "uuid:1", "/", "/mnt/d", "uuid:1")
    assert "axdup drives update d" in axdup.refuses("missing", root, "--in", "d")
    with pytest.raises(AxdupError, match="No archive"):
        missing(root)


def test_in_takes_a_name_unless_a_folder_here_has_it_too(root, tmp_path, monkeypatch):
    write(tmp_path, {"photos/1.jpg": 1, "disk/1.jpg": 1, "here/d/2.jpg": 2})
    add_drive("d", tmp_path / "disk")
    assert api.retire(root, "d").safe

    monkeypatch.chdir(tmp_path / "here")
    for ask in missing, api.retire:
        with pytest.raises(AxdupError, match="both a drive and another folder"):
            ask(root, "d")
        assert not ask(root, "./d").safe

    monkeypatch.chdir(tmp_path)
    shutil.rmtree(tmp_path / "disk")
    with pytest.raises(AxdupError, match="The drive d is away"):
        api.retire(root, "d", apply=True)


def test_a_damaged_file_is_never_a_backup(root, tmp_path, capfd):
    def quietly(expect):
        with pytest.raises(SystemExit) as stop:
            command([str(root), "--in", "d", "--quiet"])
        assert stop.value.code == expect
        return "".join(capfd.readouterr())

    write(root, {"1.jpg": 1})
    image = tmp_path / "image"
    with loop_disk("ext4", tmp_path / "usb", image) as usb:
        write(usb, {"a/1.jpg": 1})
        (usb / "b").mkdir()
        os.link(usb / "a/1.jpg", usb / "b/1.jpg")  # the drive lists only one of the two names
        settle()
        add_drive("d", usb)
    overwrite(image, content(1)[:512], b"rot")
    damaged = {"1.jpg": "Its only copy is damaged"}
    with loop_disk("ext4", usb, image):
        assert api.verify().damaged
    assert names(missing(root, "d")) == damaged
    with loop_disk("ext4", usb, image):
        assert names(missing(root, "d")) == damaged
        assert "only copy is damaged" in quietly(expect=1)
        assert not api.retire(root, usb / "a").safe
        (refused,) = api.import_files(usb / "a", tmp_path / "rescued").skipped
        assert "It is damaged" in refused.reason
        done = api.import_files(root, usb, apply=True)
        assert [Path(x.to).read_bytes() for x in done.operations] == [content(1)]
        assert done.safe
        assert quietly(expect=0) == ""


def test_a_remembered_copy_lets_nothing_be_removed(root, tmp_path, axdup):
    write(root, {"1.jpg": 1})
    before = snapshot(root)
    with loop_disk("ext4", tmp_path / "usb") as usb:
        shutil.copy(root / "1.jpg", usb)
        add_drive("d", usb)
        axdup("scan", root, "--reference", usb)
    assert not missing(root, "d").missing
    axdup("clean", "--apply", expect=3)
    assert not api.retire(root, usb, apply=True).safe
    assert "not mounted" in axdup.refuses("import", root, "--into", usb, "--move", "--apply")
    assert snapshot(root) == before
