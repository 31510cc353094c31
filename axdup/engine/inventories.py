"""The inventory, as its job stores it."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.migration import pickled_inventory
from axdup.model import stored_json
from axdup.model.inventory import Inventory
from axdup.model.keeper import unmatched_warnings

FILENAME = "inventory.json"
VERSION = 3  # version 2 lacks the attributes, the landmarks and the damaged files


def dumps(inventory: Inventory) -> str:
    return stored_json.dumps(inventory, version=VERSION)


def load(job_folder: str | Path) -> Inventory:
    path = Path(job_folder, FILENAME)
    fields = pickled_inventory(path.parent) or json.loads(path.read_bytes())
    stored_json.version_of(fields, VERSION, path)
    return stored_json.convert(fields, Inventory)


def keep_warnings(inventory: Inventory, keep: Sequence[str], stores: str) -> list[str]:
    """For rules that match none of its files, as far as the catalogue still lists them."""
    with Catalogue(stores) as catalogue:

        def names() -> Iterator[tuple[str, list[str]]]:
            for file in catalogue.listed(inventory.listing):
                for path in file.path, *inventory.links.get(file.path, ()):
                    yield os.path.dirname(path), [os.path.basename(path)]

        return unmatched_warnings(keep, names) if catalogue.has_listing(inventory.listing) else []
