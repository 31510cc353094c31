"""A deletion is a decision, and the archive's `.axdup/` remembers it."""

import json
import shutil
import subprocess
import sys

import pytest
from blake3 import blake3
from PIL import Image

import axdup as library
from tests.support.helpers import snapshot, write
from tests.support.keepers import opened, photo, saved, scaled
from tests.support.pictures import picture
from tests.support.sidecars import xmp


@pytest.fixture
def state(tmp_path):
    return tmp_path / "new" / "state"


@pytest.fixture
def card(root):
    (root / "card").mkdir(parents=True)
    for number in 1, 2, 3:
        picture(number).resize((240, 160)).save(root / f"card/{number}.jpg", quality=95)
    return root / "card"


@pytest.fixture
def run(root, card, state):
    def run(source=card, apply=True, **options):
        nas = root / "nas"
        return library.import_files(source, nas, layout=".", apply=apply, state=state, **options)

    return run


def names(items):
    return [item.path.rpartition("/")[2] for item in items]


def assert_checksums_fit(archive):
    lines = (archive / ".axdup/checksums.b3").read_text().splitlines()
    right = (f"{blake3(x[0]).hexdigest()}  {name}" for name, x in snapshot(archive).items())
    assert sorted(lines) == sorted(right)


@pytest.mark.parametrize("how", ["card", "zip", "new computer"])
def test_a_deleted_or_cropped_shot_does_not_return(run, root, card, state, how):
    write(card, {"1.jpg.xmp": xmp(keywords=["Rome"])})
    run()
    nas, source = root / "nas", card
    assert_checksums_fit(nas)
    (nas / "1.jpg").unlink()
    (nas / "1.jpg.xmp").unlink()
    Image.open(card / "2.jpg").crop((10, 10, 200, 120)).save(nas / "2.jpg")
    picture(4).resize((240, 160)).save(card / "4.jpg")
    if how == "zip":
        source = shutil.make_archive(root / "card", "zip", card)
    if how == "new computer":
        shutil.rmtree(state)
    done = run(source)
    assert (names(done.operations), done.missing, done.safe) == (["4.jpg"], (), False)
    assert names(done.deleted) == ["1.jpg", "1.jpg.xmp", "2.jpg"]
    assert ["edited" in item.reason for item in done.deleted] == [False, False, True]
    assert "Wiping would lose 3 files" in done.verdict
    assert_checksums_fit(nas)
    again = run(source, again=True)
    assert (len(again.operations), again.deleted, again.safe) == (3, (), True)
    library.undo(again)
    assert run(source).deleted == done.deleted


def test_the_command_lists_them_and_a_move_leaves_them(axdup, root, card):
    asked = "import", card, "--into", root / "nas", "--layout", ".", "--apply"
    write(card, {"1.jpg.xmp": xmp()})
    axdup(*asked)
    (root / "nas/1.jpg").unlink()
    assert "Deleted before (1):" in axdup(*asked)
    (told,) = json.loads(axdup(*asked, "--move", "--format", "json"))["deleted"]
    assert (told["path"], set(told)) == (f"{card}/1.jpg", {"path", "reason"})
    assert sorted(x.name for x in card.iterdir() if x.is_file()) == ["1.jpg", "1.jpg.xmp"]


def test_what_was_renamed_or_has_a_duplicate_is_no_deletion(run, root):
    run()
    (root / "nas/1.jpg").rename(root / "nas/Anna.jpg")
    shutil.copy(root / "nas/2.jpg", root / "nas/Tom.jpg")
    (root / "nas/2.jpg").unlink()
    (root / "nas/3.jpg").unlink()
    assert names(run(apply=False).deleted) == ["3.jpg"]


def test_an_undone_import_is_no_deletion(run, root, card):
    write(root / "nas", {"old.jpg": b"old"})
    library.undo(run())
    assert_checksums_fit(root / "nas")
    assert len(run().operations) == 3


def test_an_archive_that_was_undone_or_thrown_away_starts_afresh(run, root):
    library.undo(run())
    assert not (root / "nas").exists()
    run()
    shutil.rmtree(root / "nas")
    assert len(run().operations) == 3
    assert run().safe


def test_a_sidecar_stays_out_only_if_something_was_taken_from_it(run, root, card):
    rome = xmp(keywords=["Rome"])
    write(card, {"1.jpg.xmp": rome})
    run()
    write(root / "nas", {"1.jpg.xmp": xmp(keywords=["Rome", "Anna"])})
    assert run().safe
    write(root / "nas", {"1.jpg.xmp": xmp(keywords=["Anna"])})
    picture(4).resize((240, 160)).save(card / "4.jpg")
    write(card, {"4.jpg.xmp": rome})
    done = run()
    assert (names(done.deleted), names(done.operations)) == (["1.jpg.xmp"], ["4.jpg", "4.jpg.xmp"])


def test_a_lesser_version_does_not_take_a_deleted_photos_place(run, root, card):
    original = saved(photo(4), quality=90)
    write(card, {"1.jpg": original, "9.jpg": saved(scaled(opened(original), 0.6), quality=80)})
    assert "9.jpg" not in names(run(similar=True).operations)
    (root / "nas/1.jpg").unlink()
    done = run(similar=True)
    assert (done.operations, names(done.deleted)) == ((), ["1.jpg", "9.jpg"])


def test_an_import_into_a_backup_is_refused(run, root, card, state):
    run()
    library.backup(root / "nas", root / "mirror", apply=True, state=state)
    for folder in root / "mirror", root / "mirror/new":
        with pytest.raises(library.AxdupError, match="is in a backup"):
            library.import_files(card, folder, apply=True, state=state)


@pytest.mark.parametrize("step", ["undo_import._delete_compared", "import_memory._as_written"])
def test_what_a_killed_undo_removed_was_not_deleted(run, root, state, step):
    run()
    script = f"""
import os, axdup
from axdup.importing import import_memory, undo_import
step = {step}
{step} = lambda *given: (step(*given), os._exit(9))
axdup.undo(state={str(state)!r})
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 9
    removed = 3 - len(list(root.glob("nas/*.jpg")))
    done = run()
    assert removed
    assert (len(done.operations), done.deleted) == (removed, ())
    (root / "nas" / names(done.operations)[0]).unlink()
    assert len(run().deleted) == 1
