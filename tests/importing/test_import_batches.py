"""How an import's files arrive, and how an undo takes them away."""

import functools
import os
import subprocess
import tarfile
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

import axdup as api
from axdup.catalogue.state_folder import State
from axdup.change import executor
from axdup.fs.opened import CHUNK
from axdup.fs.progress import shown_to
from axdup.importing import run_import
from axdup.importing.import_operation import Import
from axdup.importing.import_plan import ImportPlan, PlannedFile
from axdup.model.source_files import InPack, SourceFile
from axdup.undoing import undo as undoing
from tests.support.helpers import content, small_disk, snapshot, write
from tests.support.mounts import bindfs, sshfs


@pytest.fixture
def state(tmp_path):
    with State(tmp_path / "state").locked() as created:
        pass
    return created


def source(path):
    return SourceFile(str(path), "", path.stat().st_size, path.stat().st_mtime_ns)


def plan_for(card, archive, *families):
    new_files = [
        tuple(PlannedFile(source(card / name), f"{archive}/day/{name}") for name in family)
        for family in families
    ]
    return ImportPlan(str(archive), new_files)


def test_undo_keeps_changed_families_and_only_copies_until_the_card_is_back(root, state):
    card, archive = root / "card", root / "archive"
    write(card, {"1.jpg": 1, "1.xmp": 2, "2.jpg": 3})
    run_import.carry_out(state, plan_for(card, archive, ["1.jpg", "1.xmp"], ["2.jpg"]))
    assert snapshot(archive / "day") == snapshot(card)
    write(archive, {"day/1.xmp": b"five stars"})
    card.rename(root / "away")
    undone = undoing.undo(state=state)
    assert (undone.taken_back, len(undone.kept), undone.awaits_sources) == (0, 3, True)
    (root / "away").rename(card)
    assert undoing.undo(state=state).taken_back == 1
    assert snapshot(archive).keys() == {"day/1.jpg", "day/1.xmp"}


def test_a_changed_source_or_a_taken_name_keeps_its_whole_family_out(root, state):
    card, archive = root / "card", root / "archive"
    write(card, {"1.jpg": 1, "1.xmp": 2, "2.jpg": 3, "2.xmp": 4})
    plan = plan_for(card, archive, ["1.jpg", "1.xmp"], ["2.jpg", "2.xmp"])
    write(root, {"card/1.xmp": 5, "archive/day/2.xmp": 6})
    before = snapshot(root)
    assert len(run_import.carry_out(state, plan).skipped) == 4
    assert snapshot(root) == before


def test_a_full_disk_leaves_only_whole_files(root, state):
    write(root, {"1.jpg": 1, "2.jpg": content(2, 2**21)})
    with small_disk(root / "archive", "1m") as archive:
        executed = run_import.carry_out(state, plan_for(root, archive, ["1.jpg"], ["2.jpg"]))
        assert [item.reason for item in executed.skipped] == ["No space left on device"]
        assert snapshot(archive).keys() == {"day/1.jpg"}


