"""`axdup missing`, with zip and tar files as sources."""

import axdup as api
from tests.support.helpers import ODD_NAMES, content, exact_path, write
from tests.support.packs import declaring, packed

NOT_UTF8 = ODD_NAMES[3]


def test_members_are_looked_for_beside_a_folder_s_files(axdup, root):
    write(
        root,
        {
            "1.zip": packed("zip", {"a/1.jpg": content(1), f"a/{NOT_UTF8}": content(2)}),
            "2.tgz": packed("tgz", {"3.jpg": content(3, 77), "4.jpg": content(4)}),
            "card/4.jpg": 4,  # in a source, so no backup of the member
            "archive/renamed.bin": 1,
            "archive/of a size of its own": content(3, 77),
        },
    )
    sources, archive = [root / "1.zip", root / "2.tgz", root / "card"], root / "archive"
    printed = axdup.json("missing", *sources, "--in", archive, expect=1)
    assert sorted(map(exact_path, printed["missing"])) == [
        f"{root}/{name}" for name in (f"1.zip/a/{NOT_UTF8}", "2.tgz/4.jpg", "card/4.jpg")
    ]
    assert (printed["safe"], printed["stats"]["files"]) == (False, 5)

    filtered = api.missing(sources[:2], archive, exclude=["a"], min_size=100, state=axdup.state)
    assert [file.path for file in filtered.missing] == [f"{root}/2.tgz/4.jpg"]
    write(archive, {"2.jpg": 2, "4.jpg": 4})
    assert api.missing(sources[:2], archive, state=axdup.state).safe


def test_what_was_not_read_is_never_safe(axdup, root):
    members = dict.fromkeys(["1.jpg", "../2.jpg", "3.jpg", "4.jpg"], content(1))
    whole = packed("zip", members)
    odd = declaring(declaring(whole, "3.jpg", flags=1), "4.jpg", crc=1)
    write(root, {"odd.zip": odd, "cut.zip": whole[:-30], "archive/1.jpg": 1})
    printed = axdup.json("missing", root / "odd.zip", "--in", root / "archive", expect=3)
    assert (printed["safe"], printed["missing"], len(printed["skipped"])) == (False, [], 3)
    assert printed["verdict"].startswith("Not safe to wipe: 3 items of the source could not be")
    assert "truncated" in axdup.refuses("missing", root / "cut.zip", "--in", root / "archive")
