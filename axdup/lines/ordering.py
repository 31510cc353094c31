"""Sort a block's lines by integer keys, and compare the lines themselves only where keys tie."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Rows: TypeAlias = NDArray[np.int32]
Keys: TypeAlias = NDArray[np.uint64]
Mask: TypeAlias = NDArray[np.bool_]

POOL = pa.system_memory_pool()  # Arrow's own pool holds on to what is freed
_STEP = 2**20  # bytes that a temporary copy may take
_LARGE_TIE = 2048  # rows; such a tie is sorted by a key of its own
_SMALL_TIE = 16  # rows; smaller ones are cheaper to compare than to refine
_LEVELS = 12
_LONG_PREFIX = 4096  # bytes; lines that share more are cheaper to compare than to key
_REPEAT = -1  # takes the place of a row that equals an earlier one
_FIRST_BYTES = np.array([2**64 - 2 ** (64 - 8 * n) for n in range(9)], np.uint64)


def _to_arrow(rows: Rows) -> pa.Array:
    # Not `pa.array`, which imports pandas if it is installed.
    return pa.Array.from_buffers(pa.int32(), len(rows), [None, pa.py_buffer(rows)])


def to_mask(array: pa.Array) -> Mask:
    bits = np.frombuffer(array.buffers()[1], np.uint8)
    return np.unpackbits(bits, count=len(array), bitorder="little").view(bool)


def _ties(tied: Mask) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Where each run of rows with one key begins, and its size."""
    edges = np.flatnonzero(tied[1:] != tied[:-1])
    return edges[::2], edges[1::2] - edges[::2] + 1


def _parts(rows: Rows, tied: Mask, size: int) -> Iterator[tuple[Rows, Mask]]:
    """Views of about `size` rows that cut no tie, which bounds what is copied at once."""
    start = 0
    while start < len(rows):
        end = min(start + size, len(rows))
        end += int(tied[end : end + _LARGE_TIE + 1].argmin())
        if tied[start:end].any():
            yield rows[start:end], tied[start : end + 1]
        start = end


