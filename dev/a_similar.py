from typing import Any

from axdup.catalogue.pictures import PictureStore
from axdup.engine import handover, inventories
from axdup.engine.sources import sources
from axdup.fs import progress
from axdup.model.display import counted
from axdup.model.keeper import Protection

description = """
Verify the candidates in parallel, and group each picture with the best one that it matches.

A pair that any earlier scan verified is not verified again.
"""

depend_extra = sources("match", "catalogue", "media", "formats", "engine")

jobs: Any = ("fingerprint", "candidates", "inventory")


def prepare() -> Any:
    from axdup.match.pictures.matching import Matcher

    leads = jobs.candidates.load()
    progress.stage("Comparing", len(leads), " pictures")
    return Matcher, jobs.fingerprint.load("pictures.pickle"), leads


def analysis(sliceno: int, slices: int, job: Any, prepare_res: Any) -> Any:
    make_matcher, pictures, leads = prepare_res
    parents = {}
    with PictureStore(handover.workdir(job)) as store:
        matcher = make_matcher(pictures, store)
        for number in sorted(leads)[sliceno::slices]:
            if (parent := matcher.first_match(number, leads[number])) is not None:
                parents[number] = parent
            progress.advance(1)
    return parents, matcher.verified


def synthesis(job: Any, prepare_res: Any, analysis_res: Any) -> dict[str, Any]:
    make_matcher, pictures, leads = prepare_res
    parts = list(analysis_res)
    parents = {number: parent for found, _ in parts for number, parent in found.items()}
    inventory = inventories.load(jobs.inventory.path)
    protection = Protection(inventory.roots, inventory.references)
    with PictureStore(handover.workdir(job)) as store:
        matcher = make_matcher(pictures, store)
        job.save(list(matcher.groups(leads, parents, protection)), "groups.pickle", temp=False)
    verified = matcher.verified + sum(count for _, count in parts)
    print(f"Verified {counted(verified, 'pair')}.")
    skipped = jobs.fingerprint.load()["skipped"]
    return {"skipped": skipped, "verified": verified, "reusable": matcher.reusable}
