"""Run the pipeline on a private server."""

import os
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass

from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.pictures import PictureStore
from axdup.engine import history, unplugged, upkeep
from axdup.engine.server import REFUSAL, SERVER_DIED, hosting, recorded
from axdup.engine.state import State
from axdup.formats import records
from axdup.fs import progress
from axdup.model.errors import AxdupError
from axdup.model.extras import require
from axdup.model.settings import Settings

_KEEP_SCANS = 30
_FULL = ("No space left", "disk is full", "Disk quota exceeded")


@dataclass(frozen=True)
class Request:
    """What the command asks of its build script."""

    settings: Settings
    urd_list: str
    number: int
    places: tuple[history.Place, ...]
    started: float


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
    if settings.similar:
        require("similar", "Finding similar photos")
    with state.explaining():
        scans = history.sessions(state)
        earlier = scans if urd_list == history.SCANS else history.sessions(state, urd_list)
        places = unplugged.survey(settings, scans) if urd_list == history.SCANS else []
        request = Request(
            settings=settings,
            urd_list=urd_list,
            number=1 + max((session.number for session in earlier), default=0),
            places=tuple(place for place in places if not (place.unplugged and allow_empty)),
            started=time.time(),
        )
        if not _attempt(state, request, listener):
            # A power cut can tear any file of a reused job. New jobs cost no reading.
            with Catalogue(str(state.workdir)) as catalogue:
                catalogue.raise_generation()
            if not _attempt(state, request, listener):
                raise AxdupError(f"The scan failed. failure.log in {state} has the details.")
        sessions = history.sessions(state, urd_list)
        if len(sessions) > (int(keep) if urd_list == history.SCANS else 1):
            upkeep.drop_old(state, int(keep))
        with suppress(AxdupError):  # this can wait if the disk is full
            upkeep.compact_stores(state, only_if_grown=True)
    return sessions[-1]


def _attempt(state: State, request: Request, listener: progress.Listener | None) -> bool:
    upkeep.repair(state)
    Catalogue(str(state.workdir)).close()  # refuses a newer format
    if PictureStore.exists_in(str(state.workdir)):
        PictureStore(str(state.workdir)).close()
    with (
        hosting(state, "axdup.pipeline.build_command", records.dumps(request)) as host,
        recorded(state, host),
    ):
        code = host.wait(listener)
        if code == 0:
            return True
        if (refusal := host.run_dir / REFUSAL).exists():
            raise AxdupError(refusal.read_text())
        log = host.log()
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
