"""`axdup backup`, while someone lives in the archive."""

import os
import shutil
from collections import Counter
from pathlib import Path

import pytest

import axdup
from tests.support.cameras import jpeg
from tests.support.helpers import content, edit_in_place, mounted, settle, write
from tests.support.mounts import bindfs, loop_disk, sshfs
from tests.support.pictures import picture

PHOTO, CROPPED = jpeg(picture(1, 96, 64)), jpeg(picture(1, 96, 64).crop((0, 0, 64, 48)))
SIDECAR = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF'
    ' xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description'
    ' xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="{}"/></rdf:RDF></x:xmpmeta>'
)


def files_in(top):
    paths = {str(path.relative_to(top)): path for path in top.rglob("*") if path.is_file()}
    return {name: x.read_bytes() for name, x in paths.items() if not name.startswith(".axdup")}


def actions(result):
    return Counter(operation.action for operation in result.operations)


class Pair:
    def __init__(self, folder):
        self.archive, self.backup = folder / "Archive", folder / "disk/Archive"
        self.state = folder / "state"

    def run(self, **options):
        settle()
        return axdup.backup(
            self.archive, self.backup, state=self.state, **{"apply": True} | options
        )

    def mirrors(self, **options):
        """Its actions. The backup then equals the archive, and a further run has nothing to do."""
        result = self.run(**options)
        assert not result.skipped and not result.damaged and not result.unexplained
        assert files_in(self.backup) == files_in(self.archive)
        again = self.run()
        assert not again.operations and not again.backups[0].foreign
        return actions(result)


