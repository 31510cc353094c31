"""Reading one file: races, and memory."""

import os
import time
import tracemalloc

import numpy as np
import pytest
from blake3 import blake3

from axdup.fs.opened import drop_from_cache
from axdup.model.settings import Settings
from axdup.scanning import read_files
from axdup.scanning.walk import walk
from tests.support.helpers import content, edit_in_place, write


def files_in(root, **settings):
    return walk(Settings((str(root),), extensions=("*",), **settings)).files


def read(kind, files):
    """For each file: why it has no hash, or its hash and whether that may be reused."""
    outcomes, width = {}, files.rows[kind].itemsize
    for hashed in read_files.read_all(kind, files.rows, np.arange(len(files)), files.raw_paths, 2):
        for place, number in enumerate(hashed.numbers):
            found = hashed.hashes[place * width :][:width], bool(hashed.settled[place])
            outcomes[number] = hashed.failures.get(place, found)
    return [outcomes[number] for number in range(len(files))]


def replace_with_fifo(path):
    path.unlink()
    os.mkfifo(path)


@pytest.mark.parametrize(("kind", "size"), [("sample", 9000), ("digest", 9000), ("digest", 10**6)])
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
def test_a_file_that_changed_since_the_walk_gets_a_reason_and_no_hash(root, kind, size, change):
    write(root, {"a": content(1, size), "b": 2})
    files = files_in(root)
    change(root / "a")
    changed, intact = read(kind, files)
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
    [outcome] = read("digest", files_in(root, ignore_inodes=True))
    assert outcome == (blake3(content(1)).digest(), reusable)


def test_a_large_file_is_read_in_constant_memory(root):
    with (root / "video").open("wb") as file:
        file.truncate(2**29)
    files = files_in(root)
    tracemalloc.start()
    [outcome] = read("digest", files)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert outcome[0] == blake3().update_mmap(root / "video").digest()
    assert peak < 2**20


@pytest.mark.parametrize("cold", [False, True])
def test_a_large_file_has_one_digest_from_the_cache_or_from_the_disk(root, cold):
    contents = [content(size, size) for size in (300_001, 2**22 - 1, 2**22, 2**22 + 4097)]
    write(root, {str(number): data for number, data in enumerate(contents)})
    drop_from_cache(map(str, root.iterdir()) if cold else [])
    digests = [digest for digest, _ in read("digest", files_in(root))]
    assert digests == [blake3(data).digest() for data in contents]


def test_a_large_file_is_read_by_a_python_that_cannot_ask_what_is_cached(root, monkeypatch):
    monkeypatch.delattr(os, "RWF_NOWAIT", raising=False)
    write(root, {"a": content(1, 10**6)})
    [(digest, _)] = read("digest", files_in(root))
    assert digest == blake3(content(1, 10**6)).digest()
