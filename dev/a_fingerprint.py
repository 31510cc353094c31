from typing import Any

from axdup.engine import inventories
from axdup.engine.exax import Injected, Job
from axdup.engine.matcher_jobs import matching
from axdup.engine.sources import sources
from axdup.match import steps
from axdup.match.contents import COLUMNS

description = """
Decode each distinct picture or video that has no fingerprint yet, in parallel, and store one.

The result lists those that can be matched, the likeliest original first.
"""

depend_extra = sources("match", "catalogue", "media", "runners", "engine")

options: Injected
options = dict(
    matcher="pictures",  # or videos
    keep=[str],  # rules for the keeper, in order: oldest, newest, shortest, or a path glob
    decoders="",  # the installed extras
)

datasets: Injected = ("source",)
jobs: Injected = ("inventory",)


def synthesis(job: Job, slices: int) -> steps.Sets[Any]:
    rows = datasets.source.iterate(None, COLUMNS)
    with matching(job, slices) as (matcher, runner):
        found = steps.fingerprint(matcher, rows, inventories.load(jobs.inventory.path), runner)
    print(f"Decoded {found.notes.decoded:,} of the {options.matcher}.")
    return found
