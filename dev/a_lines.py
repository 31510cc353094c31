from typing import Any

from axdup.engine.sources import sources
from axdup.lines.dedup import dedup_lines
from axdup.model.errors import AxdupError

description = """
Write the sorted, unique lines of some files to lines.txt, within a memory budget.
"""

depend_extra = sources("lines")

options: Any
options = dict(
    inputs=[str],  # absolute paths
    stamps=[str],  # each input's inode, size and times, so that a change makes a new job
    raw=False,  # give CRLF and a byte order mark no meaning
    memory=250_000_000,  # bytes
)


def synthesis(job: Any) -> dict[str, Any]:
    try:
        counts = dedup_lines(options.inputs, "lines.txt", memory=options.memory, raw=options.raw)
    except AxdupError as error:  # as data, since the engine would print a traceback
        return {"error": str(error), "reusable": False}
    job.register_file("lines.txt")
    print(counts)
    return {"counts": str(counts), "reusable": True}
