"""What `axdup scan` runs on its private server: the pipeline, as one Urd session."""

import json
import os
import time
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from accelerator import Job

from axdup.cluster.settings import ClusterError
from axdup.engine.history import RECORD, VERSION
from axdup.engine.server import REFUSAL, RUN_DIR
from axdup.fs import progress
from axdup.model.settings import Settings

from .build import catalogue_of, find_duplicates

description = "Used by the axdup command. Not for `ax run`."


def main(urd: Any, job: Any) -> None:
    request = json.loads(Path(os.environ[RUN_DIR], "request.json").read_bytes())
    settings = Settings.from_options(request["settings"])
    now = datetime.now(UTC).replace(tzinfo=None)
    urd.begin(request["list"], now.isoformat(timespec="microseconds"))

    try:
        scanned, catalogue = catalogue_of(urd, settings)
    except ClusterError as error:
        Path(os.environ[RUN_DIR], REFUSAL).write_text(str(error))
        raise
    progress.stage("Grouping", unit="")
    duplicates = find_duplicates(urd, catalogue, scanned.inventory, settings)
    urd.joblist.append(Job(scanned.inventory, "inventory"))

    outcome = duplicates.load()
    for name, size in outcome.pop("sizes").items():
        if os.path.getsize(duplicates.filename(name)) != size:
            raise ValueError(f"{name} in {duplicates} is torn")
        _link(f"../workdir/{duplicates}/{name}", Path(urd.info.result_directory, name))
    record = {
        "version": VERSION,
        "number": request["number"],
        "roots": settings.roots,
        "full": not settings.quick,
        "settings": asdict(settings),
        "places": request["places"],
        **outcome,
        "possibly_corrupt": sorted(set(scanned.tally.corrupt)),
        "warning": scanned.warning(),
        "run": {
            "bytes_read": scanned.tally.bytes_read,
            "files_hashed": scanned.tally.files_hashed,
            "seconds": round(time.time() - request["started"], 3),
        },
    }
    with job.open(RECORD, "w") as file:
        json.dump(record, file)
    urd.finish(request["list"], caption=outcome["summary"])


def _link(target: str, link: Path) -> None:
    """Relative, unlike `link_result`'s, so that the state folder can move."""
    link.unlink(missing_ok=True)
    link.symlink_to(target)
