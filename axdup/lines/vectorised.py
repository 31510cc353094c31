"""Match patterns with Arrow, which takes many lines at once and leaves the GIL to other threads."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_POOL = pa.system_memory_pool()  # Arrow's own pool holds on to what is freed


def without_matches(
    lines: bytes, text: bytes, end: bytes, patterns: Sequence[str]
) -> tuple[bytes, int]:
    """`text` is the lines as valid UTF-8. Also returns how many matched."""
    array = _as_array(text, end)
    # On a string array, `.` and `(?i)` work on characters; on a binary one, on bytes.
    strings = pc.binary_slice(array, 0, -1, memory_pool=_POOL).view(pa.string())
    first, *others = (pc.match_substring_regex(strings, p, memory_pool=_POOL) for p in patterns)
    for other in others:
        first = pc.or_(first, other, memory_pool=_POOL)
    original = array if text == lines else _as_array(lines, end)
    kept = pc.filter(original, pc.invert(first, memory_pool=_POOL), memory_pool=_POOL)
    _, offsets, data = kept.buffers()
    size = np.frombuffer(offsets, np.int32)[len(kept)] if len(kept) else 0
    return bytes(memoryview(data or b"")[:size]), len(array) - len(kept)


def _as_array(lines: bytes, end: bytes) -> pa.Array:
    """Over the same memory, line ends included. `pa.array` would import pandas, if installed."""
    stops = np.flatnonzero(np.frombuffer(lines, np.uint8) == ord(end)) + 1
    offsets = pa.py_buffer(np.append(0, stops).astype(np.int32))
    return pa.Array.from_buffers(pa.binary(), len(stops), [None, offsets, pa.py_buffer(lines)])
