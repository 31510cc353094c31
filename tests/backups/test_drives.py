"""A drive's files follow its folder, and neither rot nor a failed read passes for a change."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from blake3 import blake3
from hypothesis import given, settings
from hypothesis import strategies as st

from axdup import AxdupError, add_drive, drives, forget_drive, update_drive
from axdup.catalogue import pruning
from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.drive_store import DriveStore
from axdup.catalogue.pruning import prune_state
from axdup.catalogue.state_folder import State
from axdup.model.settings import Settings
from axdup.scanning import read_files
from axdup.scanning.survey import survey_here
from tests.releases.evidence import files_read
from tests.support.helpers import ODD_NAMES, UNPRIVILEGED, content, edit_in_place, snapshot, write
from tests.support.mounts import sshfs

pytestmark = pytest.mark.usefixtures("state")


@contextmanager
def opened(state):
    with Catalogue(str(state / "workdir")) as catalogue:
        yield DriveStore(catalogue)


def remembered(state, name="d"):
    with opened(state) as store:
        return {file.path: file for file in store.files(store.named(name))}


def scan(state, root, **options):
    return survey_here(Settings((str(root),), **options), str(state / "workdir"))


def test_a_drive_has_what_its_folder_had_at_the_last_update(tmp_path, in_memory, monkeypatch):
    monkeypatch.setattr(read_files, "is_settled", lambda *_: True)
    monkeypatch.setattr(pruning, "GRACE_SECONDS", -1)
    folders, names = st.sampled_from("ab"), st.sampled_from(["1.bin", "\udce9.dat"])
    steps = st.one_of(
        st.tuples(st.just("write"), folders, names, st.integers(0, 2)),
        st.tuples(st.just("delete"), folders, names),
        st.tuples(st.sampled_from(["swap", "scan", "prune", "update"])),
    )

    @settings(max_examples=6)
    @given(st.lists(steps, min_size=12, max_size=16))
    def check(history):
        top = Path(tempfile.mkdtemp(dir=tmp_path))
        root, state, truth = top / "photos", in_memory / top.name, {}
        for folder in "ab":
            (root / folder).mkdir(parents=True)
        add_drive("d", root, state=state)
        for time, (step, *arguments) in enumerate([*history, ("update",)]):
            if step == "write":
                root.joinpath(*arguments[:2]).write_bytes(content(arguments[2]))
                os.utime(root.joinpath(*arguments[:2]), (time * 7, time * 7))
            elif step == "delete":
                root.joinpath(*arguments).unlink(missing_ok=True)
            elif step == "swap":
                for old, new in "ax", "ba", "xb":
                    (root / old).rename(root / new)
            elif step == "scan":
                scan(state, root)
            elif step == "prune":
                with Catalogue(str(state / "workdir")) as catalogue:
                    pruning._compact(catalogue)
            else:
                done = update_drive("d", allow_empty=True, state=state)
                truth = {path: blake3(x[0]).digest() for path, x in snapshot(root).items()}
                assert (done.drive.files, done.drive.damaged) == (len(truth), 0)
            assert {path: x.digest for path, x in remembered(state).items()} == truth

    check()


def test_only_what_changed_is_read_and_the_rest_stays_verified(root, state):
    write(root, {"a/1.bin": 1, "a/2.jpg": 2, "a/3.jpg": 3, **dict.fromkeys(ODD_NAMES, 4)})
    before = snapshot(root)
    add_drive("d", root)
    assert snapshot(root) == before
    assert remembered(state).keys() == before.keys()
    assert scan(state, root).tally.bytes_read == 0
    with opened(state) as store:
        store.mark_verified(remembered(state).values(), 86_400)
    (root / "a/3.jpg").unlink()
    write(root, {"a/1.bin": 5, "new.txt": 6})
    done = update_drive("d")
    assert (done.added, done.changed, done.removed, done.bytes_read) == (1, 1, 1, 20_000)
    assert (done.drive.verified, done.drive.unverified) == ("1970-01-02T00:00:00Z", 2)
    forget_drive("d")
    assert drives() == ()
    assert add_drive("again", root).bytes_read == 0


@pytest.mark.parametrize("is_added_first", [True, False])
def test_rot_that_a_rehash_finds_stays_damage_until_it_is_mended(
    root, tmp_path, state, is_added_first
):
    write(root, {"a.jpg": 1, "b.jpg": 2})
    os.utime(root / "a.jpg", (2e8, 2e8))  # a share's coarse clock would call it too new to trust
    add_drive("other", tempfile.mkdtemp(dir=tmp_path))
    with sshfs(root, tmp_path / "share", "dir_cache=no") as share:  # which shows no ctime
        scan(state, share)
        if is_added_first:
            add_drive("d", share)
        edit_in_place(root / "a.jpg")
        assert scan(state, share, rehash=True).tally.corrupt
        assert add_drive("d", share).drive.damaged == 1
        (share / "a.jpg").rename(share / "moved.jpg")
        assert update_drive("d").drive.damaged == 1
        assert remembered(state)["moved.jpg"].digest == blake3(content(1)).digest()
        write(share, {"moved.jpg": 1})
        os.utime(share / "moved.jpg", (1e9, 1e9))
        assert update_drive("d").drive.damaged == 0


def test_what_cannot_be_read_is_kept_but_does_not_count(root, axdup, state):
    write(root, {"shut/a.jpg": 1, "b.jpg": 2})
    add_drive("d", root)
    (root / "shut").chmod(0)
    axdup.prefix = UNPRIVILEGED
    answer = json.loads(axdup("drives", "update", "d", "--format", "json", expect=3))
    assert [item["path"] for item in answer["skipped"]] == [str(root / "shut")]
    assert (answer["drives"][0]["files"], answer["drives"][0]["unread"]) == (2, 1)
    assert [path for path, file in remembered(state).items() if file.counts] == ["b.jpg"]
    (root / "shut").chmod(0o700)
    assert update_drive("d").drive.unread == 0
    assert all(file.counts for file in remembered(state).values())


def test_an_interrupted_add_is_taken_up_again(root, monkeypatch):
    write(root, {"a.jpg": content(1, 300_000), "b.jpg": content(2, 300_000)})

    def interrupted(*arguments, **options):
        yield next(read_files.read_all(*arguments, **options))
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("axdup.scanning.hashing.read_all", interrupted)
        add_drive("d", root)
    assert drives()[0].updated is None
    done = add_drive("d", root)
    assert (done.drive.files, done.bytes_read) == (2, 300_000)


KILLED_ADD = """
import os, signal, sys
from axdup import add_drive
from axdup.catalogue.catalogue import Catalogue
from axdup.scanning import hashing

