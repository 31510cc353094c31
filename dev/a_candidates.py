from collections.abc import Iterable
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from axdup.catalogue.pictures import PictureStore
from axdup.engine import handover
from axdup.engine.exax import Injected, Job
from axdup.engine.sources import sources
from axdup.fs import progress
from axdup.match.versions import Leads

# numpy is slow to load, and threadpoolctl is optional, so the functions import what needs them.
if TYPE_CHECKING:
    from axdup.match.pictures.candidates import Index, Pairs

description = """
Look each picture up in an index of all, in parallel, for the few that it may be a version of.
"""

depend_extra = sources("match", "catalogue", "media", "engine/exax.py", "engine/handover.py")

jobs: Injected = ("fingerprint",)

_BATCH = 250  # pictures; enough that many windows go to each cluster


class Prepared(NamedTuple):
    digests: list[str]
    search_index: "Index"


def prepare(job: Job) -> Prepared:
    from threadpoolctl import threadpool_limits

    from axdup.match.pictures.candidates import Index

    threadpool_limits(1)  # the slices are the parallelism, and they inherit this
    digests = [picture.content.digest for picture in jobs.fingerprint.load("pictures.pickle")]
    progress.stage("Searching", len(digests), " pictures")
    with PictureStore(handover.workdir(job)) as store:
        return Prepared(digests, Index(map(store.fingerprint, digests)))


def analysis(sliceno: int, slices: int, job: Job, prepare_res: Prepared) -> list["Pairs"]:
    digests, index = prepare_res
    found = []
    with PictureStore(handover.workdir(job)) as store:
        for start in range(sliceno * _BATCH, len(digests), slices * _BATCH):
            batch = enumerate(digests[start : start + _BATCH], start)
            pictures = {number: store.fingerprint(digest) for number, digest in batch}
            found.append(index.search(pictures))
            progress.advance(len(pictures))
    return found


def synthesis(analysis_res: Iterable[list["Pairs"]]) -> Leads:
    from axdup.match.pictures.candidates import leads_of

    leads = leads_of(chain.from_iterable(analysis_res))
    print(f"{sum(map(len, leads.values())):,} pairs.")
    return leads
