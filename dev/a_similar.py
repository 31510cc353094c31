import importlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from axdup.catalogue.picture_store import PictureStore
from axdup.display import counted
from axdup.engine import handover, inventories
from axdup.engine.exax import Injected, Job
from axdup.engine.sources import sources
from axdup.fs import progress
from axdup.match.versions import Grouper, Leads, with_twins
from axdup.model.best_version import Picture
from axdup.model.keeper import Chooser, Content
from axdup.model.report import Group, Skipped
from axdup.model.results import Fingerprinted, Matched

description = """
Verify the candidates in parallel, and group each picture with the best one that it matches.
Then choose each group's keeper, by what its members hold and by their finest detail.

A pair that any earlier scan verified is not verified again.
"""

depend_extra = sources("match", "catalogue", "media", "engine")

options: Injected
options = dict(
    keep=[str],  # rules for the keeper, in order: oldest, newest, shortest, or a path glob
)

jobs: Injected = ("fingerprint", "candidates", "inventory")


class Prepared(NamedTuple):
    pictures: list[Picture]
    contents: list[Content]
    leads: Leads
    chooser: Chooser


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
    leads = with_twins(leads, map(shape_of, pictures))
    inventory = inventories.load(jobs.inventory.path)
    chooser = Chooser(inventory.places(), options.keep)
    progress.stage("Comparing", len(leads), " pictures")
    return Prepared(pictures, [picture.content for picture in pictures], leads, chooser)


def shape_of(picture: Picture) -> tuple[int, int, int] | None:
    """Damage can change a JPEG's looks too much for the index, but seldom changes its length."""
    traits = picture.traits
    return (picture.content.size, traits.width, traits.height) if traits.format == "JPEG" else None


def analysis(sliceno: int, slices: int, job: Job, prepare_res: Prepared) -> Part:
    from axdup.match.pictures.keepers import Keepers
    from axdup.match.pictures.matching import Verifier

    pictures, contents, leads, chooser = prepare_res
    first_matches = {}
    with PictureStore(handover.workdir(job)) as store:
        verifier = Verifier(store)
        grouper = Grouper(contents, leads, verifier.verify)
        keepers = Keepers(store, chooser, verifier.verify)
        for number in sorted(leads)[sliceno::slices]:
            if (lead := grouper.first_match(number)) is not None:
                first_matches[number] = lead
                keepers.study(pictures[lead], pictures[number])
            progress.advance(1)
    return Part(first_matches, verifier.verified, verifier.skipped, verifier.reusable)


def synthesis(job: Job, prepare_res: Prepared, analysis_res: Iterable[Part]) -> Matched:
    from axdup.match.pictures.keepers import Keepers
    from axdup.match.pictures.matching import Verifier

    pictures, contents, leads, chooser = prepare_res
    parts = list(analysis_res)
    first_matches = {number: lead for part in parts for number, lead in part.first_matches.items()}
    groups: list[Group] = []
    with PictureStore(handover.workdir(job)) as store:
        verifier = Verifier(store)
        keepers = Keepers(store, chooser, verifier.verify)
        found = Grouper(contents, leads, verifier.verify).groups(first_matches)
        for first, versions in found.items():
            others = (pictures[version.number] for version in versions)
            groups += keepers.groups([pictures[first], *others])
    print(f"Verified {counted(verifier.verified + sum(part.verified for part in parts), 'pair')}.")

    fingerprinted: Fingerprinted = jobs.fingerprint.load()
    reusable = fingerprinted.reusable and verifier.reusable and keepers.reusable
    reusable &= all(part.reusable for part in parts)
    undecoded = verifier.skipped.union(keepers.skipped, *(part.skipped for part in parts))
    return Matched(tuple(groups), (*fingerprinted.skipped, *sorted(undecoded)), reusable)
