from contextlib import closing
from functools import partial

from axdup.engine import inventories
from axdup.engine.exax import Injected
from axdup.match import matchers, related
from axdup.match.contents import COLUMNS
from axdup.match.steps import Matched
from axdup.model.keeper import Chooser
from axdup.runners.processes import Pool

description = """
Add the bursts, or the photos inside other pictures, to the groups of the `pictures` job.
"""

depend_extra = ("axdup.b3",)

options: Injected
options = dict(
    finder="bursts",  # or inside
    keep=[str],  # rules for the keeper, in order: oldest, newest, shortest, or a path glob
    stores="",  # the folder of the catalogue
)

datasets: Injected = ("source",)
jobs: Injected = ("inventory", "pictures")


def synthesis(slices: int) -> Matched:
    inventory = inventories.load(jobs.inventory.path)
    rows = partial(datasets.source.iterate, None, COLUMNS)
    chooser = Chooser(inventory.places(), options.keep)
    modules = [*matchers.modules_of(["pictures"]), *related.finder_modules([options.finder])]
    with closing(Pool(modules, workers=slices)) as pool:
        given = related.Given(rows, inventory, chooser, options.stores, pool, jobs.pictures.load())
        return related.find_related(options.finder, given)
