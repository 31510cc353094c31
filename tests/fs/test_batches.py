"""The compiled calls give what the plain ones do."""

import math
import os
import struct
import subprocess
import tempfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from axdup.fs import batches, plain_batches
from axdup.fs.statuses import STATUS
from axdup.fs.system import scratch
from tests.support.helpers import content, need
from tests.support.mounts import loop_disk


@pytest.fixture(scope="module")
def compiled():
    if not batches.IS_COMPILED:
        assert not os.environ.get("CI"), "CI must have a C compiler"
        pytest.skip("needs a C compiler at install")
    from axdup.fs import _batches

    get_past_the_first_files(_batches)
    return _batches


def get_past_the_first_files(calls):
    """A process reads those through the cache."""
    read(calls, [b"/missing"] * 1000, [(0, 0)] * 1000)


names = (
    st.binary(min_size=1, max_size=255)
    .map(lambda n: n.translate(None, b"/\0") + b"x")
    .filter(lambda name: len(name) <= 255)
)
kinds = st.sampled_from(["file", "file", "far future", "folder", "symlink", "fifo", "missing"])
ranges = st.tuples(st.sampled_from([0, 0, 4096, 8192, 77]), st.integers(0, 6000))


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


def evict(paths):
    for path in filter(os.path.isfile, paths):
        with open(path, "rb") as file:
            os.fdatasync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def read(calls, paths, spans, whole=False):
    """Each file's status, with its bytes if it gave no error."""
    buffer = memoryview(scratch(8192 * (len(paths) + 1)))
    packed = b"".join(struct.pack("qq", *span) for span in spans)
    statuses = calls.read_ranges(plain_batches.pack(paths), packed, buffer, whole)
    found, start = [], 0
    for status, (_, length) in zip(np.frombuffer(statuses, STATUS), spans, strict=True):
        found.append((status.item(), None if status["error"] else bytes(buffer[start:][:length])))
        start += math.ceil(length / 4096) * 4096
    return found


@settings(max_examples=40)
@given(st.dictionaries(names, st.tuples(kinds, ranges), max_size=12), st.booleans(), st.booleans())
def test_both_list_stat_and_read_alike(compiled, tmp_path_factory, entries, whole, cold):
    folder = os.fsencode(tempfile.mkdtemp(dir=tmp_path_factory.getbasetemp()))
    paths = [os.path.join(folder, name) for name in entries]
    for path, (kind, _) in zip(paths, entries.values(), strict=True):
        make(path, kind)
    spans = [span for _, span in entries.values()]
    evict(paths if cold else [])

    def answers(calls):
        # Each entry is tried as a folder too, which most of them are not.
        folders = [*paths[:3], folder, *paths[3:]]
        statuses = calls.stat_in_folders(
            plain_batches.pack([name for path in folders for name in (path, *entries)])
        )
        listings = calls.list_folders(plain_batches.pack(folders))
        return listings, statuses, read(calls, paths, spans, whole)

    descriptors = os.listdir("/proc/self/fd")
    assert answers(compiled) == answers(plain_batches)
    assert os.listdir("/proc/self/fd") == descriptors


@pytest.mark.parametrize("kind", ["ext4", "xfs", "btrfs"])
def test_a_process_that_reads_many_cold_files_goes_past_the_cache(compiled, tmp_path, kind):
    paths = [os.fsencode(tmp_path / "disk" / str(number)) for number in range(400)]
    pages_cached = [need("fincore"), "--noheadings", "--output=PAGES", *paths]

    def read_cold():
        evict(paths)
        found = [data for _, data in read(compiled, paths, [(0, 5000)] * len(paths))]
        return found, subprocess.check_output(pages_cached).split().count(b"0")

    def reads_well():
        found, uncached = read_cold()
        # btrfs itself goes through the cache until the buffer's pages are in use.
        went_past = uncached > 100 or kind == "btrfs"
        return went_past and found == [content(path, 9000)[:5000] for path in paths]

    with loop_disk(kind, tmp_path / "disk"):
        for path in paths:
            make(path, "file")
        assert reads_well()
        if not (child := os.fork()):
            _, uncached_at_first = read_cold()  # too few files to be worth a queue
            get_past_the_first_files(compiled)
            os._exit(uncached_at_first > 0 or not reads_well())
        assert os.waitpid(child, 0)[1] == 0


def test_a_folder_that_is_gone_spoils_no_other_in_its_batch(tmp_path):
    (tmp_path / "a").write_bytes(b"abc")
    folders = [str(tmp_path / "gone"), str(tmp_path), __file__]
    listings = batches.list_folders(folders)
    statuses = batches.stat_in_folders([(folder, b"a\0") for folder in folders])
    for gone, _, no_folder in listings, statuses:
        assert (type(gone), type(no_folder)) == (FileNotFoundError, NotADirectoryError)
    assert listings[1].files == ["a"]
    assert np.frombuffer(statuses[1], STATUS)["size"].tolist() == [3]


@pytest.mark.parametrize("spans", [[(0, 4097)], [(0, 2**63 - 1)], [(0, -1)], [], [(0, 5), (0, 5)]])
def test_ranges_that_do_not_fit_are_refused(compiled, spans):
    packed = b"".join(struct.pack("qq", *span) for span in spans)
    with pytest.raises(ValueError, match="do not fit"):
        compiled.read_ranges(
            os.fsencode(__file__) + b"\0", packed, memoryview(bytearray(5000)), False
        )
