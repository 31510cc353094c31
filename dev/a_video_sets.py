from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from axdup.catalogue.video_store import VideoStore
from axdup.display import counted
from axdup.engine import handover
from axdup.engine.exax import Injected, Job
from axdup.engine.sources import sources
from axdup.fs import progress
from axdup.model.report import Skipped
from axdup.model.results import VideoSets

# The matching loads numpy, which is slow, so the functions import it.
if TYPE_CHECKING:
    from axdup.match.videos.sets import Round

description = """
Propose pairs of videos from their outlines, verify them in parallel, and gather those that match.

Without `previous`, it looks for videos of equal length. With it, it looks for parts, and takes
only the first video of each of that job's sets. No pair is ever verified twice.
"""

depend_extra = sources("match", "catalogue", "media", "engine/exax.py", "engine/handover.py")

jobs: Injected = ("outline", "previous")


@dataclass(frozen=True)  # ExAx would take a named tuple apart
class Part:
    first_matches: dict[int, int]
    verified: int
    skipped: set[Skipped]
    reusable: bool


def prepare(job: Job) -> "Round":
    from axdup.match.videos.candidates import leads_of_equal_length, leads_of_parts
    from axdup.match.videos.sets import Round

    videos = jobs.outline.load("videos.pickle")
    if jobs.previous:
        sets, find_leads = jobs.previous.load().sets, leads_of_parts
    else:
        sets, find_leads = [[number] for number in range(len(videos))], leads_of_equal_length
    progress.stage("Searching", unit="")
    with VideoStore(handover.workdir(job)) as store:
        leads = find_leads(store.outlines(videos[first].content.digest for first, *_ in sets))
    progress.stage("Comparing", len(leads), " videos")
    return Round(videos, sets, leads)


def analysis(sliceno: int, slices: int, job: Job, prepare_res: "Round") -> Part:
    from axdup.match.videos.matching import VideoVerifier

    first_matches = {}
    with VideoStore(handover.workdir(job)) as store:
        verifier = VideoVerifier(store)
        grouper = prepare_res.grouper(verifier.verify)
        for number in sorted(prepare_res.leads)[sliceno::slices]:
            if (lead := grouper.first_match(number)) is not None:
                first_matches[number] = lead
            progress.advance(1)
    return Part(first_matches, verifier.verified, verifier.skipped, verifier.reusable)


def synthesis(job: Job, prepare_res: "Round", analysis_res: Iterable[Part]) -> VideoSets:
    from axdup.match.videos.matching import VideoVerifier

    parts = list(analysis_res)
    first_matches = {number: lead for part in parts for number, lead in part.first_matches.items()}
    with VideoStore(handover.workdir(job)) as store:
        verifier = VideoVerifier(store)
        sets = prepare_res.merged(prepare_res.grouper(verifier.verify), first_matches)
    print(f"Verified {counted(verifier.verified + sum(part.verified for part in parts), 'pair')}.")

    before = (jobs.previous or jobs.outline).load()
    skipped = frozenset(verifier.skipped).union(before.skipped, *(part.skipped for part in parts))
    reusable = before.reusable and verifier.reusable and all(part.reusable for part in parts)
    return VideoSets(sets, skipped, reusable)
