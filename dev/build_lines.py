"""`ax run lines`: the sorted, unique lines of the files in AXDUP_INPUT."""

import os
import time

from axdup.engine.environment import build_script, build_whole, check_flags, paths_in
from axdup.engine.exax import Job, Urd
from axdup.engine.results import SortedLines
from axdup.fs.opened import is_settled
from axdup.lines.budget import DEFAULT_MEMORY
from axdup.lines.inputs import expand, total_size
from axdup.model.arguments import parse_size
from axdup.model.errors import AxdupError

description = "Sort lines and drop repeats. Flag: raw."


@build_script
def main(urd: Urd, job: Job) -> int:
    check_flags(urd, {"raw"})
    inputs = expand(paths_in("AXDUP_INPUT") or [os.path.join(urd.info.input_directory, "*.txt")])
    if total_size(inputs) is None:
        raise AxdupError("A job cannot read a pipe. Use `axdup lines` for that.")
    options = dict(
        inputs=inputs,
        stamps=[stamp(path) for path in inputs],
        raw="raw" in urd.flags,
        memory=parse_size(os.environ.get("AXDUP_MEMORY") or str(DEFAULT_MEMORY)),
    )
    lines = build_whole(urd, "lines", options)
    result: SortedLines = lines.load()
    if result.failed:
        raise AxdupError(result.summary)
    lines.link_result("lines.txt")
    print(result.summary, "See results/lines.txt.")
    return 0


def stamp(path: str) -> str:
    status, now = os.stat(path), time.time_ns()
    unsettled = "" if is_settled(status.st_ctime_ns, now) else f" unsettled at {now}"
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}{unsettled}"
