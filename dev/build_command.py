"""What `axdup scan` runs on its private server: the pipeline, as one Urd session."""

import os
import time
from datetime import UTC, datetime
from pathlib import Path

import accelerator

from axdup.cluster.settings import ClusterError
from axdup.engine import history
from axdup.engine.exax import Job, Urd
from axdup.engine.run import Request
from axdup.engine.server import REFUSAL, RUN_DIR
from axdup.formats import records
from axdup.fs import progress
from axdup.model.report import Run

from .build import catalogue_of, find_duplicates

description = "Used by the axdup command. Not for `ax run`."


def main(urd: Urd, job: Job) -> None:
    request = records.loads(Path(os.environ[RUN_DIR], "request.json").read_bytes(), Request)
    settings = request.settings
    now = datetime.now(UTC).replace(tzinfo=None)
    urd.begin(request.urd_list, now.isoformat(timespec="microseconds"))

    try:
        scanned, catalogue = catalogue_of(urd, settings)
    except ClusterError as error:
        Path(os.environ[RUN_DIR], REFUSAL).write_text(str(error))
        raise
    progress.stage("Grouping", unit="")
    duplicates = find_duplicates(urd, catalogue, scanned.inventory, settings)
    urd.joblist.append(accelerator.Job(scanned.inventory, "inventory"))

    outcome, tally = duplicates.load(), scanned.tally
    for name, size in outcome.sizes.items():
        if os.path.getsize(duplicates.filename(name)) != size:
            raise ValueError(f"{name} in {duplicates} is torn")
        _link(f"../workdir/{duplicates}/{name}", Path(urd.info.result_directory, name))
    record = history.Record(
        number=request.number,
        roots=settings.roots,
        full=not settings.quick,
        settings=settings,
        summary=outcome.summary,
        stats=outcome.stats,
        groups=outcome.groups,
        skipped=outcome.skipped,
        possibly_corrupt=tuple(sorted(set(tally.corrupt))),
        run=Run(tally.bytes_read, tally.files_hashed, round(time.time() - request.started, 3)),
        warning=scanned.warning(),
        places=request.places,
        listing=scanned.listing,
    )
    with job.open(history.RECORD, "w") as file:
        file.write(history.dumps(record))
    urd.finish(request.urd_list, caption=record.summary)


def _link(target: str, link: Path) -> None:
    """Relative, unlike `link_result`'s, so that the state folder can move."""
    link.unlink(missing_ok=True)
    link.symlink_to(target)
