from axdup.engine.exax import Injected, Job
from axdup.engine.results import SortedLines
from axdup.lines.dedup import dedup_lines
from axdup.model.errors import AxdupError

description = """
Write the sorted, unique lines of some files to lines.txt, within a memory budget.
"""

depend_extra = ("axdup.b3",)

options: Injected
options = dict(
    inputs=[str],  # absolute paths
    stamps=[str],  # each input's inode, size and times, so that a change makes a new job
    raw=False,  # give CRLF and a byte order mark no meaning
    memory=250_000_000,  # bytes
)


def synthesis(job: Job) -> SortedLines:
    try:
        counts = dedup_lines(options.inputs, "lines.txt", memory=options.memory, raw=options.raw)
    except AxdupError as error:  # as data, since the engine would print a traceback
        return SortedLines(str(error), failed=True)
    job.register_file("lines.txt")
    print(counts)
    return SortedLines(str(counts), failed=False)
