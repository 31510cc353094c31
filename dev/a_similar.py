from typing import Any

from axdup.display import counted
from axdup.engine.exax import Injected
from axdup.engine.matcher_jobs import matching
from axdup.match import steps

description = """
Verify the candidates in parallel, and put each in a set with the best one that it matches.

A pair that any earlier scan verified is not verified again.
"""

depend_extra = ("axdup.b3",)

options: Injected
options = dict(
    bursts=False,  # first set apart the bursts, whose frames are no versions of each other
)

jobs: Injected = ("fingerprint", "sets", "candidates")


def synthesis(slices: int) -> steps.Sets[Any]:
    before = jobs.sets.load()
    with matching(jobs.fingerprint, slices) as (matcher, runner):
        found = steps.verify(matcher, before, jobs.candidates.load(), runner, bursts=options.bursts)
    print(f"Verified {counted(found.notes.verified - before.notes.verified, 'pair')}.")
    return found