@pytest.fixture
def pair(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sync", lambda: None)  # it would wait for every other test's writes
    pair = Pair(tmp_path)
    photo = {"2024/a.jpg": PHOTO, "2024/a.jpg.xmp": SIDECAR.format(1).encode()}
    write(pair.archive, {**photo, "trip/b": "b", "trip/c": "c"})
    return pair


def edit(path, data):
    path.write_bytes(data)
    os.utime(path, (path.stat().st_atime, path.stat().st_mtime + 100))


def test_a_rename_an_edit_a_rating_and_a_deletion_all_arrive(pair):
    assert actions(pair.run(apply=False)) == {"copy": 4}
    assert not pair.backup.parent.exists() and not (pair.archive / ".axdup").exists()
    assert not axdup.drives(state=pair.state)
    assert pair.mirrors() == {"copy": 4}
    before, inode = files_in(pair.backup), (pair.backup / "trip/b").stat().st_ino

    (pair.archive / "trip").rename(pair.archive / "Rome")
    (pair.archive / "Rome/c").unlink()
    edit(pair.archive / "2024/a.jpg", CROPPED)
    edit(pair.archive / "2024/a.jpg.xmp", SIDECAR.format(5).encode())
    assert pair.mirrors() == {"rename": 1, "replace": 2, "quarantine": 1}
    assert (pair.backup / "Rome/b").stat().st_ino == inode and not (pair.backup / "trip").exists()
    assert {PHOTO, content("c")} <= set(files_in(pair.backup / ".axdup-quarantine").values())

    axdup.undo(state=pair.state)
    axdup.undo(pair.run())
    assert files_in(pair.backup) == before
    assert pair.mirrors() == {"rename": 1, "replace": 2, "quarantine": 1}


def test_moves_and_deletions_are_counted_as_such(pair):
    write(pair.archive, {f"old/{number}": bytes([number]) * (number + 1) for number in range(77)})
    pair.run()
    (pair.archive / "old").rename(pair.archive / "new")
    for number in range(12):
        (pair.archive / f"new/{number}").unlink()
    assert pair.mirrors() == {"rename": 65, "quarantine": 12}


def test_damage_stays_out_of_the_backup_which_then_mends_it(pair, axdup):
    pair.run()
    (pair.archive / "2024/a.jpg").write_bytes(b"")
    write(pair.archive, {"new": "new"})
    assert "Damaged (1)" in axdup("backup", "--apply", "--quiet", expect=1)
    assert (pair.backup / "2024/a.jpg").read_bytes() == PHOTO and (pair.backup / "new").exists()
    axdup("verify", "--repair", "--apply")
    assert (pair.archive / "2024/a.jpg").read_bytes() == PHOTO
    assert axdup("backup", "--apply", "--quiet") == ""


def test_an_unexplained_file_does_not_replace_its_backup_even_after_a_move(pair):
    pair.run()
    edit_in_place(pair.archive / "trip/b")
    (pair.archive / "trip").rename(pair.archive / "Rome")
    result = pair.run()
    assert [x.path for x in result.damaged + result.unexplained] == [str(pair.archive / "Rome/b")]
    assert (pair.backup / "Rome/b").read_bytes() == content("b")


def test_a_backup_that_decayed_is_known_as_damaged_on_a_new_computer(pair):
    pair.run()
    edit_in_place(pair.backup / "2024/a.jpg", len(PHOTO) - 200)
    pair.state = pair.state.with_name("new-computer")
    result = axdup.backup(pair.archive, apply=True, state=pair.state)
    assert [x.path for x in result.damaged + result.unexplained] == [f"{pair.backup}/2024/a.jpg"]
    assert not result.operations and (pair.archive / "2024/a.jpg").read_bytes() == PHOTO


def test_an_encrypted_or_emptied_archive_does_not_take_its_backup_along(pair):
    write(pair.archive, {f"many/{number}": number for number in range(21)})
    pair.run()
    before = files_in(pair.backup)
    for path in list((pair.archive / "many").iterdir()):
        path.with_suffix(".locked").write_bytes(path.read_bytes()[::-1])
        path.unlink()
    assert "21 of the 25 files" in pair.run(apply=False).backups[0].refusal
    with pytest.raises(axdup.AxdupError, match=r"21 of the 25 files.*--allow-many"):
        pair.run()
    assert files_in(pair.backup) == before
    assert pair.mirrors(allow_many=True) == {"copy": 21, "quarantine": 21}

    before = files_in(pair.backup)
    for names in ("many", "2024", "trip"), (".axdup",):
        for name in names:
            shutil.rmtree(pair.archive / name)
        with pytest.raises(axdup.AxdupError, match="has no files"):
            pair.run()
    assert files_in(pair.backup) == before


def test_encrypted_photos_keep_the_other_encrypted_files_out_of_the_backup(pair):
    write(pair.archive, {f"many/{x}.jpg": jpeg(picture(x, 16, 16)) for x in range(21)})
    write(pair.archive, {"notes.txt": b"notes"})
    pair.run()
    before = files_in(pair.backup)
    for path in [*(pair.archive / "many").iterdir(), pair.archive / "notes.txt"]:
        edit(path, path.read_bytes()[::-1] + b"locked")
    with pytest.raises(axdup.AxdupError, match=r"1 of the 26 files.*21 damaged.*--allow-many"):
        pair.run()
    assert files_in(pair.backup) == before
    commands = [problem.command for problem in axdup.status(state=pair.state).problems]
    assert not [x for x in commands if x.startswith("axdup backup") and "--apply" in x]


def test_a_record_that_was_mended_is_told_as_such(pair):
    pair.run()
    (pair.archive / ".axdup/record.jsonl").write_text("?")
    shutil.rmtree(pair.backup / ".axdup")
    assert sum("damaged or gone" in x.what for x in axdup.status(state=pair.state).problems) == 2
    assert [x.endswith("mends it.") for x in pair.run(apply=False).warnings] == [True, True]
    assert [x.endswith("has been mended.") for x in pair.run().warnings] == [True, True]
    assert not pair.run().warnings


def test_on_a_new_computer_the_backup_explains_decay_in_the_archive(pair):
    picture(2, 96, 64).save(path := pair.archive / "scan.bmp")  # it stays sound with any pixels
    pair.run()
    edit_in_place(path, 5_000)
    pair.state = pair.state.with_name("new-computer")
    result = pair.run()
    assert "no good copy" not in str(result.unexplained)
    assert [x.path for x in result.damaged + result.unexplained] == [str(path)]


def test_what_was_done_on_the_backup_alone_is_told_and_left(pair, axdup):
    pair.run()
    write(pair.backup, {"mine": "mine", ".DS_Store": "litter"})
    edit(pair.backup / "2024/a.jpg", CROPPED)
    (pair.backup / "trip/b").unlink()
    answer = axdup.json("backup", "--apply", expect=3)
    assert [x["action"] for x in answer["operations"]] == ["copy"]
    assert answer["backups"][0]["foreign"] == [f"{pair.backup}/2024/a.jpg", f"{pair.backup}/mine"]
    assert "is in its way" in answer["left"][0]["reason"]
    assert "same disk" in answer["warnings"][0]
    assert (pair.backup / "2024/a.jpg").read_bytes() == CROPPED and (pair.backup / "mine").exists()


def test_a_copy_that_another_program_made_is_taken_over(pair):
    shutil.copytree(pair.archive, pair.backup)
    write(pair.archive, {"new": "new"})
    assert pair.mirrors() == {"copy": 1}
    (pair.archive / "trip").rename(pair.archive / "Rome")
    assert pair.mirrors() == {"rename": 2}


def test_a_copy_of_either_side_with_its_memory_becomes_a_further_backup(pair):
    pair.run()
    for side in pair.archive, pair.backup:
        pair.backup = shutil.copytree(side, side.with_name("copy"))
        assert not pair.mirrors()
    write(pair.archive, {"new": "new"})
    assert actions(axdup.backup(state=pair.state)) == {"copy": 3}


def test_a_restored_archive_takes_over_the_backup_of_the_lost_one(pair):
    pair.run()
    shutil.rmtree(pair.archive)
    pair.archive = pair.archive.with_name("Restored")
    write(pair.archive, {"other": "other"})
    with pytest.raises(axdup.AxdupError, match="is the backup of"):
        pair.run()
    write(pair.archive, files_in(pair.backup))
    assert pair.mirrors() == {"copy": 1}
    assert not axdup.backup(state=pair.state).away


@pytest.mark.parametrize("is_new_computer", [False, True])
def test_a_restored_archive_inherits_deletions_and_right_digests(pair, tmp_path, is_new_computer):
    write(tmp_path, {"card/gone.jpg": "gone", "Archive/gone.jpg": "gone"})
    pair.run()
    (pair.archive / "gone.jpg").unlink()
    pair.run()
    edit_in_place(pair.backup / "2024/a.jpg", len(PHOTO) - 200)
    shutil.rmtree(pair.archive)
    if is_new_computer:
        pair.state = tmp_path / "new-computer"
    pair.archive = shutil.copytree(
        pair.backup, tmp_path / "Restored", ignore=shutil.ignore_patterns(".axdup*")
    )
    result = pair.run()
    assert f"{pair.archive}/2024/a.jpg" in [x.path for x in result.damaged + result.unexplained]
    assert not result.backups[0].foreign
    assert not axdup.import_files(tmp_path / "card", pair.archive, state=pair.state).operations


@pytest.mark.parametrize("is_new_computer", [False, True])
def test_a_backup_that_was_copied_whole_is_told_how_to_become_the_archive(pair, is_new_computer):
    pair.run()
    shutil.rmtree(pair.archive)
    if is_new_computer:
        pair.state = pair.state.with_name("new-computer")
    shutil.copytree(pair.backup, pair.archive)
    with pytest.raises(axdup.AxdupError, match=f"delete {pair.archive}/.axdup and run this again"):
        pair.run()
    shutil.rmtree(pair.archive / ".axdup")
    assert pair.mirrors() == {}


def test_equal_names_do_not_make_a_folder_a_restored_archive(pair):
    pair.run()
    shutil.rmtree(pair.archive)
    pair.archive = pair.archive.with_name("Another")
    write(pair.archive, {name: name for name in files_in(pair.backup)})
    result = pair.run(apply=False)
    assert "is the backup of" in result.backups[0].refusal
    assert not result.damaged and not result.unexplained


def test_each_name_of_a_hard_link_arrives_and_no_symlink_is_followed(pair, tmp_path):
    pair.run()
    os.link(pair.archive / "trip/b", pair.archive / "trip/twin")
    assert pair.mirrors() == {"copy": 1}
    (pair.archive / "trip").rename(pair.archive / "Rome")
    assert pair.mirrors() == {"rename": 3}

    write(tmp_path, {"Archive/out/new": "new", "elsewhere/x": "x"})
    (pair.backup / "out").symlink_to(tmp_path / "elsewhere")
    (pair.archive / "link").symlink_to("Rome")
    (pair.archive / "empty").mkdir()
    result = pair.run()
    assert [x.reason for x in result.left_out] == ["A symlink", "An empty folder"]
    assert [x.path for x in result.skipped] == [f"{pair.archive}/out/new"]
    assert os.listdir(tmp_path / "elsewhere") == ["x"]


def test_wrong_pairs_are_refused(pair, tmp_path):
    pair.run()
    write(tmp_path, {"other/x": "x", "file": "file"})
    with bindfs(pair.archive, tmp_path / "again") as again:
        for archive, backups, words in (
            (pair.backup, [pair.archive], "The archive comes first"),
            (pair.archive, [pair.archive], "a folder of their own"),
            (pair.archive, [again / "inner"], "lies inside"),
            (pair.archive / "trip", [pair.archive], "lies inside"),
            (pair.archive, [tmp_path / "new", tmp_path / "new/inner"], "lies inside"),
            (tmp_path / "other", [pair.backup], "is the backup of"),
            (tmp_path / "other", [pair.backup / "inner"], "lies inside"),
            (tmp_path / "other", [pair.archive], "is an archive with backups"),
            (pair.archive, [tmp_path / "file/inner"], "is not a folder"),
            (pair.archive, ["mistyped"], "no drive or folder"),
        ):
            with pytest.raises(axdup.AxdupError, match=words):
                axdup.backup(archive, backups, state=pair.state)


def test_an_unplugged_backup_is_not_made_again_on_its_mount_point(pair, tmp_path):
    pair.backup.parent.mkdir()
    with mounted(pair.backup.parent, "-t", "tmpfs", "tmpfs"):
        result = axdup.backup(
            pair.archive, [pair.backup, tmp_path / "second"], apply=True, state=pair.state
        )
        assert [mirror.same_disk for mirror in result.backups] == [False, True]
    with pytest.raises(axdup.AxdupError, match="not mounted"):
        pair.run()
    write(pair.archive, {"new": "new"})
    result = axdup.backup(apply=True, state=pair.state)
    assert [x.to for x in result.operations] == [f"{tmp_path}/second/new"] and len(result.away) == 1
    assert not os.listdir(pair.backup.parent)
    assert not axdup.backup("Archive", "second", state=pair.state).operations


def test_on_exfat_every_file_gets_a_name_and_follows_its_original(pair):
    write(pair.archive, {name: name for name in ("x.jpg", "X.jpg", "12:30/y?", "Trip/b", "end.")})
    with loop_disk("exfat", pair.backup.parent):

        def run():
            result = pair.run()
            assert not result.skipped and not result.backups[0].foreign
            assert sorted(files_in(pair.backup).values()) == sorted(files_in(pair.archive).values())
            assert not pair.run().operations
            return actions(result)

        assert run() == {"copy": 9}
        assert {"X.jpg", "x~2.jpg", "12_30/y_", "trip~2/b", "end_"} < set(files_in(pair.backup))
        (pair.archive / "X.jpg").unlink()
        (pair.archive / "12:30").rename(pair.archive / "noon")
        (pair.archive / "2024/a.jpg").rename(pair.archive / "2024/A.JPG")
        assert run() == {"quarantine": 1, "rename": 3}
        assert {"x.jpg", "noon/y_", "2024/A.JPG"} < set(files_in(pair.backup))
        write(pair.archive, {"Noon/z": "z"})  # which takes the name of the folder that is there
        assert run() == {"copy": 1, "rename": 1}


def test_a_share_is_mirrored(pair, tmp_path):
    (served := Path(tmp_path, "served")).mkdir()
    with sshfs(served, pair.backup.parent):
        assert pair.mirrors() == {"copy": 4}
        (pair.archive / "trip").rename(pair.archive / "Rome")
        assert pair.mirrors() == {"rename": 2}


def test_an_archive_restored_to_its_old_place_gets_no_warning(pair):
    pair.run()
    shutil.rmtree(pair.archive / ".axdup")
    pair.state = pair.state.with_name("new state")
    assert not pair.run().warnings
    assert (pair.archive / ".axdup/record.jsonl").exists()


@pytest.mark.parametrize("keeps_state", [False, True])
def test_the_refusal_beside_the_old_archive_says_how_to_go_on(pair, keeps_state):
    pair.run()
    old, pair.archive = pair.archive, pair.archive.with_name("Restored")
    write(pair.archive, files_in(pair.backup))
    if not keeps_state:
        pair.state = pair.state.with_name("new state")
    with pytest.raises(axdup.AxdupError, match=f"backup of {old}, which is still there.*rename"):
        pair.run()
    old.rename(old.with_name("Old"))
    assert not pair.mirrors()
