"""Decay for the campaign: a disk that changes bytes, a cache that hides it, and what must hold."""

import fcntl
import mmap
import os
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from bench.faults.oracle import Oracle, Violation
from bench.faults.trees import read_file, read_tree

_Identity = tuple[int, int]

_stat, _pread, _preadv = os.stat, os.pread, os.preadv  # before they become steps


def decayed(content: bytes) -> bytes:
    return bytes([content[0] ^ 1]) + content[1:]


def files_that_can_decay(*roots: str) -> list[str]:
    """Those in a quarantine too. Hard links count once."""
    return [
        f"{root}/{name}"
        for root in roots
        for name, entry in sorted(read_tree(root).items())
        if entry.kind == "file" and entry.content and not entry.same_as
    ]


def decay(path: str) -> bytes:
    """Returns the bytes that it had. Its size and times stay, but for the ctime on XFS."""
    before = os.stat(path)
    if is_read_only := not os.access(path, os.W_OK):
        os.chmod(path, 0o600)
    with open(path, "r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        content = mapped[:]  # tmpfs takes no note of a write to a page that was read first
        mapped[:] = decayed(content)
        mapped.flush()
    if is_read_only:
        os.chmod(path, before.st_mode)
    if os.stat(path).st_mtime_ns != before.st_mtime_ns:
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    return content


class _Held(NamedTuple):
    content: bytes
    is_written: bool  # or else it cannot be dropped


class PageCache:
    """Gives the good bytes of a file that has decayed, until it is dropped or read directly."""

    def __init__(self) -> None:
        self._held: dict[_Identity, _Held] = {}

    def hold(self, file: str | int, content: bytes, *, is_written: bool) -> None:
        self._held[_identity(_stat(file))] = _Held(content, is_written)

    def clear(self) -> None:
        self._held.clear()

    def install(self) -> None:
        """Neither a kill nor an error empties the real cache, so a real sync would show nothing."""
        vars(os).update(
            pread=self._pread,
            preadv=self._preadv,
            posix_fadvise=self._advise,
            fsync=self._sync,
            sync=lambda: None,
        )

    def _answer(self, descriptor: int) -> bytes | None:
        if not self._held or fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_DIRECT:
            return None
        held = self._held.get(_identity(_stat(descriptor)))
        # A new file may have got the inode of one that was deleted.
        if held and _pread(descriptor, len(held.content) + 1, 0) == decayed(held.content):
            return held.content
        return None

    def _pread(self, descriptor: int, length: int, offset: int) -> bytes:
        if content := self._answer(descriptor):
            return content[offset : offset + length]
        return _pread(descriptor, length, offset)

    def _preadv(self, descriptor: int, buffers: Sequence[memoryview], offset: int) -> int:
        if content := self._answer(descriptor):
            piece = content[offset : offset + len(buffers[0])]
            buffers[0][: len(piece)] = piece
            return len(piece)
        return _preadv(descriptor, buffers, offset)

    def _advise(self, descriptor: int, _offset: int, _length: int, advice: int) -> None:
        if self._held and advice == os.POSIX_FADV_DONTNEED:
            file = _identity(_stat(descriptor))
            if file in self._held and self._held[file].is_written:
                del self._held[file]

    def _sync(self, descriptor: int) -> None:
        if self._held and (file := _identity(_stat(descriptor))) in self._held:
            self._held[file] = self._held[file]._replace(is_written=True)


def _identity(status: os.stat_result) -> _Identity:
    return status.st_dev, status.st_ino


class DecayOracle:
    """Takes over once a file has decayed. What the disk has left good, axdup must leave good."""

    def __init__(self, oracle: Oracle, root: str, elsewhere: str) -> None:
        self._oracle, self._elsewhere = oracle, elsewhere
        self._precious = oracle.precious() & self._on_disk(root)
        self._spared = {
            name: entry.content
            for name, entry in oracle.original.items()
            if entry.kind == "file" and (name not in oracle.tree or self._is_good(root, name))
        }

    def _on_disk(self, root: str) -> set[bytes]:
        """The quarantine counts, since it may now hold the only good copy."""
        self._oracle.look(root)
        entries = *self._oracle.tree.values(), *read_tree(self._elsewhere).values()
        return {entry.content for entry in entries if entry.kind == "file"}

    def _is_good(self, root: str, name: str) -> bool:
        first = self._oracle.original[name].content
        return self._oracle.stands_for(first, read_file(f"{root}/{name}"))

    def after_command(self, root: str, told: Callable[[str], bool]) -> None:
        """`told` is whether an undo has said that it could not give a name back as it was."""
        if lost := self._precious - self._on_disk(root):
            raise Violation("the last good copy is lost", lost)
        for name in self._present(self._spared):
            if not self._is_good(root, name) and not told(name):
                raise Violation("a name got decayed bytes, and nobody was told", name)

    def after_undoing_all(self, root: str, told: Callable[[str], bool]) -> None:
        self.after_command(root, told)
        precious = self._oracle.precious()
        for name, content in self._spared.items():
            if content in precious and name not in self._oracle.tree and not told(name):
                raise Violation("undo left a name missing, and did not say so", name)

    def _present(self, names: Collection[str]) -> list[str]:
        return [name for name in names if name in self._oracle.tree]
