"""What the jobs of a matcher's steps share."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from axdup.catalogue.video_store import VideoStore
from axdup.engine import inventories
from axdup.engine.exax import Job
from axdup.match import matchers
from axdup.match.steps import Matcher, Runner
from axdup.runners.processes import Pool


@contextmanager
def matching(fingerprint: Job, slices: int) -> Iterator[tuple[Matcher[Any, Any], Runner]]:
    """The matcher that this `fingerprint` job names, and a pool with a process for each slice."""
    params = fingerprint.params
    options, inventory = params.options, inventories.load(params.jobs.inventory.path)
    matcher = matchers.load(options.matcher, inventory, options.keep, options.stores)
    pool = Pool(matchers.modules_of([options.matcher]), workers=slices)
    # Or SQLite would sync its log whenever a batch closes the store.
    with matcher.store(), closing(pool):
        yield matcher, pool


def known_damage(fingerprint: Job) -> str:
    """It changes when a clean finds a video damaged, which bears on the keepers."""
    options = fingerprint.params.options
    if options.matcher != "videos":
        return ""
    with VideoStore(options.stores) as store:
        return store.known_damage()
