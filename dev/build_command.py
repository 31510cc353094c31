"""What `axdup scan` runs on its private server: the pipeline, as one Urd session."""

import os
import time
from pathlib import Path

import accelerator

from axdup.engine import repeats, requests
from axdup.engine.exax import Job, Urd
from axdup.fs import progress
from axdup.model.report import Run
from axdup.runners.dask_errors import ClusterError
from axdup.scanning import history

from .build import catalogue_of, find_duplicates

description = "Used by the axdup command. Not for `ax run`."

_SHORT_CHAIN = 4  # datasets


def main(urd: Urd, job: Job) -> None:
    request = requests.read_request()
    settings, survey, timestamp = request.settings, requests.wait_for_survey(), repeats.now()
    urd.begin(request.urd_list, timestamp)

    try:
        scanned, catalogue = catalogue_of(urd, settings, survey)
    except ClusterError as error:
        requests.refuse(str(error))
        raise
    progress.stage("Grouping", unit="")
    is_short = len(scanned.scandirs) <= _SHORT_CHAIN
    duplicates = find_duplicates(urd, catalogue, scanned.inventory, settings, is_short=is_short)
    urd.joblist.append(accelerator.Job(scanned.inventory, "inventory"))

    outcome, tally = duplicates.load(), scanned.tally
    for name, size in outcome.sizes.items():
        if os.path.getsize(duplicates.filename(name)) != size:
            raise ValueError(f"{name} in {duplicates} is torn")
    repeats.link_reports(Path(urd.info.result_directory), duplicates, outcome.sizes)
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
        time=timestamp,
        release=request.release,
        report_sizes=outcome.sizes if outcome.reusable else {},
    )
    with job.open(history.RECORD, "w") as file:
        file.write(history.dumps(record))
    urd.finish(request.urd_list, caption=record.summary)
