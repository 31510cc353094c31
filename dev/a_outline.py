from collections.abc import Iterable
from typing import NamedTuple

from axdup.catalogue.video_store import VideoStore
from axdup.display import counted
from axdup.engine import handover, inventories
from axdup.engine.exax import Injected, Job
from axdup.engine.sources import sources
from axdup.fs import progress
from axdup.match.contents import COLUMNS, contents_of
from axdup.model.filetypes import is_video
from axdup.model.keeper import Chooser, Content
from axdup.model.pictures import Failure
from axdup.model.report import Skipped
from axdup.model.results import Fingerprinted
from axdup.model.videos import Video

description = """
Read the packets and key frames of each distinct video that has no outline yet, in parallel,
and store one.

videos.pickle lists the videos that can be matched, the longest first.
"""

depend_extra = sources("match", "catalogue", "media", "engine")

options: Injected
options = dict(
    keep=[str],  # rules for which of several exact copies stands for a video
)

datasets: Injected = ("source",)
jobs: Injected = ("inventory",)


class Prepared(NamedTuple):
    contents: list[Content]
    to_outline: list[Content]


def prepare(job: Job) -> Prepared:
    inventory = inventories.load(jobs.inventory.path)
    chooser = Chooser(inventory.places(), options.keep)
    rows = datasets.source.iterate(None, COLUMNS)
    contents = list(contents_of(rows, inventory, chooser, is_video))
    with VideoStore(handover.workdir(job)) as store:
        untried = store.untried([content.digest for content in contents])
    to_outline = [content for content in contents if content.digest in untried]
    # Largest first and dealt in turn, so that the slices finish together.
    to_outline.sort(key=lambda content: -content.size)
    progress.stage("Outlining", len(to_outline), " videos")
    return Prepared(contents, to_outline)


def analysis(sliceno: int, slices: int, job: Job, prepare_res: Prepared) -> dict[str, str]:
    """Returns the failures that may pass, by digest. The store has the others."""
    from axdup.media.videos import worker  # not at the top, where every scan would pay for it

    passing = {}
    with VideoStore(handover.workdir(job)) as store:
        for content in prepare_res.to_outline[sliceno::slices]:
            result = worker.outline(content.copy.path, content.digest)
            store.add_outline(content.digest, result)
            if isinstance(result, Failure) and not result.lasting:
                passing[content.digest] = result.reason
            progress.advance(1)
    return passing


def synthesis(
    job: Job, prepare_res: Prepared, analysis_res: Iterable[dict[str, str]]
) -> Fingerprinted:
    from axdup.model.best_video import longest_first

    passing = {digest: why for part in analysis_res for digest, why in part.items()}
    videos, skipped = [], []
    with VideoStore(handover.workdir(job)) as store:
        failures = store.failures() | passing
        for content in prepare_res.contents:
            if traits := store.traits(content.digest):
                videos.append(Video(content, traits))
            else:
                skipped.append(Skipped(content.copy.path, failures[content.digest]))
    job.save(longest_first(videos), "videos.pickle", temp=False)
    print(f"Outlined {counted(len(prepare_res.to_outline), 'video')}.")
    return Fingerprinted(tuple(skipped), reusable=not passing)
