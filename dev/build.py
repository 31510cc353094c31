"""`ax run`: find the duplicate photos under the input directory."""

import time
from dataclasses import asdict

from axdup.engine.environment import build_script, build_whole, read_settings
from axdup.engine.exax import Job, Urd
from axdup.engine.matcher_jobs import known_damage
from axdup.engine.recording import locked_state, record
from axdup.engine.results import Duplicates, Scanned
from axdup.match.matchers import ROUNDS, wanted_by
from axdup.model.extras import decoders
from axdup.model.filetypes import MEDIA_EXTENSIONS
from axdup.model.settings import Settings

description = (
    "Find duplicate photos."
    " Flags: quick, similar, thorough, videos, rehash, all-files, ignore-inodes."
)

# Photos, RAW files and videos, in any letter case. Try ("jpg", "png"), or ("*",) for any file.
EXTENSIONS = MEDIA_EXTENSIONS


@build_script
def main(urd: Urd, job: Job) -> int:
    settings = read_settings(urd, EXTENSIONS)
    with locked_state() as state:
        scanned, chain = catalogue_of(urd, settings)
        duplicates = find_duplicates(urd, chain, scanned.inventory, settings, str(state.workdir))
        record(state, settings, scanned, duplicates)  # for `axdup review` and `axdup clean`
    return publish(urd, duplicates)


def catalogue_of(urd: Urd, settings: Settings) -> tuple[Scanned, Job]:
    # Walk the roots, and hash each directory in a `scandir` subjob. ExAx cannot know whether
    # the disk has changed, so the walk always runs; the subjobs are reused.
    with locked_state() as state:
        scan = urd.build("scan", asdict(settings), stores=str(state.workdir), force_build=True)
    if isinstance(scanned := scan.load(), Exception):
        raise scanned
    print(scanned.describe())

    # Link the directories' datasets into one chain.
    return scanned, urd.build("dataset_list_to_chain", source=scanned.scandirs)


def find_duplicates(urd: Urd, chain: Job, inventory: Job, settings: Settings, stores: str) -> Job:
    # Partitioning a long chain is quadratic, so make it one dataset first.
    files = urd.build("dataset_concat", source=chain)

    # Bring equal digests into the same slice, and there next to each other.
    files = urd.build("dataset_hashpart", source=files, hashlabel="digest")
    files = urd.build("dataset_sort", source=files, sort_columns=["digest"])

    # Each matcher adds its groups of versions.
    inputs = dict(source=files, inventory=inventory, keep=settings.keep, stores=stores)
    found = {
        matcher: match(urd, matcher, inputs, settings.bursts) for matcher in wanted_by(settings)
    }

    # The search for photos inside other pictures builds on their versions and bursts.
    if settings.thorough:
        found["pictures"] = build_whole(urd, "inside", pictures=found["pictures"], **inputs)

    # Now each slice can find its groups in one pass.
    return urd.build("duplicates", similar=list(found.values()), **inputs)


def match(urd: Urd, matcher: str, inputs: dict[str, object], bursts: bool) -> Job:
    """Fingerprint the pictures or the videos, propose pairs, verify them, and choose keepers."""
    sets = first = build_whole(urd, "fingerprint", matcher=matcher, decoders=decoders(), **inputs)
    for turn in range(ROUNDS[matcher]):
        leads = urd.build("candidates", turn=turn, fingerprint=first, sets=sets)
        sets = build_whole(
            urd, "similar", bursts=bursts, fingerprint=first, sets=sets, candidates=leads
        )
    return build_whole(urd, "keepers", damage=known_damage(first), fingerprint=first, sets=sets)


def publish(urd: Urd, duplicates: Job) -> int:
    """Link the reports into results/. Exit code 3 says that some files were skipped."""
    duplicates.link_result("duplicates.txt")
    duplicates.link_result("duplicates.json")
    time.sleep(0.02)  # the board opens on the newest link, and file times are coarse
    options = dict(read="noscan" not in urd.flags, decoders=decoders())
    build_whole(urd, "overview", options, duplicates=duplicates).link_result("overview.png")
    result: Duplicates = duplicates.load()
    print(result.summary, "See results/duplicates.txt.")
    return 3 if result.skipped else 0
