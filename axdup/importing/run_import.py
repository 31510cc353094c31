"""Carry out an import's plan, and let the catalogue learn what that read."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.state_folder import State
from axdup.change.executor import Executed, execute_import
from axdup.fs import batches, statuses
from axdup.fs.progress import Listener
from axdup.fs.volumes import Volumes
from axdup.importing.import_plan import ImportPlan
from axdup.model.errors import AxdupError
from axdup.model.files import KNOWN, UNSETTLED, Files
from axdup.model.plan import Learnt
from axdup.scanning.listing import folder_at
from axdup.scanning.walk import files_from


def carry_out(state: State, plan: ImportPlan, listener: Listener | None = None) -> Executed:
    """The caller holds the state's lock, and called `recovery.recover` before it planned.

    Nothing was changed, and there is no journal, if the result's `done` is empty.
    """
    if not plan.families and not plan.moves and not plan.amendments:
        return Executed("")
    with state.explaining():
        executed = execute_import(plan, state.journals, listener)
    if executed.learnt:
        with suppress(AxdupError, OSError):  # the next scan then reads the files
            state.workdir.mkdir(parents=True, exist_ok=True)
            with Catalogue(str(state.workdir)) as catalogue:
                catalogue.save(_as_files(executed.learnt))
    return executed


def _as_files(learnt: Iterable[Learnt]) -> Files:
    by_folder: dict[str, list[Learnt]] = defaultdict(list)
    for item in sorted(learnt, key=lambda item: item.path):
        by_folder[os.path.dirname(item.path)].append(item)
    volumes, folders, names, items = Volumes(), [], [], []
    for path, inside in by_folder.items():
        try:
            status = os.stat(path)
            folders.append(folder_at(path, statuses.signed(status.st_ino), status.st_dev, volumes))
        except OSError:
            continue  # the card was pulled
        names.append(batches.pack([os.path.basename(item.path) for item in inside]))
        items += inside
    packed = b"".join(statuses.packed(item.status) for item in items)
    files = files_from(folders, names, np.frombuffer(packed, statuses.STATUS))
    digests = b"".join(bytes.fromhex(item.digest) for item in items)
    files.rows["digest"] = np.frombuffer(digests, "V32")
    files.rows["digest_state"] = [KNOWN if item.settled else UNSETTLED for item in items]
    return files
