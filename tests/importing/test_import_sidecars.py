"""Nothing that a person typed is dropped, and a photo has one sidecar, which hides nothing."""

import io
import os
import subprocess
from functools import partial

import pytest
from PIL import ExifTags, Image

import axdup as library
from axdup.undoing.undo_text import purged_lines
from tests.support.helpers import need, snapshot, write
from tests.support.packs import packed, takeout_json
from tests.support.sidecars import HISTORY, exiftool, read_back, xmp

WEDDING = "2009/Wedding"
NOON = 1_244_894_400  # on 13 June 2009, in UTC
TITLE = '<dc:title><rdf:Alt><rdf:li xml:lang="x-default">Vows</rdf:li></rdf:Alt></dc:title>'


def photo(seed, kind="JPEG", **options):
    buffer, exif = io.BytesIO(), Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2009:06:13 14:00:00"
    Image.new("L", (24, 16), seed * 20).save(buffer, kind, exif=exif.tobytes(), **options)
    return buffer.getvalue()


def names_in(folder):
    return sorted(name for name in snapshot(folder) if ".axdup" not in name)


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state"


@pytest.fixture
def run(root, state):
    def run(*sources, **options):
        sources = [root / source for source in sources or ["card"]]
        return library.import_files(sources, root / "nas", apply=True, state=state, **options)

    return run


@pytest.mark.parametrize("source", ["card", "card/Wedding"])
def test_every_typed_name_survives(run, root, source):
    card = {"IMG_1.JPG": photo(1), "best/Anna and Tom.jpg": photo(1), "IMG_2.JPG": photo(2)}
    write(root / "card/Wedding", card | {"best/The kiss.jpg": photo(1)})
    done = run(source)
    assert done.verdict.startswith("All backed up")
    (sidecar,) = (root / "nas" / WEDDING).glob("*.xmp")  # the other photo has nothing to add
    (found,) = read_back(sidecar)
    assert found["Subject"] == found["HierarchicalSubject"] == ["best"]
    typed = {sidecar.stem, *found["FileNames"]} - {"IMG_1.JPG"}
    assert typed == {"Anna and Tom.jpg", "The kiss.jpg"}
    again = run(source)
    assert (again.operations, again.missing, again.safe) == ((), (), True)


def test_names_reach_a_photo_that_the_archive_has_unless_carrying_is_off(axdup, run, root):
    write(root, {"nas/1.jpg": photo(1), "Lake house/a|b caf\udce9/Granny.jpg": photo(1)})
    before = snapshot(root)
    text = axdup("import", root / "Lake house", "--into", root / "nas", "--no-carry", "--apply")
    assert "All backed up" not in text and "not every name" in text
    assert snapshot(root) == before
    done = run("Lake house", move=True)
    (found,) = read_back(root / "nas/1.jpg.xmp")
    assert (found["Subject"], found["FileNames"]) == (
        ["Lake house", "a/b caf\\xe9"],
        ["Granny.jpg"],
    )
    assert (done.safe, names_in(root / "Lake house")) == (True, [])
    library.undo(done)
    assert snapshot(root) == before


def test_a_new_sidecar_starts_from_the_tags_inside(run, root):
    edited = xmp('xmp:Rating="4" darktable:history_end="2"', TITLE + HISTORY, ["own"])
    folder = root / "card/Wedding/best"
    write(folder, {"1.jpg": photo(1, xmp=edited), "2.png": photo(2, "PNG"), "../3.jpg": photo(3)})
    face = "{RegionList=[{Name=Bo,Type=Face,Area={X=0.5,Y=0.4,W=0.1,H=0.2,Unit=normalized}}]}"
    tags = "-IPTC:Keywords=sea", "-IPTC:City=Oslo", "-EXIF:Artist=Åsa", f"-RegionInfo={face}"
    exiftool(*tags, "-XMP:Rating=4", "-HierarchicalSubject=People|Bo", *folder.iterdir())
    assert run(layout="x").safe
    one, two = read_back(root / "nas/x/1.jpg.xmp", root / "nas/x/2.png.xmp")
    assert one["HierarchicalSubject"] == ["People|Bo", "Wedding", "best", "own", "sea"]
    assert (one["Title"], one["City"], "History" in one) == ("Vows", "Oslo", False)
    for found in one, two:
        assert (found["Rating"], found["Creator"]) == (4, ["Åsa"])
        assert found["RegionInfo"]["AppliedToDimensions"] == {"W": 24, "H": 16, "Unit": "pixel"}
        assert found["RegionInfo"]["RegionList"][0]["Name"] == "Bo"
    need("exiv2")
    command = ["exiv2", "-PXkv", root / "nas/x/1.jpg.xmp"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True)
    read = dict(line.split(None, 1) for line in printed.stdout.splitlines() if " " in line.strip())
    assert (printed.stderr, read["Xmp.xmp.Rating"]) == ("", "4")
    assert "Vows" in read["Xmp.dc.title"] and "best" in read["Xmp.lr.hierarchicalSubject"]


