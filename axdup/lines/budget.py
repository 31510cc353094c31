"""How a memory budget is divided."""

from dataclasses import dataclass

DEFAULT_MEMORY = 250_000_000

_LIBRARIES = 105_000_000  # the interpreter with numpy and Arrow loaded
_INTERPRETER = 30_000_000
_PER_THREAD = 55_000_000
_WORTH_IMPORTING = 2_000_000  # smaller inputs are done before numpy and Arrow have loaded


@dataclass(frozen=True)
class Budget:
    vectorised: bool
    threads: int
    block: int  # bytes read at a time, once runs go to disk
    block_lines: int  # the most lines that are sorted at once
    range: int  # bytes merged at a time
    held: int  # bytes of runs that may stay in memory
    smallest_read: int  # from a run; bounds how many are merged at once

    @classmethod
    def of(cls, memory: int, cores: int, input_size: int | None) -> "Budget":
        small = input_size is not None and input_size < _WORTH_IMPORTING
        if memory >= _LIBRARIES + _PER_THREAD and not small:
            working = memory - _LIBRARIES
            return cls.dividing(working, min(cores, working // _PER_THREAD), vectorised=True)
        return cls.dividing(max(memory - _INTERPRETER, min(memory, 16_000_000)), 1, False)

    @classmethod
    def dividing(cls, working: int, threads: int, vectorised: bool) -> "Budget":
        working = max(working, 64)
        # Sorting takes about 60 bytes for each line, besides the block.
        block = min(working // 2 // (threads + 1), 2**28)
        lines = min(working // threads // 195, 2**21)
        # A run has no repeats, so a range cannot be filled with lines of a byte or two.
        merged = min(lines * 11, 2**23) + 16
        return cls(
            vectorised, threads, block, lines + 4, merged, working // 4, min(8192, merged // 3)
        )
