"""How a memory budget is divided."""

from dataclasses import dataclass, replace

DEFAULT_MEMORY = 250_000_000
BYTES_TO_SORT = 32  # for each line, besides the line itself

_INTERPRETER = 40_000_000  # with a decompressor
_ARROW = 80_000_000  # with numpy
_PER_THREAD = 40_000_000
_LEAST = 12_000_000
_BYTES_IN_PYTHON = 400  # for each line
_RANGES_BEING_READ = 6  # besides one for each thread
_WORTH_CUTTING = 2**15  # bytes from a run
_WORTH_IMPORTING = 2_000_000  # smaller inputs are done before Arrow has loaded


@dataclass(frozen=True)
class Budget:
    compiled: bool
    threads: int
    block: int  # bytes read at a time, once runs go to disk
    block_lines: int  # the most lines that are sorted at once
    range: int  # bytes merged at a time, however short the lines are
    widest_range: int
    held: int  # bytes of runs that may stay in memory
    smallest_read: int  # from a run; bounds how many are merged at once
    seen: int  # bytes for the table of lines that were seen, while the blocks leave room for it

    @classmethod
    def of(cls, memory: int, cores: int, *, compiled: bool, arrow: bool) -> "Budget":
        working = max(memory - _INTERPRETER - (_ARROW if arrow else 0), min(memory, _LEAST))
        threads = max(1, min(cores, working // _PER_THREAD)) if compiled else 1
        return cls.dividing(working, threads, compiled)

    @classmethod
    def dividing(cls, working: int, threads: int, compiled: bool) -> "Budget":
        working = max(working, 64)
        per_line = BYTES_TO_SORT if compiled else _BYTES_IN_PYTHON
        lines = min(working // 4 // threads // per_line, 2**21)
        block = min(working // 2 // (threads + 1), 2**28 if compiled else 16 + 64 * lines)
        # A run has no repeats, so a range cannot be filled with lines of a byte or two.
        merged = min(lines * (4 if compiled else 11), 2**22) + 16
        return cls(
            compiled=compiled,
            threads=threads,
            block=block,
            block_lines=lines + 4,
            range=merged,
            widest_range=min(working // 3 // (threads + _RANGES_BEING_READ), 2**24),
            held=working // 5,
            smallest_read=min(8192, merged // 3),
            seen=min(working * 7 // 10, 2**30) + 128,
        )

    def beside_seen(self) -> "Budget":
        """What is left for the blocks, while there is a table of lines that were seen."""
        return replace(self, block=self.block // 4, block_lines=self.block_lines // 4)

    def range_for(self, runs: int, shortest_line: int) -> int:
        """Each range is cut from every run, so many runs call for wide ones, if their lines fit."""
        wanted = min(runs * _WORTH_CUTTING, self.block_lines * shortest_line, self.widest_range)
        return max(self.range, wanted)


def affords_arrow(memory: int, input_size: int | None) -> bool:
    """It matches patterns several times as fast, but is large and slow to load."""
    is_small = input_size is not None and input_size < _WORTH_IMPORTING
    return memory >= _INTERPRETER + _ARROW + _PER_THREAD and not is_small
