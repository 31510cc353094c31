"""The steps of `--thorough`: find features, propose pairs, compare them, and group."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from threadpoolctl import threadpool_limits

from axdup.catalogue.feature_store import FeatureStore, Pair
from axdup.catalogue.picture_store import PictureStore
from axdup.fs import progress
from axdup.match.contents import Row, contents_of
from axdup.match.inside.feature_index import SORTS, FeatureIndex
from axdup.match.inside.inside_groups import inside_groups
from axdup.match.inside.overlap import find_overlap
from axdup.match.steps import Matched, Runner, run_batches
from axdup.media.pictures import picture_calls
from axdup.media.worker import File
from axdup.model.assets import Assets
from axdup.model.filetypes import is_picture
from axdup.model.inventory import Inventory
from axdup.model.keeper import Chooser
from axdup.model.local_features import Overlap
from axdup.model.pictures import Failure, Picture
from axdup.model.report import PICTURE_KINDS, Skipped

_PICTURES_A_BATCH, _PAIRS_A_BATCH = 8, 64

_Work = TypeVar("_Work")
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Given:
    rows: Callable[[], Iterable[Row]]  # those with one digest are next to each other
    inventory: Inventory
    chooser: Chooser
    workdir: str
    runner: Runner
    pictures: Matched  # the versions and the bursts among them


def find_inside(given: Given) -> Matched:
    """What was found among the pictures, with the `inside` groups added."""
    pictures, earlier = _distinct_photos(given), given.pictures
    with FeatureStore(given.workdir) as store:
        untried = store.untried(pictures)
        files = [x.content.file for digest, x in pictures.items() if digest in untried]
        progress.stage("Finding features", len(files), " pictures")
        add = partial(_add_features, given.workdir)
        parts = _in_batches(given.runner, add, files, _PICTURES_A_BATCH)
        passing = {digest: why for part in parts for digest, why in part.items()}
        failures = store.failures() | passing
        pairs = _proposed(store, sorted(pictures.keys() - failures.keys()))

        # Two frames of a burst are no crops of each other, however the camera moved.
        group_of = {x.digest: n for n, group in enumerate(earlier.groups) for x in group.files}
        pairs = [(a, b) for a, b in pairs if group_of.get(a, a) != group_of.get(b, b)]
        overlaps = store.overlaps(pairs)
        new = [pair for pair in pairs if pair not in overlaps]
        progress.stage("Comparing", len(new), " pairs")
        compare = partial(_add_overlaps, given.workdir)
        for found in _in_batches(given.runner, compare, new, _PAIRS_A_BATCH):
            overlaps |= found

    confirmed = {pair: overlap for pair, overlap in sorted(overlaps.items()) if overlap}
    with PictureStore(given.workdir) as known:
        for digest in {digest for pair in confirmed for digest in pair}:
            pictures[digest] = pictures[digest]._replace(assets=known.assets(digest) or Assets())
    groups = inside_groups(confirmed, pictures, group_of, given.chooser)
    failed = failures.keys() & pictures.keys()
    skipped = {Skipped(pictures[digest].content.copy.path, failures[digest]) for digest in failed}
    return Matched(
        (*earlier.groups, *groups),
        tuple(sorted(skipped.union(earlier.skipped))),
        earlier.reusable and not passing,
    )


def _distinct_photos(given: Given) -> dict[str, Picture]:
    """By digest. A keeper stands for its versions, and a JPEG for the RAW file beside it."""
    versions = (group for group in given.pictures.groups if group.kind in PICTURE_KINDS)
    lesser = {file.digest for group in versions for file in group.files[1:]}
    contents = contents_of(given.rows(), given.inventory, given.chooser, is_picture)
    with PictureStore(given.workdir) as store:
        failures = store.failures()
        known = ((x, store.traits(x.digest)) for x in contents if x.digest not in failures)
        pictures = [Picture(x, traits) for x, traits in known if traits and not traits.featureless]
    distinct, families = {}, set[str]()
    for picture in sorted(pictures, key=lambda x: (x.traits.format == "RAW", x.content.copy.path)):
        content = picture.content
        if content.digest not in lesser and families.isdisjoint(content.families):
            distinct[content.digest] = picture
        families |= content.families
    return distinct


def _add_features(workdir: str, files: Sequence[File]) -> dict[str, str]:
    """Returns why some have none, if that may pass."""
    found = {digest: picture_calls.features(path, digest) for path, digest in files}
    with FeatureStore(workdir) as store:
        store.add_all(found)
    return {
        d: why.reason for d, why in found.items() if isinstance(why, Failure) and not why.lasting
    }


def _proposed(store: FeatureStore, digests: Sequence[str]) -> list[Pair]:
    progress.stage("Searching", SORTS, " passes")
    index = FeatureIndex(map(store.features, digests))
    return [(digests[one], digests[other]) for one, other in sorted(index.pairs())]


def _add_overlaps(workdir: str, pairs: Sequence[Pair]) -> dict[Pair, Overlap | None]:
    with FeatureStore(workdir) as store, threadpool_limits(1):
        found = {pair: find_overlap({x: store.features(x) for x in pair}) for pair in pairs}
        store.add_overlaps(found)
    return found


def _in_batches(
    runner: Runner, function: Callable[[Sequence[_Work]], _Result], work: Sequence[_Work], size: int
) -> Iterator[_Result]:
    batches = [list(work[start : start + size]) for start in range(0, len(work), size)]
    return run_batches(runner, function, batches)
