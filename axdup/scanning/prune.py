"""Delete old scans from the state folder."""

from axdup.catalogue.state_folder import State
from axdup.fs.blocks import bytes_used
from axdup.model.history import Pruned
from axdup.scanning import upkeep


def prune(state: State, keep: int) -> Pruned:
    """Keeps the latest scans, and every digest that may still be of use."""
    with state.locked(), state.explaining():
        before = bytes_used(state.path)
        scans, jobs = upkeep.drop_old(state, keep)
        if state.workdir.exists():
            upkeep.compact_stores(state)
        after = bytes_used(state.path)
    return Pruned(scans=scans, jobs=jobs, bytes_before=before, bytes_after=after)
