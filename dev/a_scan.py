from typing import Any

from accelerator import subjobs

from axdup.cluster.ahead import check_cluster
from axdup.cluster.settings import ClusterError
from axdup.engine.catalogue import Scanned, build_catalogue
from axdup.engine.sources import sources
from axdup.fs import progress
from axdup.model.settings import Settings
from axdup.scan import walk

description = """
Walk the roots, and build a scandir subjob for each directory with a wanted file.

The result names those jobs, and the inventory job that lists what the walk saw.
"""

depend_extra = sources("scan", "catalogue", "cluster", "media", "formats", "engine")

options: Any
options = dict(
    roots=[str],  # absolute paths
    extensions=[str],  # without the dot, in any letter case; * takes any file
    exclude=[str],  # globs for files and folders to leave out
    min_size=0,  # in bytes
    quick=False,  # hash only files that share a size and a sample with another
    similar=False,  # in quick mode too, hash every picture: fingerprints go by digest
    rehash=False,  # read files again although they look unchanged
    ignore_inodes=False,  # for FAT and network shares: go by path, size and mtime
    readers=16,  # files read at once
    references=[str],  # those of the roots that are never changed
    keep=[str],  # rules for choosing the keeper; used by the duplicates method
    cluster={},  # a Dask cluster that does the reading, as axdup/cluster/settings.py gives it
)


def prepare() -> Any:
    settings = Settings.from_options(options)
    try:
        check_cluster(settings)
    except ClusterError as error:
        return error  # raised here, it would reach the user as a traceback
    progress.stage("Listing", unit=" folders")
    return settings, walk.list_folders(settings)


def analysis(sliceno: int, slices: int, prepare_res: Any) -> list[walk.Examined]:
    if isinstance(prepare_res, ClusterError):
        return []
    settings, listed = prepare_res
    return [walk.examine(listing, settings) for listing in listed.listings[sliceno::slices]]


def synthesis(job: Any, prepare_res: Any, analysis_res: Any) -> Scanned | ClusterError:
    if isinstance(prepare_res, ClusterError):
        return prepare_res
    settings, listed = prepare_res
    found = walk.assemble(settings, (folder for part in analysis_res for folder in part), listed)
    try:
        scanned = build_catalogue(found, settings, job, subjobs.build)
    except ClusterError as error:
        return error
    print(scanned.describe())
    return scanned