@pytest.mark.parametrize("source", ["card", "card.zip"])
def test_sidecars_become_one_that_loses_no_value(run, root, state, source):
    theirs = xmp('xmp:Rating="2"', HISTORY, ["theirs"])
    ours = xmp('xmp:Rating="5" odd:Note="mine"', HISTORY.replace("00ff", "00fe"), ["ours"])
    card = {"Rome/1.JPG": photo(1), "Rome/1.xmp": ours, "2.JPG": photo(2), "2.JPG.xmp": theirs}
    card |= {"Oslo/2.JPG": photo(2), "Oslo/2.xmp": xmp(elements=TITLE)}
    write(root, {"nas/1.JPG": photo(1), "nas/1.JPG.xmp": theirs, "card.zip": packed("zip", card)})
    write(root / "card", card)
    before = snapshot(root)
    done = run(source, layout=".")
    assert done.safe and "both values of: rating, darktable's edits" in done.left[0].reason
    assert names_in(root / "nas") == ["1.JPG", "1.JPG.xmp", "2.JPG", "2.JPG.xmp"]
    one, two = read_back(root / "nas/1.JPG.xmp", root / "nas/2.JPG.xmp")
    assert (one["Rating"], one["Note"], one["History"][0]["Params"]) == (2, "mine", "00ff")
    assert (
        sorted(one["Subject"]) == sorted(one["HierarchicalSubject"]) == ["Rome", "ours", "theirs"]
    )
    assert one["OtherValues"][0] == {"Rating": 5} and "00fe" in str(one["OtherValues"][1])
    assert (two["Rating"], two["Title"], two["Subject"]) == (2, "Vows", ["theirs", "Oslo"])
    again = run(source, layout=".")
    assert (again.operations, again.missing, again.safe) == ((), (), True)
    assert run(source, carry=False).operations == ()

    missing = partial(library.missing, root / source, root / "nas", state=state)
    assert missing().safe
    merged = (root / "nas/1.JPG.xmp").read_bytes()
    (root / "nas/1.JPG.xmp").write_bytes(merged.replace(b"00fe", b"00fd"))
    assert [file.path for file in missing().missing] == [f"{root}/{source}/Rome/1.xmp"]
    assert not library.retire(root / "card", root / "nas", state=state).safe
    (root / "nas/1.JPG.xmp").write_bytes(merged)
    retired = library.retire(root / "card", root / "nas", apply=True, state=state)
    assert retired.applied
    library.undo(retired)
    library.undo(done)
    assert snapshot(root) == before


def test_a_merged_sidecar_moves_and_is_purged_only_while_it_is_said(run, root, state):
    write(root, {"card/Rome/1.JPG": photo(1), "card/Rome/1.JPG.xmp": xmp('xmp:Rating="5"')})
    done = run(move=True, layout=".")
    assert (done.safe, names_in(root / "card")) == (True, [])
    purge = partial(library.purge, last_copies=True, state=state)
    assert len(purge().operations) == 2
    told = "".join(purged_lines(purge(last_copies=False), applied=False, quiet=True))
    assert "in quarantine: 1 merged sidecar with" in told
    write(root, {"nas/1.JPG.xmp": xmp(keywords=["Rome"])})
    assert not any(item.path.endswith(".xmp") for item in purge(apply=True).operations)


@pytest.mark.parametrize("had", [{}, {"nas/1.jpg.xmp": xmp()}])
def test_undo_leaves_names_whose_source_is_gone(run, root, had):
    write(root, dict.fromkeys(["nas/1.jpg", "card/Oslo/1.jpg", "card/Rome/1.jpg"], photo(1)) | had)
    done = run()
    os.unlink(root / "card/Rome/1.jpg")
    assert [item.path for item in library.undo(done).kept] == [f"{root}/nas/1.jpg.xmp"]
    assert read_back(root / "nas/1.jpg.xmp")[0]["Subject"] == ["Oslo", "Rome"]


@pytest.mark.parametrize("trouble", ["torn", "linked", "store"])
def test_names_that_cannot_arrive_block_the_verdict_and_the_move(run, root, trouble):
    folder = root / "nas" / ("x.photoslibrary" if trouble == "store" else "x")
    write(folder, {"1.jpg": photo(1), "1.jpg.xmp": b"<torn" if trouble == "torn" else xmp()})
    write(root, {"card/Rome/1.jpg": photo(1)})
    if trouble == "linked":
        os.link(folder / "1.jpg.xmp", root / "snapshot.xmp")
    before = snapshot(root)
    done = run(move=True)
    assert (done.safe, snapshot(root)) == (False, before)
    assert "lacks the names or tags of 1 of 1 file" in done.verdict


