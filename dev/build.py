"""`ax run`: find the duplicate photos under the input directory."""

import time
from dataclasses import asdict

from axdup.catalogue.video_store import VideoStore
from axdup.engine.environment import build_script, build_whole, read_settings
from axdup.engine.exax import Job, Urd
from axdup.engine.handover import workdir
from axdup.engine.scanned import Scanned
from axdup.match.matchers import ROUNDS, wanted_by
from axdup.model.extras import decoders
from axdup.model.filetypes import MEDIA_EXTENSIONS
from axdup.model.results import Duplicates
from axdup.model.settings import Settings

description = (
    "Find duplicate photos. Flags: quick, similar, videos, rehash, all-files, ignore-inodes."
)

# Photos, RAW files and videos, in any letter case. Try ("jpg", "png"), or ("*",) for any file.
EXTENSIONS = MEDIA_EXTENSIONS


@build_script
def main(urd: Urd, job: Job) -> int:
    settings = read_settings(urd, EXTENSIONS)
    scanned, catalogue = catalogue_of(urd, settings)
    return publish(urd, find_duplicates(urd, catalogue, scanned.inventory, settings))


def catalogue_of(urd: Urd, settings: Settings) -> tuple[Scanned, Job]:
    # Walk the roots, and hash each directory in a `scandir` subjob. ExAx cannot know whether
    # the disk has changed, so the walk always runs; the subjobs are reused.
    scanned = urd.build("scan", asdict(settings), force_build=True).load()
    if isinstance(scanned, Exception):
        raise scanned
    print(scanned.describe())

    # Link the directories' datasets into one chain: the catalogue.
    return scanned, urd.build("dataset_list_to_chain", source=scanned.scandirs)


def find_duplicates(
    urd: Urd, catalogue: Job, inventory: Job, settings: Settings, *, is_short: bool = False
) -> Job:
    # Partitioning a long chain is quadratic, so make it one dataset first.
    files = catalogue if is_short else urd.build("dataset_concat", source=catalogue)

    # Bring equal digests into the same slice, and there next to each other.
    files = urd.build("dataset_hashpart", source=files, hashlabel="digest")
    files = urd.build("dataset_sort", source=files, sort_columns=["digest"])

    # Each matcher adds its groups of versions.
    similar = [match(urd, name, files, inventory, settings) for name in wanted_by(settings)]

    # Now each slice can find its groups in one pass.
    return urd.build(
        "duplicates", source=files, inventory=inventory, similar=similar, keep=settings.keep
    )


def match(urd: Urd, matcher: str, files: Job, inventory: Job, settings: Settings) -> Job:
    """Fingerprint the pictures or the videos, propose pairs, verify them, and choose keepers."""
    options = dict(matcher=matcher, keep=settings.keep, decoders=decoders())
    sets = first = build_whole(urd, "fingerprint", options, source=files, inventory=inventory)
    for turn in range(ROUNDS[matcher]):
        leads = urd.build("candidates", turn=turn, fingerprint=first, sets=sets)
        sets = build_whole(urd, "similar", fingerprint=first, sets=sets, candidates=leads)
    with VideoStore(workdir(sets)) as store:
        return build_whole(
            urd, "keepers", damage=store.known_damage(), fingerprint=first, sets=sets
        )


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
