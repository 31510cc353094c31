"""Which side `folders` names as redundant, and the space that it counts."""

import os

from hypothesis import given, settings
from hypothesis import strategies as st

from axdup.comparing import repeated_folders
from axdup.comparing.scanned_files import File, ScannedFiles
from axdup.model.keeper import Chooser
from axdup.model.paths import is_within
from axdup.model.places import Places
from tests.support.helpers import write


def redundant(axdup, root, *arguments):
    found = axdup.json("folders", *arguments)["folders"]
    return sorted(
        (os.path.relpath(f["path"], root), os.path.relpath(f["other"], root))
        for f in found
        if f["relation"] != "overlap"
    )


def test_the_redundant_side_is_the_one_that_the_policy_would_drop(axdup, root):
    write(root, {"a/1.jpg": 1, "deep/er/1.jpg": 1, "deep/2.jpg": 2})
    write(root, {"few/3.jpg": 3, "many/3.jpg": 3, "many/4.jpg": 4})
    os.utime(root / "a/1.jpg", (100, 100))
    assert redundant(axdup, root, root) == [("deep/er", "a"), ("few", "many")]
    rules = ["--keep", root / "few", "--keep", "newest", "--keep", "/no/such"]
    assert redundant(axdup, root, root, *rules) == [("a", "deep/er")]
    assert axdup.err.count("matched nothing") == 1
    references = ["--reference", root / "deep", "--reference", root / "few"]
    assert redundant(axdup, root, root / "a", root / "many", *references) == [("a", "deep/er")]


def test_hard_links_count_once_and_free_nothing_while_one_stays(axdup, root, tmp_path):
    write(root, {"a/1.jpg": 1, "a/2.jpg": 2, "a/3.jpg": 3, "backup/1.jpg": 1, "backup/2.jpg": 2})
    os.link(root / "backup/1.jpg", root / "backup/twin.jpg")
    os.link(root / "a/1.jpg", root / "a/twin.jpg")
    os.link(root / "backup/2.jpg", tmp_path / "outside.jpg")
    os.link(root / "a/3.jpg", root / "backup/3.jpg")
    report = axdup.json("folders", root)
    assert report["stats"] == {"files": 5, "bytes": 50_000, "reclaimable_bytes": 10_000}
    (finding,) = report["folders"]
    assert (finding["path"], finding["bytes"]) == (f"{root}/backup", 30_000)
    assert "frees 9.8 KiB" in axdup("folders", root)


FOLDERS = ["a", "a/x", "b", "b/ref", "ref", "c/l.photoslibrary", "c/.snapshots", "d"]
REFERENCES = ("/r/b/ref", "/r/ref")
paths = st.builds("/r/{}/{}".format, st.sampled_from(FOLDERS), st.integers(0, 1))


@settings(max_examples=400)
@given(st.dictionaries(paths, st.sampled_from("pqr"), min_size=2), st.booleans())
def test_nothing_protected_is_named_and_every_live_photo_stays_live(files, keep_d):
    roots = ("/r", "/r/c/.snapshots", *REFERENCES)
    items = sorted(File(path, 10, token, path) for path, token in files.items())
    chooser = Chooser(Places(roots, REFERENCES), ["/r/d"] if keep_d else [])
    found = repeated_folders.find(ScannedFiles(roots, items, (), [], []), chooser)
    gone = [f.path for f in found if f.relation != "overlap"]
    left = {path for path in files if not any(is_within(path, folder) for folder in gone)}

    def live(among):
        return {files[path] for path in among if ".snapshots" not in path}

    assert {path for path in files if "/ref/" in path or "library" in path} <= left
    assert {files[path] for path in left} == set(files.values())
    assert live(left) == live(files)
    if keep_d and "/r/d" in gone:
        assert live(p for p in files if "/d/" in p) & live(p for p in files if "/ref/" in p)
