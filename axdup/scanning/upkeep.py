"""Mend the state folder after a crash, and keep it small. All of this needs the lock."""

import json
import os
import shutil
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from axdup.catalogue.picture_store import PictureStore
from axdup.catalogue.state_folder import URD_USER, WORKDIR, State
from axdup.catalogue.video_store import VideoStore
from axdup.engine import urdlog
from axdup.engine.server import end_leftovers
from axdup.scanning import history

if TYPE_CHECKING:
    from axdup.catalogue.catalogue import Catalogue

_DERIVED = PictureStore, VideoStore


def repair(state: State) -> None:
    """The engine never syncs, and one torn file would stop the server from starting."""
    end_leftovers(state)
    state.write_project()
    unfinished = set()
    for job in _jobs(state):
        if _read(job / "post.json") is None or _read(job / "setup.json") is None:
            (job / "post.json").unlink(missing_ok=True)  # without it, the engine ignores the job
            unfinished.add(job.name)
    if unfinished:
        sessions = (s for name in _lists(state) for s in history.sessions(state, name))
        _remove(state, unfinished - _jobs_of(state, sessions))
    _trim_logs(state)


def drop_old(state: State, keep: int) -> tuple[int, int]:
    """Keep the newest scans and the jobs behind them. Returns the scans and jobs dropped."""
    end_leftovers(state)
    scans = history.sessions(state)
    kept, dropped = scans[-keep:], scans[:-keep]
    for name in set(_lists(state)) - {history.SCANS}:
        others = history.sessions(state, name)
        kept, dropped = kept + others[-1:], dropped + others[:-1]
    doomed = {job.name for job in _jobs(state)} - _jobs_of(state, kept)
    _remove(state, doomed)  # before any write, so that this works on a full disk
    for session in dropped:  # whose jobs a later session may still have
        record = history.record_file(state, session.entry)
        record.unlink(missing_ok=True)
        if record.parent.name == session.timestamp:
            record.parent.rmdir()
    _trim_logs(state, {session.timestamp for session in dropped})
    return max(0, len(scans) - keep), len(doomed)


def refuse_newer_stores(state: State) -> None:
    """Here, since in a job the refusal would be a traceback. This also migrates older ones."""
    _catalogue(state).close()
    for store in _DERIVED:
        if store.exists_in(str(state.workdir)):
            store(str(state.workdir)).close()


def distrust_jobs(state: State) -> None:
    with _catalogue(state) as catalogue:
        catalogue.raise_generation()


def compact_stores(state: State, *, only_if_grown: bool = False) -> None:
    from axdup.catalogue import pruning

    with _catalogue(state) as catalogue:
        if only_if_grown and not pruning.has_grown(catalogue):
            return
        sessions = (s for name in _lists(state) for s in history.sessions(state, name))
        pruning.keep_listings(catalogue, {session.listing_key for session in sessions})
        pruning.prune(catalogue)
        for store in _DERIVED:
            if store.exists_in(catalogue.workdir):
                with store(catalogue.workdir) as derived:
                    derived.keep_only(pruning.all_digests(catalogue))


def _catalogue(state: State) -> "Catalogue":
    from axdup.catalogue.catalogue import Catalogue  # numpy, which a scan loads as late as it can

    return Catalogue(str(state.workdir))


def _lists(state: State) -> list[str]:
    return [log.stem for log in (state.urd / URD_USER).glob("*.urd") if log.stem != "__auto__"]


def _jobs(state: State) -> list[Path]:
    names = os.listdir(state.workdir) if state.workdir.exists() else []
    return [state.workdir / n for n in names if n.removeprefix(f"{WORKDIR}-").isdecimal()]


def _read(path: Path) -> dict[str, Iterable[str]] | None:
    try:
        return dict(json.loads(path.read_bytes()))
    except (FileNotFoundError, ValueError):
        return None


def _jobs_of(state: State, sessions: Iterable[history.Session]) -> set[str]:
    jobs = {job for s in sessions for job in (s.entry.build_job, *s.entry.jobs.values())}
    posts = [_read(state.workdir / job / "post.json") or {} for job in jobs]
    return jobs.union(*(post.get("subjobs", ()) for post in posts))


def _remove(state: State, jobs: set[str]) -> None:
    for job in jobs:
        history.refuse_newer(state.workdir / job)
    # Newest first, so that no job outlives one that it reads.
    for job in sorted(jobs, key=lambda name: int(name.rpartition("-")[2]), reverse=True):
        for name in "post.json", history.RECORD:
            (state.workdir / job / name).unlink(missing_ok=True)
        shutil.rmtree(state.workdir / job)


def _trim_logs(state: State, dropped: Collection[str] = ()) -> None:
    """Job ids are reused, so an entry must go when its jobs do. `dropped` are timestamps."""
    jobs = {job.name for job in _jobs(state)}

    def stays(entry: urdlog.Entry) -> bool:
        has_its_jobs = jobs.issuperset([entry.build_job, *entry.jobs.values()])
        return has_its_jobs and entry.timestamp not in dropped

    for log in state.urd.glob("*/*.urd"):
        urdlog.trim(log, stays)
