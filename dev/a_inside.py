from contextlib import closing
from functools import partial

from axdup.engine import inventories
from axdup.engine.exax import Injected
from axdup.match import matchers
from axdup.match.contents import COLUMNS
from axdup.match.inside import inside_matcher
from axdup.match.steps import Matched
from axdup.model.keeper import Chooser
from axdup.runners.processes import Pool

description = """
Find the photos inside other pictures, and add them to the groups of the `pictures` job.
"""

depend_extra = ("axdup.b3",)

options: Injected
options = dict(
    keep=[str],  # rules for the keeper, in order: oldest, newest, shortest, or a path glob
    stores="",  # the folder of the catalogue
)

datasets: Injected = ("source",)
jobs: Injected = ("inventory", "pictures")


def synthesis(slices: int) -> Matched:
    inventory = inventories.load(jobs.inventory.path)
    rows = partial(datasets.source.iterate, None, COLUMNS)
    chooser = Chooser(inventory.places(), options.keep)
    modules = [*matchers.modules_of(["pictures"]), inside_matcher.__name__]
    with closing(Pool(modules, workers=slices)) as pool:
        given = inside_matcher.Given(
            rows, inventory, chooser, options.stores, pool, jobs.pictures.load()
        )
        return inside_matcher.find_inside(given)
