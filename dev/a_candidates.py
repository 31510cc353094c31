from axdup.engine.exax import Injected
from axdup.engine.matcher_jobs import matching
from axdup.match import steps
from axdup.match.versions import Leads

description = """
Look each picture or video up in an index of all, for the few that it may be a version of.
"""

depend_extra = ("axdup.b3",)

options: Injected
options = dict(
    turn=0,  # videos have two rounds: for those of equal length, and then for parts
)

jobs: Injected = ("fingerprint", "sets")


def synthesis(slices: int) -> Leads:
    with matching(jobs.fingerprint, slices) as (matcher, runner):
        leads = steps.propose(matcher, jobs.sets.load(), options.turn, runner)
    print(f"{sum(map(len, leads.values())):,} pairs.")
    return leads