class Lines:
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
        self.words = np.frombuffer(padded, np.uint64, len(padded) // 8)

    def rows_per_step(self) -> int:
        return max(1, _STEP * len(self.lengths) // int(self.starts[-1]))

    def _take(self, rows: Rows) -> pa.Array:
        return pc.take(self.array, _to_arrow(rows), boundscheck=False, memory_pool=POOL)

    def joined(self, rows: Rows) -> memoryview:
        taken = self._take(rows)
        _, offsets, data = taken.buffers()
        return memoryview(data)[: np.frombuffer(offsets, np.int32)[len(rows)]]

    def without_newlines(self, rows: Rows) -> pa.Array:
        """For comparing: with its newline, `a` would sort after `a<tab>b`."""
        return pc.binary_slice(self._take(rows), 0, -1, memory_pool=POOL)

    def unique_in_order(self) -> Rows:
        rows = self._order(np.arange(len(self.lengths), dtype=np.int32), 0, _LEVELS)
        return rows.compress(rows != _REPEAT)

    def _order(self, rows: Rows, depth: int, levels: int) -> Rows:
        """Sort rows that agree in their first `depth` bytes, and mark the repeats."""
        if len(rows) < 2 or not levels:
            return self._compare(rows)
        keys, depth, equal_bits = self._keys(rows, depth)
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
        firsts, sizes = _ties(tied)
        large = sizes > _LARGE_TIE
        for first, size in zip(firsts[large].tolist(), sizes[large].tolist(), strict=True):
            rows[first : first + size] = self._order(rows[first : first + size], depth, levels - 1)
            tied[first : first + size] = False
        del firsts, sizes, large
        depth += min(64, equal_bits + 64 - bits) // 8
        for part, part_tied in _parts(rows, tied, 2**16):
            self._refine(part, part_tied, depth)
        for part, part_tied in _parts(rows, tied, min(2**15, 2 * self.rows_per_step())):
            self._settle(part, part_tied)
        return rows

    def _keys(self, rows: Rows, depth: int) -> tuple[Keys | None, int, int]:
        """What follows the rows' common prefix, and that prefix's length in bytes and bits."""
        starts, lengths = self.starts.take(rows), self.lengths.take(rows)
        shortest = int(lengths.min())
        while True:
            keys = self._words(starts, lengths, depth)
            equal_bits = 64 - (int(keys.min()) ^ int(keys.max())).bit_length()
            skip = min(equal_bits // 8, shortest - depth)
            if skip < 3:
                if equal_bits == 64:
                    return None, depth, 0
                keys <<= np.uint64(equal_bits)
                return keys, depth, equal_bits
            depth += skip
            if depth > _LONG_PREFIX and shortest > depth + 8:
                return None, depth, 0

    def _refine(self, rows: Rows, tied: Mask, depth: int) -> None:
        """Split all middle-sized ties at once, by keys of: the tie, more bytes, the place in it."""
        for _ in range(_LEVELS):
            firsts, sizes = _ties(tied)
            firsts, sizes = firsts[sizes >= _SMALL_TIE], sizes[sizes >= _SMALL_TIE]
            if not len(sizes):
                return
            ends = np.cumsum(sizes)
            tie = np.zeros(ends[-1], np.intp)  # built by hand, since `np.repeat` holds the GIL
            tie[ends[:-1]] = 1
            np.cumsum(tie, out=tie)
            within = np.arange(len(tie)) - (ends - sizes).take(tie)
            first_of = firsts.take(tie)
            places = first_of + within
            chosen = rows.take(places)
            starts, lengths = self.starts.take(chosen), self.lengths.take(chosen)
            follows = within[1:] > 0
            for _ in range(4 * _LEVELS):  # skip what no tie differs in
                keys = self._words(starts, lengths, depth)
                if ((keys[1:] != keys[:-1]) & follows).any():
                    break
                depth += 8
                if depth >= lengths.max():
                    return
            else:
                return
            tie_bits, place_bits = len(sizes).bit_length(), int(sizes.max()).bit_length()
            keys >>= np.uint64(tie_bits)
            keys &= np.uint64(2**64 - 2**place_bits)
            keys |= tie.view(np.uint64) << (64 - tie_bits)
            keys |= within.view(np.uint64)
            keys.sort()
            rows[places] = rows.take(first_of + (keys.view(np.int64) & (2**place_bits - 1)))
            keys >>= np.uint64(place_bits)
            tied[places[1:]] = keys[1:] == keys[:-1]
            depth += (64 - tie_bits - place_bits) // 8

    def _words(self, starts: Rows, lengths: Rows, depth: int) -> Keys:
        """Eight bytes of each line as a number, with zeros past the line's end."""
        whole = lengths.min() >= depth + 8
        at = np.add(starts, depth if whole else lengths.clip(0, depth), dtype=np.intp)
        # Two aligned words, shifted together: five times as fast as gathering one unaligned.
        shift = (at.astype(np.uint8) & 7) << 3
        at >>= 3
        words, upper = self.words.take(at), self.words[1:].take(at)
        del at
        words >>= shift
        upper <<= 64 - shift
        words |= upper
        words.byteswap(inplace=True)
        if not whole:
            words &= _FIRST_BYTES.take(lengths - depth, mode="clip")
        return words

    def _settle(self, rows: Rows, tied: Mask) -> None:
        """Order the remaining ties by comparing their lines."""
        places = np.flatnonzero(tied[:-1] | tied[1:])
        # Most ties are plain repeats, which need no sorting.
        taken = self._take(rows.take(places))
        repeat = np.append(False, to_mask(pc.equal(taken[1:], taken[:-1], memory_pool=POOL)))
        rows[places[repeat]] = _REPEAT
        places = places[~repeat]
        follows = tied.take(places)
        places = places[follows | np.append(follows[1:], False)]
        rows[places] = self._compare(rows.take(places))

    def _compare(self, rows: Rows) -> Rows:
        if len(rows) < 2:
            return rows
        lines = self.without_newlines(rows)
        order = pc.array_sort_indices(lines, memory_pool=POOL)
        lines = pc.take(lines, order, boundscheck=False, memory_pool=POOL)
        rows = rows.take(np.frombuffer(order.buffers()[1], np.int64, len(rows)))
        rows[1:][to_mask(pc.equal(lines[1:], lines[:-1], memory_pool=POOL))] = _REPEAT
        return rows
