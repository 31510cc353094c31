"""A pack's members are read exactly, or refused with the cause."""

import gzip
import stat
import tarfile
import tracemalloc
import zipfile
import zlib

import pytest
from blake3 import blake3
from hypothesis import given, settings
from hypothesis import strategies as st

from axdup.model.errors import AxdupError
from axdup.packs.hash_packs import hash_packs
from axdup.packs.reader import Pack
from tests.support.helpers import ODD_NAMES, content
from tests.support.packs import KINDS, SECONDS, declaring, flipped, packed, tar_info, zip_info

THREE = {f"a/{number}.jpg": content(number, 700) for number in range(3)}


def read(folder, data):
    """The digests by name, and the reasons by name."""
    (path := folder / "pack").write_bytes(data)
    hashed = hash_packs([str(path)])
    return (
        {file.packed.member: file.digest for file in hashed.files},
        {item.path.removeprefix(f"{path}/"): item.reason for item in hashed.skipped},
    )


def digests(members):
    return {name: blake3(data).hexdigest() for name, data in members.items()}


@pytest.mark.parametrize("kind", KINDS)
def test_names_bytes_and_times_are_exact(tmp_path, kind):
    members = {f"é/{name}": content(ascii(name)) for name in ODD_NAMES} | {"empty": b""}
    assert read(tmp_path, packed(kind, members | {"a/.DS_Store": b"1"})) == (digests(members), {})
    files = hash_packs([str(tmp_path / "pack")]).files
    assert {file.mtime_ns for file in files} == {SECONDS * 10**9}
    with Pack(str(tmp_path / "pack")) as pack:
        for file in reversed(files):
            chunks = pack.chunks(file.packed.number)
            assert b"".join(chunks) == members[file.packed.member]


def test_a_zip_from_windows_parts_its_folders_by_backslashes(tmp_path):
    members = {zip_info(name, create_system=0): b"1" for name in ("a\\1.jpg", "..\\2.jpg")}
    found, refused = read(tmp_path, packed("zip", members))
    assert (list(found), list(refused)) == (["a/1.jpg"], ["../2.jpg"])


@pytest.mark.parametrize("kind", ["zip", "tgz"])
def test_a_name_that_leads_out_or_repeats_is_refused(tmp_path, kind):
    outside = ["../x", "/x", "a/../../x", "a/..", ".", "../.DS_Store"]
    members = {"./a//x": b"1", "a/x": b"2"} | dict.fromkeys(outside, b"3")
    found, refused = read(tmp_path, packed(kind, members))
    assert found == digests({"a/x": b"1"})
    assert "same name" in refused.pop("a/x")
    assert list(refused) == outside
    assert all("leads out" in reason for reason in refused.values())


def test_links_and_devices_are_refused(tmp_path):
    types = tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.CHRTYPE, tarfile.BLKTYPE, tarfile.FIFOTYPE
    in_tar = {tar_info(t.decode(), type=t, linkname="a/0.jpg"): b"" for t in types}
    modes = stat.S_IFLNK, stat.S_IFCHR, stat.S_IFBLK, stat.S_IFIFO
    in_zip = {zip_info(str(mode), external_attr=mode << 16): b"a/0.jpg" for mode in modes}
    for kind, odd in ("tar", in_tar), ("zip", in_zip):
        found, refused = read(tmp_path, packed(kind, THREE | odd))
        assert found == digests(THREE)
        assert list(refused.values()) == ["It is a link or a device, not a file"] * len(odd)


@pytest.mark.parametrize(
    ("declared", "cause"),
    [
        ({"flags": 1}, "encrypted"),
        ({"crc": 1}, "checksum is wrong"),
        ({"size": 10}, "outgrows"),
        ({"size": 10, "crc": zlib.crc32(THREE["a/1.jpg"][:10])}, "checksum is wrong"),
        ({"size": 701}, "shorter"),
    ],
)
def test_a_bad_member_of_a_zip_costs_only_itself(tmp_path, declared, cause):
    found, refused = read(tmp_path, declaring(packed("zip", THREE), "a/1.jpg", **declared))
    assert (list(found), list(refused)) == (["a/0.jpg", "a/2.jpg"], ["a/1.jpg"])
    assert cause in refused["a/1.jpg"]


def _cut_after_an_inner_zip():
    inner = packed("zip", THREE)
    outer = packed("zip", {"1.jpg": b"1", zip_info("inner.zip", zipfile.ZIP_STORED): inner})
    return outer[: outer.index(inner) + len(inner)]


_TAR = packed("tar", THREE)
_SECOND_HEADER = _TAR.index(b"a/1.jpg")
BROKEN = {
    "empty": (b"", "not a folder, a zip file or a tar file"),
    "text": (b"words " * 200, "not a folder, a zip file or a tar file"),
    "zeros": (bytes(20_000), "has no files"),
    "empty zip": (packed("zip", {}), "has no files"),
    "inner zip": (_cut_after_an_inner_zip(), "truncated"),
    "hidden members": (declaring(packed("zip", THREE), "a/0.jpg", comment=500), "does not cover"),
    "cut between members": (_TAR[:_SECOND_HEADER], "truncated"),
    "bad header": (flipped(_TAR, _SECOND_HEADER), "damaged"),
    "two tars": (_TAR * 2, "several tar files"),
    "bad gzip checksum": (flipped(gzip.compress(_TAR), -6), "damaged"),
    "long header": (tar_info("x", type=tarfile.XHDTYPE, size=2**32).tobuf(), "too long"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_pack_that_cannot_be_listed_whole_is_an_error(tmp_path, name):
    data, cause = BROKEN[name]
    with pytest.raises(AxdupError, match=f"Cannot read .*pack.*{cause}"):
        read(tmp_path, data)


@pytest.mark.parametrize("kind", KINDS)
def test_no_cut_or_flipped_bit_loses_a_member_silently(tmp_path, kind):
    whole = packed(kind, THREE)

    @settings(max_examples=120)
    @given(st.integers(0, len(whole) - 1), st.booleans())
    def check(offset, cut):
        if kind == "tar" and not cut:
            return  # it has no checksum of its members' bytes
        try:
            found, refused = read(tmp_path, whole[:offset] if cut else flipped(whole, offset))
        except AxdupError:
            return
        assert found.items() <= digests(THREE).items()
        assert refused or found == digests(THREE)

    check()


@pytest.mark.parametrize("kind", ["zip", "tgz"])
def test_memory_does_not_grow_with_a_member(tmp_path, kind):
    data = packed(kind, {"1.mp4": bytes(40 * 2**20)})
    tracemalloc.start()
    try:
        found, _ = read(tmp_path, data)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert list(found) == ["1.mp4"]
    assert peak < 10 * 2**20


@pytest.mark.parametrize("kind", ["zip", "tgz"])
def test_looking_into_a_member_gives_its_bytes_and_leaves_its_digest(tmp_path, kind, monkeypatch):
    monkeypatch.setattr("axdup.packs.reader.CHUNK", 10)  # so that the window is half a member
    (tmp_path / "pack").write_bytes(packed(kind, THREE))

    @settings(max_examples=40)
    @given(st.lists(st.tuples(st.integers(0, 800), st.integers(0, 800)), max_size=6))
    def check(reads):
        def look(path, file):
            data = THREE[path.removeprefix(f"{tmp_path}/pack/")]
            for offset, size in reads:
                file.seek(offset)
                assert file.read(size) == data[offset : offset + size]

        files = hash_packs([str(tmp_path / "pack")], look).files
        assert {file.packed.member: file.digest for file in files} == digests(THREE)

    check()
