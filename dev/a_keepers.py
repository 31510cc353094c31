from axdup.engine.exax import Injected
from axdup.engine.matcher_jobs import matching
from axdup.match import steps

description = """
Choose the keeper in each set of versions, in parallel, and say how the others relate to it.
"""

depend_extra = ("axdup.b3",)

options: Injected
options = dict(
    damage="",  # stands for the videos that were found damaged by playing them
)

jobs: Injected = ("fingerprint", "sets")


def synthesis(slices: int) -> steps.Matched:
    with matching(jobs.fingerprint, slices) as (matcher, runner):
        return steps.group(matcher, jobs.sets.load(), runner)
