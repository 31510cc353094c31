"""`axdup import`: what arrives, under which name, and what is refused."""

import io
import os
import tempfile
from functools import partial
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image

import axdup as library
from axdup.fs.mounts import bare_mount_point
from axdup.importing.import_planner import Stock, plan_import
from axdup.importing.layout import Layout
from axdup.model.companions import families, is_sidecar
from axdup.model.source_files import SourceFile
from tests.support.helpers import ODD_NAMES, content, exact_path, small_disk, snapshot, write
from tests.support.helpers import mounted as mounted_at
from tests.support.keepers import opened, photo, saved, scaled, xmp
from tests.support.mounts import bindfs, loop_disk, sshfs

DAY = "2021/2021-03-14"


def shot(seed):
    buffer, exif = io.BytesIO(), Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2021:03:14 23:30:00"
    Image.new("L", (8, 8)).save(buffer, "JPEG", exif=exif, comment=str(seed))
    return buffer.getvalue()


def files_in(folder):
    return {name: data for name, (data, _, _) in snapshot(folder).items()}


@pytest.fixture
def run(root, tmp_path):
    state = tmp_path / "state"
    return partial(library.import_files, root / "card", root / "nas", apply=True, state=state)


def test_the_command_plans_copies_and_gives_its_verdict(axdup, root):
    odd = {f"odd/{name}": content(ascii(name)) for name in ODD_NAMES}
    card = {"1.JPG": shot(1), "1 - Copy.JPG": shot(1), "old.jpg": "old", "notes.txt": "notes"}
    write(root / "card", card | odd | {"Thumbs.db": "litter"})
    write(root / "nas", {"renamed.dat": "old"})
    arguments, before = ("import", root / "card", "--into", root / "nas"), snapshot(root)
    text = axdup(*arguments)
    assert f"{root}/card/1.JPG  -> {root}/nas/{DAY}/1.JPG\n" in text and "\x1b" not in text
    assert "Already in the archive: 1 file." in text and "Would copy 9 files" in text
    assert snapshot(root) == before

    done = axdup.json(*arguments, "--apply", expect=1)
    assert {exact_path(item): exact_path(item, "to") for item in done["operations"]} == {
        f"{root}/card/1.JPG": f"{root}/nas/{DAY}/1.JPG",
        **{f"{root}/card/{name}": f"{root}/nas/undated/{name}" for name in odd},
    }
    assert [item["at"] for item in done["present"]] == [
        f"{root}/nas/{DAY}/1.JPG",
        f"{root}/nas/renamed.dat",
    ]
    asked = axdup.json("missing", root / "card", "--in", root / "nas", expect=1)
    assert (done["missing"], done["verdict"]) == (asked["missing"], asked["verdict"])
    assert [item["path"] for item in done["left"]] == [f"{root}/card/notes.txt"]
    assert "All backed up" in axdup(*arguments, "--all-files", "--apply")
    assert before.items() < snapshot(root).items()


def test_namesakes_all_arrive_and_each_family_takes_one_stem(run, root):
    names = ["IMG_1.JPG", "IMG_1.CR2", "IMG_1.JPG.xmp", "IMG_1.MOV", "IMG_E1.JPG", "IMG_O1.AAE"]
    write(root / "card", {f"a/{name}": shot(name) for name in names} | {"b/IMG_1.JPG": shot(2)})
    write(root / "nas", {f"{DAY}/IMG_1.xmp": "a stranger's"})
    assert run().safe
    renamed = [name.replace("1.", "1 (2).") for name in names]
    assert files_in(root / "nas" / DAY) == {
        "IMG_1.xmp": content("a stranger's"),
        "IMG_1 (3).JPG": shot(2),
        **dict(zip(renamed, map(shot, names), strict=True)),
    }


def test_the_same_import_again_copies_nothing_however_the_archive_was_reorganised(run, root):
    card = {"a/1.JPG": shot(1), "a/1.xmp": "x", "a/1.MOV": "clip", "b/1.JPG": shot(2)}
    write(root / "card", card | {"b/1.xmp": "x", "c/1.JPG": shot(1), "c/1.xmp": "other"})
    assert len(run().operations) == 6
    assert run().operations == ()
    (root / "nas/2021").rename(root / "nas/spring")
    assert run(layout="{folder}").operations == ()
    for number, path in enumerate(sorted((root / "nas").glob("*/*/*"))):
        path.rename(root / f"nas/{number}{path.suffix}")
    again = run()
    assert (again.operations, again.safe, again.name) == ((), True, None)


@pytest.mark.parametrize("move", [False, True])
def test_a_hard_link_in_the_archive_is_no_copy(run, root, move):
    write(root, {"card/1.jpg": 1, "card/2.jpg": 2, "card/2.xmp": 3, "nas/old/2.jpg": 2})
    for name in "1.jpg", "2.xmp":
        os.link(root / "card" / name, root / "nas/old" / name)
    done = run(move=move)
    assert (done.safe, done.skipped) == (True, ())
    copies = [os.path.relpath(item.to, root) for item in done.operations if item.action == "copy"]
    assert copies == ["nas/undated/1.jpg", "nas/old/2.jpg.2.xmp"]
    assert run().operations == ()


