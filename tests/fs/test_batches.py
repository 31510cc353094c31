"""The compiled calls give what the plain ones do."""

import os
import struct
import tempfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from axdup.fs import batches, plain_batches
from tests.support.helpers import content


@pytest.fixture(scope="module")
def compiled():
    if not batches.IS_COMPILED:
        assert not os.environ.get("CI"), "CI must have a C compiler"
        pytest.skip("needs a C compiler at install")
    from axdup.fs import _batches

    return _batches


names = (
    st.binary(min_size=1, max_size=255)
    .map(lambda n: n.translate(None, b"/\0") + b"x")
    .filter(lambda name: len(name) <= 255)
)
kinds = st.sampled_from(["file", "file", "far future", "folder", "symlink", "fifo", "missing"])
ranges = st.tuples(st.integers(0, 6000), st.integers(0, 6000))


def make(path, kind):
    if kind in ("file", "far future"):
        with open(path, "wb") as file:
            file.write(content(path, 9000))
        if kind == "far future":
            os.utime(path, (12e9, 12e9))
    elif kind == "folder":
        os.mkdir(path)
    elif kind == "symlink":
        os.symlink(b".", path)
    elif kind == "fifo":
        os.mkfifo(path)


@given(st.dictionaries(names, st.tuples(kinds, ranges), max_size=12), st.booleans())
def test_both_list_stat_and_read_alike(compiled, tmp_path_factory, entries, whole):
    folder = os.fsencode(tempfile.mkdtemp(dir=tmp_path_factory.getbasetemp()))
    paths = [os.path.join(folder, name) for name in entries]
    for path, (kind, _) in zip(paths, entries.values(), strict=True):
        make(path, kind)
    spans = [span for _, span in entries.values()]
    packed_spans = b"".join(struct.pack("qq", *span) for span in spans)

    def answers(calls):
        buffer = memoryview(bytearray(sum(length for _, length in spans)))
        read = calls.read_ranges(plain_batches.pack(paths), packed_spans, buffer, whole)
        statuses = calls.stat_files(folder, plain_batches.pack(list(entries)))
        return calls.list_folder(folder), statuses, read, bytes(buffer)

    descriptors = os.listdir("/proc/self/fd")
    assert answers(compiled) == answers(plain_batches)
    assert os.listdir("/proc/self/fd") == descriptors


def test_both_raise_alike_for_a_folder_that_is_gone(compiled, tmp_path):
    for calls in compiled, plain_batches:
        with pytest.raises(FileNotFoundError):
            calls.list_folder(os.fsencode(tmp_path / "gone"))
        with pytest.raises(NotADirectoryError):
            calls.stat_files(os.fsencode(__file__), b"")


@pytest.mark.parametrize("spans", [[(0, 11)], [(0, -1)], [], [(0, 5), (0, 5)]])
def test_ranges_that_do_not_fit_are_refused(compiled, spans):
    packed = b"".join(struct.pack("qq", *span) for span in spans)
    with pytest.raises(ValueError, match="do not fit"):
        compiled.read_ranges(
            os.fsencode(__file__) + b"\0", packed, memoryview(bytearray(10)), False
        )
