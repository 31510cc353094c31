"""The work on one block of lines, with numpy and Arrow, which leave the GIL to other threads."""

from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from axdup.lines.kernel import Kernel, Write, Written
from axdup.lines.patterns import as_characters

Rows: TypeAlias = NDArray[np.int32]

_POOL = pa.system_memory_pool()  # Arrow's own pool holds on to what is freed
_STEP = 2**20  # bytes that a temporary copy may take
_LARGE_TIE = 2048  # rows; such a tie is sorted by a key of its own
_LEVELS = 12
_REPEAT = -1  # takes the place of a row that equals an earlier one
_FIRST_BYTES = np.array([2**64 - 2 ** (64 - 8 * n) for n in range(9)], np.uint64)


class VectorisedKernel(Kernel):
    def count(self, lines: memoryview) -> int:
        return int(np.count_nonzero(np.frombuffer(lines, np.uint8) == 10))

    def drop_matches(self, lines: bytes) -> bytes:
        text = as_characters(lines)
        parsed = _Lines(memoryview(text), len(text))
        # On a string array, `.` and `(?i)` work on characters; on a binary one, on bytes.
        rows = np.arange(len(parsed.lengths), dtype=np.int32)
        strings = parsed.without_newlines(rows).view(pa.string())
        keep = np.ones(len(rows), bool)
        for pattern in self.patterns:
            keep &= ~_to_mask(pc.match_substring_regex(strings, pattern, memory_pool=_POOL))
        original = parsed if text == lines else _Lines(memoryview(lines), len(lines))
        return bytes(original.joined(rows[keep]))

    def sort(self, padded: memoryview, size: int, write: Write) -> Written:
        if not size:
            return Written(0, 0)
        lines = _Lines(padded, size)
        rows = lines.order(np.arange(len(lines.lengths), dtype=np.int32), 0, _LEVELS)
        rows = rows[rows != _REPEAT]
        step = lines.rows_per_step()
        for start in range(0, len(rows), step):
            write(lines.joined(rows[start : start + step]))
        return Written(len(rows), int(lines.lengths.max()))


def _to_arrow(rows: Rows) -> Any:
    # Not `pa.array`, which imports pandas if it is installed.
    return pa.Array.from_buffers(pa.int32(), len(rows), [None, pa.py_buffer(rows)])


def _to_mask(array: Any) -> NDArray[np.bool_]:
    bits = np.frombuffer(array.buffers()[1], np.uint8)
    return np.unpackbits(bits, count=len(array), bitorder="little").view(bool)


