import importlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from axdup.catalogue.pictures import PictureStore
from axdup.engine import handover, inventories
from axdup.engine.exax import Injected, Job
from axdup.engine.sources import sources
from axdup.fs import progress
from axdup.match.versions import Grouper, Leads
from axdup.model.display import counted
from axdup.model.keeper import Content, Picture, Protection
from axdup.model.report import Skipped
from axdup.model.results import Fingerprinted, Matched

description = """
Verify the candidates in parallel, and group each picture with the best one that it matches.

A pair that any earlier scan verified is not verified again.
"""

depend_extra = sources("match", "catalogue", "media", "formats", "engine")

jobs: Injected = ("fingerprint", "candidates", "inventory")


class Prepared(NamedTuple):
    pictures: list[Picture]
    contents: list[Content]
    leads: Leads


@dataclass(frozen=True)  # ExAx would take a named tuple apart
class Part:
    first_matches: dict[int, int]
    verified: int
    skipped: set[Skipped]
    reusable: bool


def prepare() -> Prepared:
    # OpenCV is optional, and slow to load. Loaded here, it is shared by the slices.
    importlib.import_module("axdup.match.pictures.matching")
    pictures, leads = jobs.fingerprint.load("pictures.pickle"), jobs.candidates.load()
    progress.stage("Comparing", len(leads), " pictures")
    return Prepared(pictures, [picture.content for picture in pictures], leads)


def analysis(sliceno: int, slices: int, job: Job, prepare_res: Prepared) -> Part:
    from axdup.match.pictures.matching import Verifier

    first_matches = {}
    with PictureStore(handover.workdir(job)) as store:
        verifier = Verifier(store)
        grouper = Grouper(prepare_res.contents, prepare_res.leads, verifier.verify)
        for number in sorted(prepare_res.leads)[sliceno::slices]:
            if (lead := grouper.first_match(number)) is not None:
                first_matches[number] = lead
            progress.advance(1)
    return Part(first_matches, verifier.verified, verifier.skipped, verifier.reusable)


def synthesis(job: Job, prepare_res: Prepared, analysis_res: Iterable[Part]) -> Matched:
    from axdup.match.pictures.matching import Verifier, as_group

    parts = list(analysis_res)
    first_matches = {number: lead for part in parts for number, lead in part.first_matches.items()}
    with PictureStore(handover.workdir(job)) as store:
        verifier = Verifier(store)
        grouper = Grouper(prepare_res.contents, prepare_res.leads, verifier.verify)
        found = grouper.groups(first_matches)
    print(f"Verified {counted(verifier.verified + sum(part.verified for part in parts), 'pair')}.")

    inventory = inventories.load(jobs.inventory.path)
    protection = Protection(inventory.roots, inventory.references)
    groups = tuple(
        as_group(prepare_res.pictures, keeper, versions, protection)
        for keeper, versions in found.items()
    )
    fingerprinted: Fingerprinted = jobs.fingerprint.load()
    all_verified = verifier.reusable and all(part.reusable for part in parts)
    undecoded = verifier.skipped.union(*(part.skipped for part in parts))
    skipped = (*fingerprinted.skipped, *sorted(undecoded))
    return Matched(groups, skipped, reusable=fingerprinted.reusable and all_verified)
