from collections.abc import Iterable
from typing import NamedTuple

from axdup.catalogue.picture_store import PictureStore
from axdup.display import counted
from axdup.engine import handover, inventories
from axdup.engine.exax import Injected, Job
from axdup.engine.sources import sources
from axdup.fs import progress
from axdup.match.contents import COLUMNS, contents_of
from axdup.match.pictures.revisit import revisit
from axdup.media import worker
from axdup.model.best_version import best_first
from axdup.model.filetypes import is_picture
from axdup.model.keeper import Chooser, Content
from axdup.model.pictures import Failure
from axdup.model.report import Skipped
from axdup.model.results import Fingerprinted

description = """
Decode each distinct picture that has no fingerprint yet, in parallel, and store one. A thumbnail
that the camera embedded will do. The axdup command has done this already, while it hashed.

pictures.pickle lists the pictures that can be matched, the likeliest original first.
"""

depend_extra = sources("match", "catalogue", "media", "engine")

options: Injected
options = dict(
    keep=[str],  # rules for which of several exact copies stands for a picture
    decoders="",  # the installed extras
)

datasets: Injected = ("source",)
jobs: Injected = ("inventory",)


class Prepared(NamedTuple):
    contents: list[Content]
    to_decode: list[Content]
    to_revisit: list[Content]  # fingerprinted by the first release


def prepare(job: Job) -> Prepared:
    inventory = inventories.load(jobs.inventory.path)
    chooser = Chooser(inventory.places(), options.keep)
    rows = datasets.source.iterate(None, COLUMNS)
    contents = list(contents_of(rows, inventory, chooser, is_picture))
    with PictureStore(handover.workdir(job)) as store:
        untried = store.untried([content.digest for content in contents])
        without_assets = store.without_assets()
    to_decode = [content for content in contents if content.digest in untried]
    # Largest first and dealt in turn, so that the slices finish together.
    to_decode.sort(key=lambda content: -content.size)
    progress.stage("Decoding", len(to_decode), " pictures")
    to_revisit = [content for content in contents if content.digest in without_assets]
    return Prepared(contents, to_decode, to_revisit)


def analysis(sliceno: int, slices: int, job: Job, prepare_res: Prepared) -> dict[str, str]:
    """Returns the failures that may pass, by digest. The store has the others."""
    passing = {}
    with PictureStore(handover.workdir(job)) as store:
        for content in prepare_res.to_decode[sliceno::slices]:
            seen = worker.glance(content.copy.path, content.digest)
            store.add_all({content.digest: seen})
            if isinstance(seen.glance, Failure) and not seen.glance.lasting:
                passing[content.digest] = seen.glance.reason
            progress.advance(1)
        for content in prepare_res.to_revisit[sliceno::slices]:
            revisit(store, content.copy.path, content.digest)
    return passing


def synthesis(
    job: Job, prepare_res: Prepared, analysis_res: Iterable[dict[str, str]]
) -> Fingerprinted:
    passing = {digest: why for part in analysis_res for digest, why in part.items()}
    pictures, skipped = [], []
    with PictureStore(handover.workdir(job)) as store:
        failures = store.failures() | passing
        for content in prepare_res.contents:
            traits = store.traits(content.digest)
            if traits is None or content.digest in failures:
                skipped.append(Skipped(content.copy.path, failures[content.digest]))
            elif not traits.featureless:
                pictures.append((content, traits))
    job.save(best_first(pictures), "pictures.pickle", temp=False)
    print(f"Decoded {counted(len(prepare_res.to_decode), 'picture')}.")
    return Fingerprinted(tuple(skipped), reusable=not passing)
