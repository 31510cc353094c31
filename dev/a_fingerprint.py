from typing import Any

from axdup.engine import inventories, project_stores
from axdup.engine.exax import Injected, Job
from axdup.engine.matcher_jobs import matching
from axdup.match import steps
from axdup.match.contents import COLUMNS

description = """
Decode each distinct picture or video that has no fingerprint yet, in parallel, and store one.

The result lists those that can be matched, the likeliest original first.
"""

depend_extra = ("axdup.b3",)

options: Injected
options = dict(
    matcher="pictures",  # or videos
    keep=[str],  # rules for the keeper, in order: oldest, newest, shortest, or a path glob
    decoders="",  # the installed extras
    stores="",  # the folder in which fingerprints and verdicts are kept
)

datasets: Injected = ("source",)
jobs: Injected = ("inventory",)


def synthesis(job: Job, slices: int) -> steps.Sets[Any]:
    rows = datasets.source.iterate(None, COLUMNS)
    with matching(job, slices) as (matcher, runner):
        with matcher.store() as store:
            project_stores.take_derived(job, store, datasets.source.iterate(None, "digest"))
        found = steps.fingerprint(matcher, rows, inventories.load(jobs.inventory.path), runner)
    print(f"Decoded {found.notes.decoded:,} of the {options.matcher}.")
    return found
