from collections.abc import Iterable
from typing import NamedTuple

from axdup.catalogue.video_store import VideoStore
from axdup.engine import handover, inventories
from axdup.engine.exax import Injected, Job
from axdup.engine.sources import sources
from axdup.fs import progress
from axdup.model.keeper import Chooser
from axdup.model.report import Group
from axdup.model.results import Matched, VideoSets
from axdup.model.videos import Video

description = """
Choose the keeper in each set of videos, in parallel, and say how the others relate to it.
"""

depend_extra = sources("match", "catalogue", "media", "engine")

options: Injected
options = dict(
    keep=[str],  # rules for the keeper, in order: oldest, newest, shortest, or a path glob
    damage="",  # stands for the videos that were found damaged by playing them
)

jobs: Injected = ("outline", "sets", "inventory")


class Prepared(NamedTuple):
    sets: list[list[Video]]
    chooser: Chooser


def prepare() -> Prepared:
    videos, found = jobs.outline.load("videos.pickle"), jobs.sets.load()
    sets = [[videos[number] for number in numbers] for numbers in found.sets if len(numbers) > 1]
    inventory = inventories.load(jobs.inventory.path)
    progress.stage("Choosing", len(sets), " keepers")
    return Prepared(sets, Chooser(inventory.places(), options.keep))


def analysis(sliceno: int, slices: int, job: Job, prepare_res: Prepared) -> Matched:
    # Not at the top, where every scan would pay for them.
    from axdup.match.videos.keepers import VideoKeepers
    from axdup.match.videos.matching import VideoVerifier

    groups: list[Group] = []
    with VideoStore(handover.workdir(job)) as store:
        verifier = VideoVerifier(store)
        keepers = VideoKeepers(store, prepare_res.chooser, verifier.verify)
        for videos in prepare_res.sets[sliceno::slices]:
            groups += keepers.groups(videos)
            progress.advance(1)
    skipped = tuple(verifier.skipped | keepers.skipped)
    return Matched(tuple(groups), skipped, verifier.reusable and keepers.reusable)


def synthesis(analysis_res: Iterable[Matched]) -> Matched:
    parts = list(analysis_res)
    found: VideoSets = jobs.sets.load()
    return Matched(
        groups=tuple(group for part in parts for group in part.groups),
        skipped=tuple(sorted(found.skipped.union(*(part.skipped for part in parts)))),
        reusable=found.reusable and all(part.reusable for part in parts),
    )
