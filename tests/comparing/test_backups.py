"""`missing` and `folders`."""

import os

from hypothesis import given, settings
from hypothesis import strategies as st

from axdup.comparing import repeated_folders
from axdup.comparing.scanned_files import File, ScannedFiles
from axdup.model.paths import is_within, with_parents
from tests.support.helpers import UNPRIVILEGED, mounted, small_disk, write


def missing(axdup, root, source, archive, *options, expect=1):
    report = axdup.json("missing", root / source, "--in", root / archive, *options, expect=expect)
    return [os.path.relpath(item["path"], root) for item in report["missing"]]


def test_missing_finds_copies_under_any_name_and_gives_a_verdict(axdup, root):
    write(root, {"card/1.jpg": 1, "card/2.jpg": 2, "card/d/2.jpg": 2, "card/.DS_Store": 3})
    write(root, {"card/notes.txt": 4, "nas/renamed.bin": 1})
    assert missing(axdup, root, "card", "nas") == ["card/2.jpg", "card/d/2.jpg", "card/notes.txt"]
    write(root, {"nas/2.jpg": 2})
    arguments = ["missing", root / "card", "--in", root / "nas"]
    assert "Not safe to wipe" in axdup(*arguments, expect=1).splitlines()[-1]
    assert "Others were not checked" in axdup(*arguments, "--ext", "jpg")
    write(root, {"usb/n": 4})
    assert axdup(*arguments, "--in", root / "usb").startswith("All backed up")
    write(root, {"card/.Trashes/old.jpg": 5})
    assert f"Not checked: {root}/card/.Trashes" in axdup(*arguments, "--in", root / "usb")
    assert "wiped with the source" in axdup.refuses("missing", root, "--in", root / "nas")
    (root / "mount").mkdir()
    assert "is empty" in axdup.refuses("missing", root / "mount", "--in", root / "nas")
    assert "no scan yet" in axdup.refuses("clean")


def test_a_file_is_never_its_own_backup(axdup, root):
    write(root, {"nas/card/1.jpg": 1, "nas/card/2.jpg": 2, "nas/2.jpg": 2})
    (root / "nas/symlink.jpg").symlink_to("card/1.jpg")
    os.link(root / "nas/card/1.jpg", root / "nas/1.jpg")
    assert missing(axdup, root, "nas/card", "nas") == ["nas/card/1.jpg"]
    assert len(missing(axdup, root, "nas/card", "nas/card")) == 2
    (root / "nas/a").mkdir()
    with mounted(root / "nas/a", "--bind", root / "nas/card"):
        assert missing(axdup, root, "nas/card", "nas") == ["nas/card/1.jpg"]


def test_safe_means_that_everything_was_checked_and_found(axdup, root, tmp_path):
    write(root, {"card/1.jpg": 1, "nas/1.jpg": 1})
    arguments = ["missing", root / "card", "--in", root / "nas"]
    result = axdup.json(*arguments)
    assert result["safe"]
    assert "same disk" in result["verdict"]
    with small_disk(tmp_path / "usb", "1m") as usb:
        write(usb, {"1.jpg": 1})
        assert "same disk" not in axdup(*arguments, "--in", usb)
    assert not axdup.json(*arguments, "--ext", "jpg")["safe"]
    assert "Nothing was checked" in axdup.refuses(*arguments, "--ext", "xyz")
    write(root, {"card/.trashed-1700000000-2.jpg": 2})
    assert not axdup.json(*arguments)["safe"]


def test_a_cards_own_files_block_no_verdict_but_what_a_person_put_in_misc_does(axdup, root):
    own = [
        "DCIM/CANONMSC/M0100.CTG",
        "MISC/AUTPRINT.MRK",
        "MISC/version.txt",
        "NIKON001.DSC",
        "DCIM/100NIKON/NC_FLLST.DAT",
        "PRIVATE/SONY/SONYCARD.IND",
        "AVF_INFO/AVIN0001.BNP",
        "PRIVATE/M4ROOT/MEDIAPRO.XML",
        "PRIVATE/AVCHD/BDMV/INDEX.BDM",
        ".Spotlight-V100/Store-V2/store.db",
        ".fseventsd/0001",
    ]
    own += ["System Volume Information/IndexerVolumeGuid", "$RECYCLE.BIN/desktop.ini"]
    (root / "card/.Trashes/501").mkdir(parents=True)
    write(root / "card", {name: number for number, name in enumerate(own, 10)})
    write(root, {"card/DCIM/100CANON/1.jpg": 1, "nas/1.jpg": 1})
    assert axdup.json("missing", root / "card", "--in", root / "nas")["safe"]
    mine = ["card/MISC/2.jpg", "card/MISC/wallet.dat", "card/MISC/will.txt", "card/openings.ctg"]
    write(root, {name: number for number, name in enumerate(mine, 2)})
    assert missing(axdup, root, "card", "nas") == mine


