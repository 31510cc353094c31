"""Reading one file: races, and memory."""

import os
import subprocess
import time
import tracemalloc

import pytest
from blake3 import blake3
from hypothesis import given
from hypothesis import strategies as st

from axdup.model.display import quote
from axdup.scan import reading
from tests.support.helpers import content, edit_in_place, write


def request_for(path):
    s = path.stat()
    return str(path), (path.name, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns)


def replace_with_fifo(path):
    path.unlink()
    os.mkfifo(path)


@pytest.mark.parametrize("kind", ["sample", "digest"])
@pytest.mark.parametrize(
    "change",
    [
        edit_in_place,
        os.unlink,
        replace_with_fifo,
        lambda path: os.truncate(path, 10),
        lambda path: os.truncate(path, 50_000),
    ],
)
def test_a_file_that_changed_since_the_walk_gets_a_reason_and_no_hash(root, kind, change):
    write(root, {"a": 1, "b": 2})
    requests = [request_for(root / "a"), request_for(root / "b")]
    change(root / "a")
    changed, intact = reading.read_batch(kind, requests)
    assert isinstance(changed, str)
    assert intact[1] is True


@pytest.mark.parametrize(
    ("age", "whole_second", "reusable"),
    [(0.01, False, False), (0.2, False, True), (2, True, False), (4, True, True)],
)
def test_a_digest_is_not_reusable_within_a_timestamp_tick(
    root, monkeypatch, age, whole_second, reusable
):
    write(root, {"a": 1})
    stamp = 10**18 + (0 if whole_second else 1234)
    os.utime(root / "a", ns=(stamp, stamp))
    monkeypatch.setattr(time, "time_ns", lambda: stamp + int(age * 1e9))
    [outcome] = reading.read_batch("digest", [(str(root / "a"), ("a", 0, 10_000, stamp, 0))])
    assert outcome == (blake3(content(1)).digest(), reusable)


def test_a_large_file_is_read_in_constant_memory(root):
    with (root / "video").open("wb") as file:
        file.truncate(2**29)
    tracemalloc.start()
    [outcome] = reading.read_batch("digest", [request_for(root / "video")])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert outcome[0] == blake3().update_mmap(root / "video").digest()
    assert peak < 2**20


@given(st.binary(min_size=1).map(lambda name: b"/" + name.replace(b"\0", b" ")))
def test_a_quoted_name_is_printable_and_bash_reads_it_back(name):
    quoted = quote(os.fsdecode(name))
    assert quoted.isprintable()
    if quoted.startswith("$'"):
        assert subprocess.check_output(["bash", "-c", f"printf %s {quoted}"]) == name
    else:
        assert quoted.encode() == name