save = Catalogue.save_so_far
Catalogue.save_so_far = lambda *given: (save(*given), os.kill(os.getpid(), signal.SIGKILL))
hashing._SAVE_SECONDS["digest"] = -1
add_drive("d", sys.argv[1], readers=1)
"""


def test_a_killed_add_reads_no_finished_file_again(root):
    write(root, {"a.jpg": content(1, 300_000), "b.jpg": content(2, 300_000)})
    killed = subprocess.run([sys.executable, "-c", KILLED_ADD, root], check=False)
    assert killed.returncode == -signal.SIGKILL
    assert drives()[0].updated is None
    with files_read(root) as read:
        done = add_drive("d", root)
    assert (done.drive.files, done.bytes_read, len(read)) == (2, 300_000, 1)


def test_pruning_keeps_a_drive_whose_files_are_long_gone(root, state, monkeypatch):
    monkeypatch.setattr(pruning, "GRACE_SECONDS", -1)
    write(root, {"drive/1.jpg": 1, "other/2.jpg": 2})
    add_drive("d", root / "drive")
    scan(state, root)
    before = remembered(state)
    shutil.rmtree(root)
    prune_state(State(state), keep=0)
    assert remembered(state) == before
    with opened(state) as store:
        assert store.db.execute("SELECT name FROM files").fetchall() == [(b"1.jpg",)]


def test_mistakes_are_refused_and_cost_nothing(root, tmp_path):
    write(root, {"a/1.jpg": 1, "b/2.jpg": 2})
    add_drive("d", root / "a")
    before = drives()
    (root / "a/1.jpg").unlink()
    for message, call in {
        "Cannot name": lambda: add_drive("/mnt/x", root),
        "already a drive named": lambda: add_drive("d", root / "b"),
        "already the drive d": lambda: add_drive("e", root / "a"),
        "no drive named e": lambda: update_drive("e"),
        "sample": lambda: update_drive("d", root / "b"),
        "now has none": lambda: update_drive("d"),
    }.items():
        with pytest.raises(AxdupError, match=message):
            call()
    shutil.rmtree(root / "a")
    with pytest.raises(AxdupError, match="Cannot find"):
        update_drive("d")
    assert [(x.files, x.updated) for x in drives()] == [(1, before[0].updated)]