def test_a_companion_arrives_beside_the_archives_photo_and_replaces_nothing(run, root):
    archive = {"x/beach.jpg": shot(1), "x/both.jpg": shot(2), "x/both.xmp": content("theirs")}
    archive |= {"x/clip.jpg": shot(3), "x/clip.MOV": content("their clip"), "y/raw.cr2": shot(4)}
    archive |= {"z/other.jpg": shot(5), "z/other.xmp": content("xmp")}
    write(root / "nas", archive)
    card = {"1.JPG": shot(1), "1.JPG.xmp": "xmp", "1.MOV": "clip"}
    card |= {"2.JPG": shot(2), "2.xmp": "ours", "2.JPG.xmp": "ours too"}
    card |= {"3.JPG": shot(3), "3.MOV": "our clip", "3.MOV.xmp": "of the clip"}
    write(root / "card", card | {"4.CR2": shot(4), "4.JPG": "developed"})
    assert run().safe
    new = {"x/beach.jpg.xmp": "xmp", "x/beach.MOV": "clip", "y/raw.JPG": "developed"}
    new |= {"x/both.jpg.2.xmp": "ours", "x/both.jpg.3.xmp": "ours too"}
    new |= {"undated/3.MOV": "our clip", "undated/3.MOV.xmp": "of the clip"}
    assert files_in(root / "nas") == archive | {name: content(seed) for name, seed in new.items()}
    assert run().operations == ()


def test_with_similar_only_a_version_that_adds_something_arrives(run, root):
    def jpeg(seed, **options):
        return saved(photo(seed), quality=90, **options)

    def small(seed):
        return saved(scaled(opened(jpeg(seed)), 0.6), quality=80)

    card = {"rated.jpg": jpeg(1), "lesser.jpg": small(2), "better.jpg": jpeg(3)}
    write(root / "card", card | {"a.jpg": small(4), "new.jpg": jpeg(4)})
    write(root / "nas", {"1.jpg": jpeg(1, xmp=xmp(rating=4)), "2.jpg": jpeg(2), "3.jpg": small(3)})
    done = run(similar=True, move=True, layout=".")
    assert sorted(os.listdir(root / "nas")) == [
        ".axdup",
        *("1.jpg", "1.jpg.xmp", "2.jpg", "2.jpg.xmp"),  # which have the names of their versions
        *("3.jpg", "better.jpg", "new.jpg"),
    ]
    assert [(Path(file.path).name, Path(file.at).name, file.kind) for file in done.present] == [
        ("a.jpg", "new.jpg", "same-photo"),
        ("lesser.jpg", "2.jpg", "same-photo"),
        ("rated.jpg", "1.jpg", "same-pixels"),
    ]
    assert done.superseded == (library.Superseded(f"{root}/nas/3.jpg", f"{root}/nas/better.jpg"),)
    assert done.safe
    assert {path.name for path in root.glob("card/*.jpg")} == {"a.jpg", "lesser.jpg", "rated.jpg"}


def test_move_takes_whole_families_and_spares_what_something_depends_on(run, root):
    card = {"1.JPG": shot(1), "1.xmp": 1, "copy/1.JPG": shot(1), "old.jpg": "old", "a.txt": 2}
    staying = {"linked.jpg": 3, "linked.xmp": 4, "x.photoslibrary/2.jpg": 5}
    write(root / "card", card | staying)
    write(root / "nas", {"kept.jpg": "old"})
    (root / "card/link.jpg").symlink_to("linked.jpg")
    before = snapshot(root)
    done = run(move=True)
    left = {name for name in snapshot(root / "card") if not name.startswith(".axdup")}
    assert left == {*staying, "a.txt", "link.jpg"}
    assert [file.path for file in done.missing] == [f"{root}/card/a.txt"]
    library.undo(done)
    assert snapshot(root) == before


def test_every_name_arrives_on_exfat(run, root):
    names = ["a.jpg", "A.JPG", "a.xmp", "12:30.jpg", "12_30.jpg", "Trip/1.jpg", "trip/1.jpg"]
    names += ["why?./1.jpg", *ODD_NAMES, f"{'x' * 251}.jpg", f"{'X' * 251}.jpg"]
    write(root / "card", {name: name.encode(errors="replace") for name in names})
    with loop_disk("exfat", root / "nas"):
        done = run(layout="{folder}", carry=False)
        assert (done.skipped, done.safe) == ((), True)
        assert sorted(files_in(root / "nas").values()) == sorted(files_in(root / "card").values())
        assert run(layout="{folder}").skipped == ()  # now with the names that did not fit
        assert run(layout="{folder}").operations == ()


def test_no_symlink_or_file_in_the_archive_leads_a_copy_astray(run, root):
    write(root, {"card/1.jpg": shot(1), "card/2.jpg": 2, "nas/undated": 3, "outside/x": 4})
    (root / "nas/2021").symlink_to(root / "outside")
    assert [os.path.relpath(operation.to, root) for operation in run().operations] == [
        "nas/2021 (2)/2021-03-14/1.jpg",
        "nas/undated (2)/2.jpg",
    ]


