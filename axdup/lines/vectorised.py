"""The work on one block of lines, with numpy and Arrow, which leave the GIL to other threads."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from axdup.lines.kernel import Kernel, Write, Written
from axdup.lines.ordering import POOL, Lines, to_mask
from axdup.lines.patterns import as_characters


class VectorisedKernel(Kernel):
    def count(self, lines: memoryview) -> int:
        return int(np.count_nonzero(np.frombuffer(lines, np.uint8) == 10))

    def drop_matches(self, lines: bytes) -> bytes:
        text = as_characters(lines)
        parsed = Lines(memoryview(text), len(text))
        # On a string array, `.` and `(?i)` work on characters; on a binary one, on bytes.
        rows = np.arange(len(parsed.lengths), dtype=np.int32)
        strings = parsed.without_newlines(rows).view(pa.string())
        keep = np.ones(len(rows), bool)
        for pattern in self.patterns:
            keep &= ~to_mask(pc.match_substring_regex(strings, pattern, memory_pool=POOL))
        original = parsed if text == lines else Lines(memoryview(lines), len(lines))
        return bytes(original.joined(rows[keep]))

    def sort(self, padded: memoryview, size: int, write: Write) -> Written:
        if not size:
            return Written(0, 0)
        lines = Lines(padded, size)
        rows = lines.unique_in_order()
        step = lines.rows_per_step()
        for start in range(0, len(rows), step):
            write(lines.joined(rows[start : start + step]))
        return Written(len(rows), int(lines.lengths.max()))
