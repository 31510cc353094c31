"""Scan: survey the files while a private server starts, and then run the pipeline on it."""

import os
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from axdup.catalogue.state_folder import State
from axdup.engine import repeats
from axdup.engine.requests import PipelineServer, Request
from axdup.engine.server import SERVER_DIED
from axdup.fs import progress, system
from axdup.model.errors import AxdupError
from axdup.model.settings import Settings
from axdup.model.tally import Tally
from axdup.scanning import history, unplugged, upkeep

_KEEP_SCANS = 30
_MANY_FILES = 50_000
_FULL = ("No space left", "disk is full", "Disk quota exceeded")


def run_scan(
    state: State,
    settings: Settings,
    listener: progress.Listener | None = None,
    urd_list: str = history.SCANS,
    *,
    allow_empty: bool = False,
) -> history.Session:
    """Scan, and add a session to the history. The caller holds the state's lock."""
    keep = os.environ.get("AXDUP_KEEP_SCANS") or str(_KEEP_SCANS)
    if not keep.isdecimal() or not int(keep):
        raise AxdupError(f"AXDUP_KEEP_SCANS must be a number above 0, not {keep!r}.")
    settings.require_extras()
    with state.explaining():
        upkeep.repair(state)
        scans = history.sessions(state)
        earlier = scans if urd_list == history.SCANS else history.sessions(state, urd_list)
        places = unplugged.survey(settings, scans) if urd_list == history.SCANS else []
        request = Request(
            settings=settings,
            urd_list=urd_list,
            number=1 + max((session.number for session in earlier), default=0),
            places=tuple(place for place in places if not (place.unplugged and allow_empty)),
            release=repeats.release(state, settings),
            started=time.time(),
        )
        _scan(state, request, earlier, listener)
        sessions = history.sessions(state, urd_list)
        if len(sessions) > (int(keep) if urd_list == history.SCANS else 1):
            upkeep.drop_old(state, int(keep))
        with suppress(AxdupError):  # this can wait if the disk is full
            upkeep.compact_stores(state, only_if_grown=True)
    return sessions[-1]


def _scan(
    state: State,
    request: Request,
    earlier: Sequence[history.Session],
    listener: progress.Listener | None,
) -> None:
    alike = [session for session in earlier if repeats.may_answer(session, request)]
    tally = Tally()  # of both attempts, since only the first would see corruption
    if _attempt(state, request, alike, tally, listener):
        return
    # A power cut can tear any file of a reused job. New jobs cost no reading.
    upkeep.repair(state)
    upkeep.distrust_jobs(state)
    if not _attempt(state, request, [], tally, listener):
        raise AxdupError(f"The scan failed. failure.log in {state} has the details.")


def _attempt(
    state: State,
    request: Request,
    alike: Sequence[history.Session],
    tally: Tally,
    listener: progress.Listener | None,
) -> bool:
    """False if it failed in a way that another attempt may mend."""
    with PipelineServer(state, request) as server:
        if not alike and request.number > 1:
            server.start()
        upkeep.refuse_newer_stores(state)
        if request.settings.cluster.address:
            server.give(None)  # its workers read, from within the pipeline
            return _went_well(state, *server.wait(listener))
        with progress.shown_to(listener):
            unchanged = _survey(state, request, alike, tally, server)
        if not unchanged:
            _free_what_the_survey_held()
            return _went_well(state, *server.wait(listener))
    repeats.record(state, unchanged, request, tally)  # with no server reading the history
    return True


def _survey(
    state: State,
    request: Request,
    alike: Sequence[history.Session],
    tally: Tally,
    server: PipelineServer,
) -> history.Session | None:
    """Returns a session that found the same, or else hands the survey to the server."""
    # numpy loads while the server starts.
    from axdup.scanning.survey import inventory_if_unchanged, survey_here
    from axdup.scanning.walk import walk

    settings, last_scan = request.settings, repeats.latest_time(alike)

    def start_if_changed(folder: str) -> None:
        if alike and not server.has_started and _changed_since(folder, last_scan):
            server.start()

    found, workdir = walk(settings, start_if_changed), str(state.workdir)
    inventory = inventory_if_unchanged(settings, found, workdir, tally) if alike else None
    if inventory and (unchanged := repeats.with_same_inventory(alike, inventory)):
        return unchanged
    # Sampling many files keeps the cores busy, while hashing them waits for the disk.
    if request.number > 1 or len(found.files) < _MANY_FILES:
        server.start()
    survey = survey_here(settings, workdir, found, before_digests=server.start)
    tally.add(survey.tally)
    server.give(replace(survey, tally=tally))
    return None


def _changed_since(folder: str, seconds: float) -> bool:
    """Only a hint that the server will be needed."""
    try:
        return os.stat(folder).st_ctime > seconds
    except OSError:
        return False


def _free_what_the_survey_held() -> None:
    from axdup.fs import batches  # which needs numpy

    system.give_back()
    batches.finish_reading()


def _went_well(state: State, code: int, log: str) -> bool:
    """Raises for a failure that another attempt would meet too."""
    if code == 0:
        return True
    # The engine often reports a full disk as some other error.
    if any(words in log for words in _FULL) or shutil.disk_usage(state.path).free < 2**20:
        upkeep.repair(state)  # gives back the space of the unfinished jobs
        raise AxdupError(
            f"No space left for the state folder {state}. Finished work is kept:"
            " free some space or run `axdup prune`, then scan again."
        )
    (state.path / "failure.log").write_text(log)
    if code < 0 or code == SERVER_DIED:
        raise AxdupError("The scan's server was killed. Finished work is kept: scan again.")
    return False