@pytest.mark.parametrize(
    "template",
    ["", "/x", "~/x", "../x", "a/../..", "{year", "{}", "{name}", "{year.x}", "{day:9}", ".Trash"],
)
def test_a_bad_layout_is_refused(template):
    with pytest.raises(library.AxdupError, match="--layout cannot be"):
        Layout(template)


def test_sources_that_overlap_the_archive_and_absent_disks_are_refused(root, tmp_path):
    def refusal(source, archive, **options):
        with pytest.raises(library.AxdupError) as error:
            library.import_files(root / source, root / archive, apply=True, state=state, **options)
        return str(error.value)

    state = tmp_path / "state"
    write(root, {"card/1.jpg": content(1, 200_000), "nas/inbox/2.jpg": 2})
    (root / "empty").mkdir()
    before = snapshot(root)
    assert "itself" in refusal("card", "card")
    assert "is inside the archive" in refusal("nas/inbox", "nas")
    assert "would be wiped" in refusal("card", "card/new")
    assert "Is it mounted?" in refusal("card", "disk/photos")
    assert "Is it mounted?" in refusal("empty", "nas")
    assert "not a folder" in refusal("card", "nas/inbox/2.jpg")
    assert "state folder" in refusal("card", state)
    for view in bindfs, sshfs, partial(sshfs, hidden=True):
        with view(root / "card", tmp_path / "view") as point:
            assert "itself, seen through a second mount" in refusal("card", point)
    with mounted_at(root / "empty", "--bind", "-o", "ro", root / "nas/inbox"):
        assert "inside the archive" in refusal("empty", "nas")
        assert "read-only" in refusal("empty", "new", move=True)
        assert "read-only" in refusal("card", "empty")
    with small_disk(root / "disk", "100k"):
        assert "needs 195.3 KiB" in refusal("card", "disk")
        assert library.import_files(root / "nas", root / "disk", apply=True, state=state).safe
    assert "not mounted" in refusal("card", "disk")
    assert snapshot(root) == before
    assert library.import_files(root / "card", root / "disk", allow_empty=True, state=state)

    (tmp_path / "fstab").write_text(f"# disks\nLABEL=a {root}/disk/ ext4 defaults\n")
    assert bare_mount_point(f"{root}/disk/new", tmp_path / "fstab") == f"{root}/disk"
    assert bare_mount_point(f"{root}/empty", tmp_path / "fstab") is None


NAMES = ["a.jpg", "A.JPG", "a.mov", "a.xmp", "a.jpg.xmp", "a (2).jpg", "a-edited.jpg", "a.cr2"]
NAMES += ["a(1).jpg", "a.jpg(1).json", "b.jpg", "b.xmp"]
TREES = st.dictionaries(
    st.tuples(st.sampled_from("xy"), st.sampled_from(NAMES)), st.integers(0, 2), max_size=12
)


@settings(max_examples=150)
@given(TREES, TREES)
def test_any_plan_brings_each_content_once_overwrites_nothing_and_is_final(ours, theirs):
    def contents_of(tree, top):
        return {
            f"{top}/{folder}/{name}": f"{Path(name).suffix.lower()} {seed}"
            for (folder, name), seed in tree.items()
        }

    def planned():
        for path in map(Path, archived):
            path.parent.mkdir(exist_ok=True)
            path.touch()
        stock = Stock(sources, list(archived), card | archived)
        return plan_import(stock, archive, Layout("x"), lambda members: None)

    with tempfile.TemporaryDirectory() as archive:
        card, archived = contents_of(ours, "/card"), contents_of(theirs, archive)
        sources = [SourceFile(path, "", 1, 0) for path in card]
        plan = planned()
        accounted = [item.source.path for item in (*plan.new_files, *plan.present)]
        assert sorted([*accounted, *(item.path for item in plan.left)]) == sorted(card)
        assert all(is_sidecar(item.path) for item in plan.left)
        for source, to, *_ in plan.new_files:
            assert to.lower() not in map(str.lower, archived)
            assert is_sidecar(to) or card[source.path] not in archived.values()
            archived[to] = card[source.path]
        assert all(archived[item.at] == card[item.source.path] for item in plan.present)
        assert planned().new_files == []
        for new_file in plan.new_files:
            folder, name = os.path.split(new_file.to)
            assert not is_sidecar(name) or name in families(os.listdir(folder))


def test_undo_keeps_what_a_later_retire_relies_on(run, root, tmp_path):
    write(root, {"card/1.jpg": shot(1), "old/1.jpg": shot(1)})
    imported, state = run(), tmp_path / "state"
    assert library.retire(root / "old", root / "nas", apply=True, state=state).safe
    library.undo(imported)
    assert list(files_in(root / "nas")) == [f"{DAY}/1.jpg"]
    library.undo(state=state)
    library.undo(imported)
    assert (root / "old/1.jpg").exists() and not (root / "nas" / DAY).exists()
