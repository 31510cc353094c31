"""The inventory, as its job stores it."""

import json
import pickle
from pathlib import Path

from axdup.model import stored_json
from axdup.model.inventory import Inventory

FILENAME = "inventory.json"
VERSION = 3  # version 2 lacks the attributes, the landmarks and the damaged files

# Version 1 was pickled, and had the files beside it and not in the catalogue.
OLD_FILES = "folders.pickle"
_OLD_FILENAME = "result.pickle"


def dumps(inventory: Inventory) -> str:
    return stored_json.dumps(inventory, version=VERSION)


def load(job_folder: str | Path) -> Inventory:
    path = Path(job_folder, FILENAME)
    if path.with_name(OLD_FILES).exists():
        path = path.with_name(_OLD_FILENAME)
        fields = pickle.loads(path.read_bytes())
    else:
        fields = json.loads(path.read_bytes())
    if stored_json.version_of(fields, VERSION, path) == 1:
        skipped = [{"path": path, "reason": why} for path, why in fields["skipped"]]
        fields = {**fields, "listing": "", "skipped": skipped}
    return stored_json.convert(fields, Inventory)


def is_inventory(job_folder: Path) -> bool:
    return (job_folder / FILENAME).exists() or (job_folder / OLD_FILES).exists()
