"""A build script uses the state folder of the command, and adds its scans to the same history."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime

from axdup.catalogue import pruning
from axdup.catalogue.scans import Basis, Findings, ScanStore
from axdup.catalogue.state_folder import State
from axdup.engine.environment import as_typed
from axdup.engine.exax import Job
from axdup.engine.results import Scanned
from axdup.model.settings import Settings
from axdup.model.tally import Tally
from axdup.scanning import run

_held: list[State] = []


@contextmanager
def locked_state() -> Iterator[State]:
    """These may be nested. Jobs see the server's variables, so give them the folder's name."""
    if _held:
        yield _held[0]
        return
    chosen = os.environ.get("AXDUP_STATE")
    with State(chosen and as_typed(chosen), _say_waiting).locked() as state:
        run.scans_to_keep()  # a bad value is refused before the work
        pruning.refuse_newer_stores(str(state.workdir))
        _held.append(state)
        try:
            yield state
        finally:
            _held.clear()


def _say_waiting(state: State) -> None:
    print(f"Waiting for another axdup command that is using {state}.", file=sys.stderr)


def record(state: State, settings: Settings, scanned: Scanned, duplicates: Job) -> None:
    outcome = run.Outcome(_findings(state, duplicates), scanned.tally)
    run.record(state, settings, outcome, scanned.started, scanned.places)


def record_again(state: State, settings: Settings, duplicates: Job) -> None:
    """New groups in an earlier scan's files. They keep its date, since nothing was looked at."""
    listing = duplicates.load().listing
    with ScanStore(str(state.workdir)) as store:
        earlier = [scan for scan in store.scans() if scan.listing == listing]
    if not earlier:
        print("The history lacks that scan, so use `axdup clean --report` to clean from this one.")
        return
    scan, asked = earlier[-1], ("keep", "similar", "bursts", "thorough", "videos")
    settings = replace(scan.settings, **{name: getattr(settings, name) for name in asked})
    walked = datetime.fromisoformat(scan.time).replace(tzinfo=UTC).timestamp()
    outcome = run.Outcome(_findings(state, duplicates), Tally())
    run.record(state, settings, outcome, time.time(), scan.places, walked=walked)


def _findings(state: State, duplicates: Job) -> Findings | int:
    """A job that was reused has its report stored already. A job's id alone may be reused."""
    key = f"{duplicates} {duplicates.params.starttime}"
    with ScanStore(str(state.workdir)) as store:
        for report, *_ in store.reports_of_walk(key):
            return report
    found: Findings = duplicates.load("findings.pickle")
    return replace(found, basis=Basis(walk=key, inventory="", duplicates=b""))