class _Lines:
    """A block's lines as an Arrow array over the same memory, newlines included."""

    def __init__(self, padded: memoryview, size: int) -> None:
        data = np.frombuffer(padded, np.uint8, size)
        ends = [
            (np.flatnonzero(data[start : start + _STEP] == 10) + (start + 1)).astype(np.int32)
            for start in range(0, size, _STEP)
        ]
        self.starts = np.concatenate([np.zeros(1, np.int32), *ends])
        self.lengths = np.diff(self.starts) - 1
        buffers = [None, pa.py_buffer(self.starts), pa.py_buffer(data)]
        self.array = pa.Array.from_buffers(pa.binary(), len(self.lengths), buffers)
        # The eight bytes at every offset.
        self.words = np.ndarray(max(0, len(padded) - 7), np.uint64, padded, strides=(1,))

    def rows_per_step(self) -> int:
        return max(1, _STEP * len(self.lengths) // int(self.starts[-1]))

    def _take(self, rows: Rows) -> Any:
        return pc.take(self.array, _to_arrow(rows), boundscheck=False, memory_pool=_POOL)

    def joined(self, rows: Rows) -> memoryview:
        taken = self._take(rows)
        _, offsets, data = taken.buffers()
        return memoryview(data)[: np.frombuffer(offsets, np.int32)[len(rows)]]

    def without_newlines(self, rows: Rows) -> Any:
        """For comparing: with its newline, `a` would sort after `a<tab>b`."""
        return pc.binary_slice(self._take(rows), 0, -1, memory_pool=_POOL)

    def order(self, rows: Rows, depth: int, levels: int) -> Rows:
        """Sort rows that agree in their first `depth` bytes, and mark the repeats."""
        if len(rows) < 2 or not levels:
            return self._compare(rows)
        keys, depth = self._keys(rows, depth)
        if keys is None:
            lengths = self.lengths.take(rows)
            if lengths.min() != lengths.max() or lengths[0] > depth + 8:
                return self._compare(rows)  # keys are padded with zeros, so they tie on NUL
            rows[1:] = _REPEAT
            return rows
        # With each row's place in the key's low bits, a plain sort of integers orders the rows.
        bits = (len(rows) - 1).bit_length()
        keys &= np.uint64(2**64 - 2**bits)
        keys |= np.arange(len(rows), dtype=np.uint32)
        keys.sort()
        rows = rows.take(keys.astype(np.uint32) & np.uint32(2**bits - 1))
        keys >>= np.uint64(bits)
        # tied[i] says that row i has the key of row i - 1.
        tied = np.zeros(len(rows) + 1, bool)
        np.equal(keys[1:], keys[:-1], out=tied[1:-1])
        del keys
        edges = np.flatnonzero(tied[1:] != tied[:-1]).reshape(-1, 2)
        for first, last in edges[edges[:, 1] - edges[:, 0] >= _LARGE_TIE].tolist():
            rows[first : last + 1] = self.order(rows[first : last + 1], depth, levels - 1)
            tied[first : last + 1] = False
        del edges
        self._settle(rows, tied)
        return rows

    def _keys(self, rows: Rows, depth: int) -> tuple[NDArray[np.uint64] | None, int]:
        """The bytes after the rows' common prefix, and a depth to which they all agree."""
        starts, lengths = self.starts.take(rows).astype(np.intp), self.lengths.take(rows)
        shortest = int(lengths.min())
        while True:
            keys = self.words[depth:][starts]
            keys.byteswap(inplace=True)
            if shortest < depth + 8:
                keys &= _FIRST_BYTES.take(np.minimum(lengths - depth, 8))
            equal_bits = 64 - (int(keys.min()) ^ int(keys.max())).bit_length()
            skip = min(equal_bits // 8, shortest - depth)
            if skip < 3:
                if equal_bits == 64:
                    return None, depth
                keys <<= np.uint64(equal_bits)
                return keys, depth
            depth += skip

    def _settle(self, rows: Rows, tied: NDArray[np.bool_]) -> None:
        """Order the small ties in place, some thousand rows at a time."""
        places = np.flatnonzero(tied[:-1] | tied[1:])
        follows = tied.take(places)
        firsts = np.flatnonzero(~follows)
        wanted = np.arange(0, len(places), min(self.rows_per_step(), 16384))
        cuts = (
            firsts.take(np.searchsorted(firsts, wanted), mode="clip").tolist()
            if len(firsts)
            else []
        )
        for start, end in pairwise([*dict.fromkeys(cuts), len(places)]):
            where, same_key = places[start:end], follows[start:end]
            # Most ties are plain repeats, which need no sorting.
            taken = self._take(rows.take(where))
            repeat = np.append(False, _to_mask(pc.equal(taken[1:], taken[:-1], memory_pool=_POOL)))
            rows[where[repeat]] = _REPEAT
            where, same_key = where[~repeat], same_key[~repeat]
            where = where[same_key | np.append(same_key[1:], False)]
            rows[where] = self._compare(rows.take(where))

    def _compare(self, rows: Rows) -> Rows:
        if len(rows) < 2:
            return rows
        lines = self.without_newlines(rows)
        order = pc.array_sort_indices(lines, memory_pool=_POOL)
        lines = pc.take(lines, order, boundscheck=False, memory_pool=_POOL)
        rows = rows.take(np.frombuffer(order.buffers()[1], np.int64, len(rows)))
        rows[1:][_to_mask(pc.equal(lines[1:], lines[:-1], memory_pool=_POOL))] = _REPEAT
        return rows