def test_a_raw_files_sidecar_is_named_for_lightroom_and_hides_nothing_of_its_jpeg(run, root):
    rated = photo(4, xmp=xmp('xmp:Rating="4"'))
    card = {"1.NEF": photo(1, "TIFF"), "1.JPG": photo(2), "2.CR2": photo(3, "TIFF"), "2.JPG": rated}
    write(root / "card/Rome", card)
    assert run(layout=".").safe
    assert set(names_in(root / "nas")) - card.keys() == {"1.xmp", "2.xmp", "2.JPG.xmp"}
    found = read_back(*(root / "nas" / name for name in ("1.xmp", "2.xmp", "2.JPG.xmp")))
    assert [(x["Subject"], x.get("Rating")) for x in found] == [
        (["Rome"], stars) for stars in (None, None, 4)
    ]
    assert run(layout=".").operations == ()


def test_a_later_correction_wins_over_what_a_sidecar_only_repeated(run, root):
    rated = photo(1, xmp=xmp('xmp:Rating="2"'))
    write(root, {"Rome/1.jpg": rated, "card/1.jpg": rated, "card/1.xmp": xmp('xmp:Rating="5"')})
    write(root, {"card/1.jpg.json": takeout_json(NOON + 10**8)})
    run("Rome", layout=".")
    assert run(layout=".").safe
    (found,) = read_back(root / "nas/1.jpg.xmp")
    assert (found["Rating"], found["DateTimeOriginal"][:10]) == (5, "2012:08:13")
    assert run("Rome", "card", layout=".").operations == ()


def test_a_takeouts_video_keeps_its_local_time(run, root, state):
    need("ffmpeg")
    clip, local = root / "clip.mov", "2009-06-14T01:00:00+1300"
    tags = (
        "-movflags",
        "use_metadata_tags",
        "-metadata",
        f"com.apple.quicktime.creationdate={local}",
    )
    picture = "-f", "lavfi", "-i", "color=s=16x16:d=0.1"
    subprocess.run(["ffmpeg", "-v", "error", *picture, *tags, clip], check=True)
    about = takeout_json(NOON + 2, description="Midnight")
    year = "Takeout/Google Photos/Photos from 2009"
    members = {f"{year}/IMG_1.MOV": clip.read_bytes(), f"{year}/IMG_1.MOV.json": about}
    write(root, {"takeout.zip": packed("zip", members)})
    assert run("takeout.zip").safe
    (found,) = read_back(root / "nas/2009/2009-06-14/IMG_1.MOV.xmp")
    assert (found["DateTimeOriginal"], found["Description"]) == (
        "2009:06:14 01:00:00+13:00",
        "Midnight",
    )
    assert library.import_files(root / "nas", root / "new", apply=True, state=state).safe
    assert names_in(root / "new") == names_in(root / "nas")


def test_an_extended_sidecar_brings_back_nothing_that_was_taken_off_in_it(run, root):
    tagged = photo(1, xmp=xmp('xmp:Rating="4"', TITLE, ["old", "kept"]))
    write(root, {"nas/1.jpg": tagged, "nas/1.jpg.xmp": xmp('xmp:Rating="0"', keywords=["kept"])})
    write(root, {"card/Rome/1.jpg": tagged})
    assert run().safe
    (found,) = read_back(root / "nas/1.jpg.xmp")
    assert (found["Rating"], found["Subject"], found["Title"]) == (0, ["kept", "Rome"], "Vows")


def test_no_sidecar_is_written_into_a_library_that_is_copied(run, root):
    inner = "Old.photoslibrary/originals/1.jpg"
    write(root / "card", {inner: photo(1), "Rome/IMG_0001.jpg": photo(1)})
    done = run(layout="{folder}")
    assert (names_in(root / "nas"), done.safe) == (["Rome/IMG_0001.jpg"], True)
    write(root / "disk/Old.photoslibrary", {"Anna/2.jpg": photo(2), "Oslo/2.jpg": photo(2)})
    done = run("disk", layout="{folder}")
    assert not list((root / "nas").rglob("*.xmp"))
    assert (len(done.operations), done.safe) == (1, False)


def test_a_card_that_adds_nothing_reads_no_journal(run, root, monkeypatch):
    write(root / "card/Wedding", {"IMG_1.JPG": photo(1)})
    run()
    monkeypatch.setattr("axdup.importing.import_scan.load_all", lambda _: pytest.fail("Read"))
    assert run().safe
