from collections.abc import Iterable
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from axdup.catalogue.picture_store import PictureStore
from axdup.engine import handover
from axdup.engine.exax import Injected, Job
from axdup.engine.sources import sources
from axdup.fs import progress
from axdup.match.versions import Leads
from axdup.model.pictures import Fingerprint

# numpy is slow to load, and threadpoolctl is optional, so the functions import what needs them.
if TYPE_CHECKING:
    from axdup.match.pictures.candidates import Index, Pairs

description = """
Look each picture up in an index of all, in parallel, for the few that it may be a version of.
"""

depend_extra = sources("match", "catalogue", "media", "engine/exax.py", "engine/handover.py")

jobs: Injected = ("fingerprint",)

_BATCH = 250  # pictures; enough that many windows go to each cluster


class Look(NamedTuple):
    """A picture with transparent parts has two: on white and on black."""

    number: int  # of the picture
    digest: str
    on_black: bool

    def fingerprint(self, store: PictureStore) -> Fingerprint:
        found = store.fingerprint(self.digest)
        return found.on_black if self.on_black and found.on_black else found


class Prepared(NamedTuple):
    looks: list[Look]
    search_index: "Index"


def prepare(job: Job) -> Prepared:
    from threadpoolctl import threadpool_limits

    from axdup.match.pictures.candidates import Index

    threadpool_limits(1)  # the slices are the parallelism, and they inherit this
    digests = [picture.content.digest for picture in jobs.fingerprint.load("pictures.pickle")]
    with PictureStore(handover.workdir(job)) as store:
        see_through = store.see_through()
        looks = [Look(number, digest, on_black=False) for number, digest in enumerate(digests)]
        looks += [look._replace(on_black=True) for look in looks if look.digest in see_through]
        progress.stage("Searching", len(looks), " pictures")
        return Prepared(looks, Index(look.fingerprint(store) for look in looks))


def analysis(sliceno: int, slices: int, job: Job, prepare_res: Prepared) -> list["Pairs"]:
    looks, index = prepare_res
    found = []
    with PictureStore(handover.workdir(job)) as store:
        for start in range(sliceno * _BATCH, len(looks), slices * _BATCH):
            batch = enumerate(looks[start : start + _BATCH], start)
            pictures = {number: look.fingerprint(store) for number, look in batch}
            found.append(index.search(pictures))
            progress.advance(len(pictures))
    return found


def synthesis(prepare_res: Prepared, analysis_res: Iterable[list["Pairs"]]) -> Leads:
    import numpy as np

    from axdup.match.pictures.candidates import leads_of, of_pictures

    numbers = np.array([look.number for look in prepare_res.looks], np.intp)
    leads = leads_of(of_pictures(pairs, numbers) for pairs in chain.from_iterable(analysis_res))
    print(f"{sum(map(len, leads.values())):,} pairs.")
    return leads