def test_a_card_pulled_in_the_middle_of_a_copy_leaves_no_part_and_the_next_run_finishes(
    root, state
):
    card, archive, shown = root / "card", root / "archive", []
    files = {"1.jpg": 1, "2.jpg": 2, "2.mov": content(3, 4 * CHUNK), "3.jpg": 4}
    write(root / "flash", files)

    def pull_after_a_chunk(amount):
        shown.append(amount)
        if shown.count(CHUNK // 2) == 1 and amount == CHUNK // 2:
            subprocess.run(["umount", "--force", card], capture_output=True, check=False)

    with bindfs(root / "flash", card, "-o", "direct_io"):
        plan = plan_for(card, archive, ["1.jpg"], ["2.jpg", "2.mov"], ["3.jpg"])
        listener = SimpleNamespace(stage=lambda *_: None, advance=pull_after_a_chunk)
        with shown_to(listener):
            executed = run_import.carry_out(state, plan)
    assert [item.path for item in executed.skipped] == [f"{card}/{name}" for name in [*files][1:]]
    assert snapshot(archive).keys() == {"day/1.jpg"}
    with bindfs(root / "flash", card):
        assert api.import_files(card, archive, layout="day", apply=True, state=state.path).safe
    assert snapshot(archive / "day") == snapshot(root / "flash")


def test_a_family_that_spans_batches_arrives_whole_or_not_at_all(root, state, monkeypatch):
    monkeypatch.setattr(executor, "_BATCH_FILES", 2)
    card, archive = root / "card", root / "archive"
    families = [[f"{stem}.{extension}" for extension in ("jpg", "mov", "xmp")] for stem in "123"]
    write(card, {name: name for family in families for name in family})
    plan = plan_for(card, archive, *families)
    (card / "1.xmp").unlink()  # it shares its batch with 2.jpg, and comes after its photo's
    executed = run_import.carry_out(state, plan)
    assert [item.path for item in executed.skipped] == [f"{card}/{name}" for name in families[0]]
    assert snapshot(archive / "day") == {
        name: facts for name, facts in snapshot(card).items() if name not in families[0]
    }
    assert undoing.undo(state=state).taken_back == 6
    assert not archive.exists()


def test_the_files_of_a_batch_share_the_syncs_of_the_journal_and_the_folder(
    root, state, monkeypatch
):
    def syncs_beside_the_copies(count):
        card, names = root / f"card {count}", [f"{number}.jpg" for number in range(count)]
        write(card, dict.fromkeys(names, b"photo"))
        plan, synced = plan_for(card, root / f"archive {count}", *([x] for x in names)), []
        monkeypatch.setattr(os, "fsync", synced.append)
        assert len(run_import.carry_out(state, plan).done) == count
        return len(synced) - count

    assert syncs_beside_the_copies(20) == syncs_beside_the_copies(2)


def test_ctrl_c_leaves_no_copy_of_a_family_that_is_not_whole(root, state, monkeypatch):
    monkeypatch.setattr(executor, "_BATCH_FILES", 2)
    card, archive, read_back = root / "card", root / "archive", Import.read_back
    write(card, {"1.jpg": 1, "2.jpg": 2, "2.xmp": 3})

    def interrupt(operation):
        if operation.path.endswith("2.xmp"):
            raise KeyboardInterrupt
        read_back(operation)

    monkeypatch.setattr(Import, "read_back", interrupt)
    with pytest.raises(KeyboardInterrupt):
        run_import.carry_out(state, plan_for(card, archive, ["1.jpg"], ["2.jpg", "2.xmp"]))
    assert os.listdir(archive / "day") == ["1.jpg"]
    assert undoing.undo(state=state).taken_back == 1
    assert not archive.exists()


def test_a_member_stays_while_its_pack_is_gone(root, state):
    write(root, {"1.jpg": 1})
    pack, archive = root / "takeout.tgz", root / "archive"
    with tarfile.open(pack, "w:gz") as file:
        file.add(root / "1.jpg", "1.jpg")
    member = SourceFile(f"{pack}/1.jpg", "", 10_000, 10**18, None, InPack(str(pack), "1.jpg", 0))
    run_import.carry_out(
        state, ImportPlan(str(archive), [(PlannedFile(member, f"{archive}/1.jpg"),)])
    )
    pack.rename(root / "away")
    assert undoing.undo(state=state).awaits_sources
    assert (archive / "1.jpg").read_bytes() == content(1)
    (root / "away").rename(pack)
    undoing.undo(state=state)
    assert not archive.exists()


@pytest.mark.parametrize("step", ["write", "do"])
def test_an_import_is_resumed_after_its_share_dropped(root, tmp_path, monkeypatch, step):
    write(root, {f"IMG_2024030{day}_120000.jpg": day for day in (1, 2, 3)})
    server, view = tmp_path / "server", tmp_path / "view"
    server.mkdir()
    importing = functools.partial(
        api.import_files, root, view / "Archive", apply=True, state=tmp_path / "state"
    )
    with ExitStack() as share, monkeypatch.context() as patch:
        share.enter_context(sshfs(server, view))
        take_step = getattr(Import, step)

        def take_step_and_drop(*arguments):
            take_step(*arguments)
            share.close()

        patch.setattr(Import, step, take_step_and_drop)
        assert importing().skipped
    with sshfs(server, view):
        resumed = importing()
    assert resumed.safe and not resumed.skipped
    left = (x for x in server.rglob("*.*") if ".axdup" not in x.parts)
    assert [path.suffix for path in left] == [".jpg"] * 3
