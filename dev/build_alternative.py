"""`ax run alternative`: the same pipeline, as two Urd sessions that can be run apart."""

from datetime import UTC, datetime

from axdup.engine import handover
from axdup.engine.environment import build_script, read_settings
from axdup.engine.exax import Job, Urd
from axdup.engine.subjobs import scan_in_jobs
from axdup.model.errors import AxdupError
from axdup.model.settings import Settings
from axdup.scanning.cluster_reads import cluster_readers

from .build import EXTENSIONS, find_duplicates, publish

description = "Find duplicate photos, recording each run in Urd. Flag noscan uses the latest scan."


@build_script
def main(urd: Urd, job: Job) -> int:
    settings = read_settings(urd, EXTENSIONS, "noscan", scanning="noscan" not in urd.flags)
    if "noscan" not in urd.flags:
        scan(urd, job, settings)
    elif not urd.peek_latest("scan"):
        raise AxdupError("There is no scan yet. Run `ax run alternative` without noscan first.")

    # `update` lets noscan replace this session, when new code gives it new jobs.
    urd.begin("duplicates", update=True)
    latest = urd.latest("scan")  # records the dependency
    jobs = latest.joblist
    duplicates = find_duplicates(urd, jobs["dataset_list_to_chain"], jobs["inventory"], settings)
    exit_code = publish(urd, duplicates)
    urd.finish("duplicates", latest.timestamp, caption=duplicates.load().summary)
    return exit_code


def scan(urd: Urd, job: Job, settings: Settings) -> None:
    cluster = cluster_readers(settings, handover.workdir(job))
    urd.begin("scan", datetime.now(UTC).replace(tzinfo=None))  # Urd takes no time zone

    # Walk here, not in a job, so that each directory's job is listed in the session.
    scanned = scan_in_jobs(settings, job, urd.build, cluster)
    print(scanned.describe())

    urd.build("dataset_list_to_chain", source=scanned.scandirs)
    urd.finish("scan", caption=scanned.describe())