def test_a_copy_in_a_snapshot_is_no_backup(axdup, root):
    places = ".snapshots/1/snapshot", ".zfs/snapshot/daily", ".stversions", ".dtrash", ".recycle"
    write(root, {"card/1.jpg": 1, **{f"nas/{place}/1.jpg": 1 for place in places}})
    assert missing(axdup, root, "card", "nas") == ["card/1.jpg"]
    shown = axdup("missing", root / "card", "--in", root / "nas" / places[0], expect=1)
    assert "in a snapshot" in shown


def test_what_cannot_be_read_is_never_backed_up(axdup, root):
    write(root, {"card/1.jpg": 1, "card/d/2.jpg": 2, "nas/1.jpg": 1, "nas/d/2.jpg": 2})
    axdup.prefix = UNPRIVILEGED
    for locked in "card/d", "nas/d":
        (root / locked).chmod(0)
        shown = axdup("missing", root / "card", "--in", root / "nas", expect=3)
        assert "Not safe to wipe" in shown
        (root / locked).chmod(0o700)


def findings(axdup, root, *options):
    return [
        (
            os.path.relpath(f["path"], root),
            f["relation"],
            os.path.relpath(f["other"], root),
            f["share"],
        )
        for f in axdup.json("folders", root, *options)["folders"]
    ]


def test_folders_gives_the_topmost_pairs_by_space(axdup, root):
    for top in "photos", "backup":
        write(root / top, {"x/1.jpg": 1, "x/2.jpg": 2, "y/3.jpg": 3, "y/4.jpg": 4, "y/5.jpg": 5})
    write(root, {"backup/Thumbs.db": 90, "photos/x/.DS_Store": 91})
    write(root, {"card/a/p.jpg": 11, "card/b/q.jpg": 12, "card/r.jpg": 13, "card/s.jpg": 14})
    write(root, {f"sorted/{n}.jpg": n for n in range(11, 19)})
    write(root, {f"mine/{n}.jpg": n for n in (21, 22, 23, 24)})
    write(root, {f"yours/{n}.jpg": n for n in (21, 22, 23, 25, 26)})
    assert findings(axdup, root) == [
        ("backup", "identical", "photos", 1),
        ("card", "contained", "sorted", 1),
        ("mine", "overlap", "yours", 0.75),
    ]
    assert "is contained in" in axdup("folders", root)


def test_a_folder_with_a_document_of_its_own_is_never_safe_to_remove(axdup, root):
    write(root, {"a/1.jpg": 1, "backup/1.jpg": 1, "backup/will.pdf": b"mine"})
    for options in [], ["--ext", "jpg"], ["--min-size", "100"], ["--exclude", "*.pdf"]:
        assert findings(axdup, root, *options) == [("a", "contained", "backup", 1)]


paths = st.builds(
    "/r/{}{}".format,
    st.sampled_from(["a/", "a/x/", "a/y/", "b/", "b/x/", "c/", "a b/"]),
    st.integers(0, 2),
)


@settings(max_examples=400)
@given(st.dictionaries(paths, st.sampled_from("pqrs"), min_size=2))
def test_folder_findings_are_true_complete_and_safe_together(files):
    items = sorted(File(path, 10, token, path) for path, token in files.items())
    found = repeated_folders.find(ScannedFiles(("/r",), items, (), [], []))

    def inside(folder, among=files):
        return [token for path, token in among.items() if is_within(path, folder)]

    def apart(a, b):
        return not is_within(a, b) and not is_within(b, a)

    for f in found:
        shared = [token for token in inside(f.path) if token in inside(f.other)]
        assert apart(f.path, f.other)
        assert (f.share, f.bytes) == (len(shared) / len(inside(f.path)), 10 * len(shared))
    gone = [f.path for f in found if f.relation != "overlap"]
    left = {p: token for p, token in files.items() if not any(is_within(p, g) for g in gone)}
    assert set(left.values()) == set(files.values())
    remaining = {f for path in left for f in with_parents(os.path.dirname(path)) if f != "/"}
    for a in remaining:
        assert not any(set(inside(a)) <= set(inside(b, left)) for b in remaining if apart(a, b))
