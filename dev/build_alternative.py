"""`ax run alternative`: the same pipeline, as two Urd sessions that can be run apart."""

from datetime import UTC, datetime

from axdup.engine.environment import build_script, read_settings
from axdup.engine.exax import Job, Urd
from axdup.engine.recording import locked_state, record, record_again
from axdup.engine.results import Scanned
from axdup.engine.subjobs import scan_in_jobs
from axdup.model.errors import AxdupError
from axdup.model.settings import Settings

from .build import EXTENSIONS, find_duplicates, publish

description = "Find duplicate photos, recording each run in Urd. Flag noscan uses the latest scan."


@build_script
def main(urd: Urd, job: Job) -> int:
    scanning = "noscan" not in urd.flags
    settings = read_settings(urd, EXTENSIONS, "noscan", scanning=scanning)
    if not scanning and not urd.peek_latest("scan"):
        raise AxdupError("There is no scan yet. Run `ax run alternative` without noscan first.")

    with locked_state() as state:
        stores = str(state.workdir)
        scanned = scan(urd, job, settings, stores) if scanning else None

        # `update` lets noscan replace this session, when new code gives it new jobs.
        urd.begin("duplicates", update=True)
        latest = urd.latest("scan")  # records the dependency
        chain, inventory = latest.joblist["dataset_list_to_chain"], latest.joblist["inventory"]
        duplicates = find_duplicates(urd, chain, inventory, settings, stores)
        if scanned:
            record(state, settings, scanned, duplicates)
        else:
            record_again(state, settings, duplicates)
    exit_code = publish(urd, duplicates)
    urd.finish("duplicates", latest.timestamp, caption=duplicates.load().summary)
    return exit_code


def scan(urd: Urd, job: Job, settings: Settings, stores: str) -> Scanned:
    urd.begin("scan", datetime.now(UTC).replace(tzinfo=None))  # Urd takes no time zone

    # Walk here, not in a job, so that each directory's job is listed in the session.
    scanned = scan_in_jobs(settings, stores, job, urd.build)
    print(scanned.describe())

    urd.build("dataset_list_to_chain", source=scanned.scandirs)
    urd.finish("scan", caption=scanned.describe())
    return scanned
