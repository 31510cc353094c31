"""What the tests of releases look at: output, trees and reads."""

import ctypes
import os
import struct
from contextlib import contextmanager, suppress

_IN_ACCESS = 0x1
_IN_ISDIR = 0x40000000
_EVENT = struct.Struct("iIII")


def assert_keeps(new, old, but=(), where="the output"):
    """The new JSON has all that the old has. It may have more fields."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert key in new, f"{where} lacks {key}"
            if key in but:
                assert type(new[key]) is type(value), f"{where}.{key}"
            else:
                assert_keeps(new[key], value, but, f"{where}.{key}")
    elif isinstance(old, list):
        assert len(new) == len(old), f"{where}: {new} is not {old}"
        for number, (ours, theirs) in enumerate(zip(new, old, strict=True)):
            assert_keeps(ours, theirs, but, f"{where}[{number}]")
    else:
        assert new == old, where


def assert_keeps_lines(new, old):
    """Each old line is still there, in order. Words may follow it, and lines may lie between."""
    assert old.strip()
    remaining = iter(new.splitlines())
    for line in filter(None, old.splitlines()):
        assert any(ours.startswith(line) for ours in remaining), f"{line!r} is not in:\n{new}"


def names_in(folder):
    files = (path for path in folder.rglob("*") if not path.is_dir())
    names = (str(path.relative_to(folder)) for path in files)
    return sorted(name for name in names if ".axdup-quarantine" not in name)


@contextmanager
def files_read(root):
    """The names of the files that any process reads, as the kernel tells it."""
    libc = ctypes.CDLL(None)
    descriptor = libc.inotify_init1(os.O_NONBLOCK)
    assert descriptor >= 0
    for folder, _, _ in os.walk(root):
        assert libc.inotify_add_watch(descriptor, os.fsencode(folder), _IN_ACCESS) >= 0
    names = set()
    try:
        yield names
        with suppress(BlockingIOError):
            while events := os.read(descriptor, 2**16):
                names.update(_file_names(events))
    finally:
        os.close(descriptor)


def _file_names(events):
    while events:
        _, mask, _, length = _EVENT.unpack_from(events)
        end = _EVENT.size + length
        if not mask & _IN_ISDIR:
            yield os.fsdecode(events[_EVENT.size : end].rstrip(b"\0"))
        events = events[end:]
