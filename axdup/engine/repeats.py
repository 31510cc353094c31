"""Answer an unchanged tree from an earlier session, with no server.

The pipeline would reuse every one of that session's jobs, so the new session names the same ones.
"""

import os
import time
from collections.abc import Sequence
from dataclasses import fields, replace
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path

from blake3 import blake3

from axdup.catalogue.state_folder import State
from axdup.engine import inventories, urdlog
from axdup.engine.requests import Request
from axdup.model.extras import decoders
from axdup.model.inventory import Inventory
from axdup.model.report import Run
from axdup.model.settings import Settings
from axdup.model.tally import Tally
from axdup.scanning import history
from axdup.scanning.history import Record, Session


def release(state: State, settings: Settings) -> str:
    """It changes with whatever may give the same files another answer: above all, the code."""
    stamps = [decoders()]
    if settings.videos:
        from axdup.catalogue.video_store import VideoStore  # which other scans can spare

        with VideoStore(str(state.workdir)) as store:
            stamps.append(store.known_damage())
    for package in map(import_module, ("axdup", "axdup.pipeline")):
        for folder, _, names in os.walk(package.__path__[0]):
            for path in (os.path.join(folder, name) for name in names if name.endswith(".py")):
                status = os.stat(path)
                stamps.append(ascii((path, status.st_size, status.st_mtime_ns)))
    return blake3("\n".join(sorted(stamps)).encode()).hexdigest(16)


def may_answer(session: Session, request: Request) -> bool:
    same_work = (session.release, session.settings) == (request.release, request.settings)
    return same_work and bool(session.report_sizes) and not request.settings.cluster.address


def with_same_inventory(sessions: Sequence[Session], inventory: Inventory) -> Session | None:
    """The inventory names each file's row in the catalogue, and so tells of any change."""
    for session in reversed(sessions):
        if session.listing == inventory.listing and _is_whole(session, inventory):
            return session
    return None


def _is_whole(session: Session, inventory: Inventory) -> bool:
    """A power cut may have torn a job's files."""
    try:
        sizes = {n: session.file("duplicates", n).stat().st_size for n in session.report_sizes}
        stored = session.file("inventory", inventories.FILENAME).read_text()
    except (FileNotFoundError, ValueError):
        return False
    return sizes == session.report_sizes and stored == inventories.dumps(inventory)


def record(state: State, earlier: Session, request: Request, tally: Tally) -> None:
    timestamp = now()
    repeat = replace(
        Record(**{field.name: getattr(earlier, field.name) for field in fields(Record)}),
        number=request.number,
        time=timestamp,
        places=request.places,
        possibly_corrupt=tuple(sorted(set(tally.corrupt))),
        run=Run(tally.bytes_read, tally.files_hashed, round(time.time() - request.started, 3)),
    )
    path = history.repeat_record(state, earlier.entry.build_job, timestamp)
    path.parent.mkdir(parents=True)
    path.write_text(history.dumps(repeat))
    link_reports(state.path / "results", earlier.entry.jobs["duplicates"], earlier.report_sizes)
    urdlog.repeat(history.log_of(state, request.urd_list), earlier.entry, timestamp)


def now() -> str:
    """As Urd wants it, with no time zone."""
    return datetime.now(UTC).replace(tzinfo=None).isoformat(timespec="microseconds")


def latest_time(sessions: Sequence[Session]) -> float:
    """In seconds since 1970."""
    times = (datetime.fromisoformat(session.time).replace(tzinfo=UTC) for session in sessions)
    return max((moment.timestamp() for moment in times), default=0)


def link_reports(results: Path, job: str, names: dict[str, int]) -> None:
    """Relative links, unlike `link_result`'s, so that the state folder can move."""
    for name in names:
        (results / name).unlink(missing_ok=True)
        (results / name).symlink_to(f"../workdir/{job}/{name}")
