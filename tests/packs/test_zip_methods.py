"""Zips that are compressed with Deflate64, bzip2 or LZMA, as 7-Zip writes them."""

import subprocess
import tracemalloc

import pytest

from tests.packs.test_reading import digests, read
from tests.support.helpers import content, need, write
from tests.support.packs import declaring, flipped

METHODS = ["Deflate64", "BZip2", "LZMA", "LZMA:eos=off"]


def zipped(folder, method, members):
    need("7z")
    write(folder / "in", members)
    command = ["7z", "a", "-tzip", "-mx=1", f"-mm={method}", folder / "made.zip", *members]
    subprocess.run(command, cwd=folder / "in", check=True, capture_output=True)
    return (folder / "made.zip").read_bytes()


@pytest.mark.parametrize("method", METHODS)
def test_a_member_is_read_exactly_or_refused(tmp_path, method):
    members = {"a.jpg": content(1, 40_000) * 3 + bytes(70_000), "b.jpg": b"b" * 999}
    data = zipped(tmp_path, method, members)
    assert data[8] not in (0, 8)  # neither stored nor deflated
    assert read(tmp_path, data) == (digests(members), {})
    for bad in (
        flipped(data, 900),
        declaring(data, "a.jpg", crc=1),
        declaring(data, "a.jpg", size=9),
    ):
        good, refused = read(tmp_path, bad)
        assert (list(good), list(refused)) == (["b.jpg"], ["a.jpg"])


@pytest.mark.parametrize("method", METHODS[:3])
def test_memory_does_not_grow_with_a_member(tmp_path, method):
    members = {"zeros.mov": bytes(40 * 2**20)}
    data, expected = zipped(tmp_path, method, members), digests(members)
    tracemalloc.start()
    try:
        assert read(tmp_path, data) == (expected, {})
        assert tracemalloc.get_traced_memory()[1] < 25 * 2**20
    finally:
        tracemalloc.stop()
