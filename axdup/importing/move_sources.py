"""The quarantines with which `import --move` ends."""

from collections import defaultdict
from collections.abc import Sequence

from axdup.importing.import_operation import Import
from axdup.importing.import_plan import ImportPlan
from axdup.model.plan import DEFAULT_ACTION, DetailedPlan, PlannedOperation


def plan_moves(plan: ImportPlan, arrived: Sequence[Import]) -> DetailedPlan:
    """A family stays where it is if something of it did not arrive."""
    digests = {item.arrival.to: item.digest for item in arrived}
    failed = [arrival for arrival in plan.arrivals if arrival.to not in digests]
    absent, needed = {item.to for item in failed}, {item.source.path for item in failed}
    units = []
    copies: dict[str, list[str]] = defaultdict(list)
    for family in plan.moves:
        if any(move.keeper in absent or move.source.path in needed for move in family):
            continue
        units.append(
            [
                PlannedOperation(DEFAULT_ACTION, source.path, keeper, source.size, root)
                for source, keeper, root in family
            ]
        )
        for source, keeper, _ in family:
            if digest := source.digest or digests.get(keeper):
                copies[digest].append(source.path)
    by_digest = {digest: tuple(paths) for digest, paths in copies.items()}
    return DetailedPlan(DEFAULT_ACTION, units, copies=by_digest)
