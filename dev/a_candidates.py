from typing import Any

from axdup.catalogue.pictures import PictureStore
from axdup.engine import handover
from axdup.engine.sources import sources
from axdup.fs import progress

description = """
Look each picture up in an index of all, in parallel, for the few that it may be a version of.
"""

depend_extra = sources("match", "catalogue", "media", "engine/exax.py", "engine/handover.py")

jobs: Any = ("fingerprint",)

_BATCH = 100

# faiss and OpenCV are optional and slow to load, so the functions import what needs them.


def prepare(job: Any) -> Any:
    from axdup.match.pictures.candidates import build_index

    digests = [picture.content.digest for picture in jobs.fingerprint.load("pictures.pickle")]
    progress.stage("Searching", len(digests), " pictures")
    with PictureStore(handover.workdir(job)) as store:
        return digests, build_index(map(store.fingerprint, digests))


def analysis(sliceno: int, slices: int, job: Any, prepare_res: Any) -> list[Any]:
    from axdup.match.pictures.candidates import search

    digests, index = prepare_res
    found = []
    with PictureStore(handover.workdir(job)) as store:
        for start in range(sliceno * _BATCH, len(digests), slices * _BATCH):
            numbers = range(start, min(start + _BATCH, len(digests)))
            found.append(search(index, [(n, store.fingerprint(digests[n])) for n in numbers]))
            progress.advance(len(numbers))
    return found


def synthesis(analysis_res: Any) -> dict[int, list[int]]:
    from axdup.match.pictures.candidates import leads_of

    leads = leads_of(pair for part in analysis_res for batch in part for pair in batch.tolist())
    print(f"{sum(map(len, leads.values())):,} pairs.")
    return leads
