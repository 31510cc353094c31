from typing import Any

from axdup.catalogue.pictures import PictureStore
from axdup.engine import handover, inventories
from axdup.engine.sources import sources
from axdup.fs import progress
from axdup.match.exact import COLUMNS
from axdup.match.pictures import library
from axdup.media import worker
from axdup.model.display import counted
from axdup.model.keeper import Chooser, Protection
from axdup.model.pictures import Failure

description = """
Decode each distinct picture that no earlier scan has, in parallel, and store its fingerprint.

pictures.pickle lists the pictures that can be matched, the likeliest original first.
"""

depend_extra = sources("match", "catalogue", "media", "formats", "engine")

options: Any
options = dict(
    keep=[str],  # rules for which of several exact copies stands for a picture
    decoders="",  # the installed extras
)

datasets: Any = ("source",)
jobs: Any = ("inventory",)


def prepare(job: Any) -> Any:
    inventory = inventories.load(jobs.inventory.path)
    chooser = Chooser(Protection(inventory.roots, inventory.references), options.keep)
    contents = library.contents_of(datasets.source.iterate(None, COLUMNS), inventory, chooser)
    with PictureStore(handover.workdir(job)) as store:
        failures = store.failures()
        new = [c for c in contents if c.digest not in failures and not store.traits(c.digest)]
    progress.stage("Decoding", len(new), " pictures")
    # Largest first and dealt in turn, so that the slices finish together.
    return contents, sorted(new, key=lambda content: -content.size)


def analysis(sliceno: int, slices: int, job: Any, prepare_res: Any) -> dict[str, str]:
    passing = {}
    with PictureStore(handover.workdir(job)) as store:
        for content in prepare_res[1][sliceno::slices]:
            result = worker.run("fingerprint", content.copy.path, content.digest)
            store.add(content.digest, result)
            if isinstance(result, Failure) and not result.lasting:
                passing[content.digest] = result.reason
            progress.advance(1)
    return passing


def synthesis(job: Any, prepare_res: Any, analysis_res: Any) -> dict[str, Any]:
    contents, new = prepare_res
    passing = {digest: why for part in analysis_res for digest, why in part.items()}
    pictures, skipped = [], []
    with PictureStore(handover.workdir(job)) as store:
        failures = store.failures() | passing
        for content in contents:
            if not (traits := store.traits(content.digest)):
                skipped.append((content.copy.path, failures[content.digest]))
            elif not traits.featureless:
                pictures.append((content, traits))
    job.save(library.best_first(pictures), "pictures.pickle", temp=False)
    print(f"Decoded {counted(len(new), 'picture')}.")
    return {"skipped": skipped, "decoded": len(new), "reusable": not passing}
