from accelerator import subjobs

from axdup.engine.exax import Injected, Job
from axdup.engine.results import Scanned
from axdup.engine.subjobs import scan_in_jobs
from axdup.model.errors import AxdupError
from axdup.model.settings import Settings

description = """
Walk the roots, and build a scandir subjob for each directory with a wanted file.

The result names those jobs, and the inventory job that lists what the walk saw.
"""

depend_extra = ("axdup.b3",)

options: Injected
options = dict(
    roots=[str],  # absolute paths
    extensions=[str],  # without the dot, in any letter case; * takes any file
    exclude=[str],  # globs for files and folders to leave out
    min_size=0,  # in bytes
    quick=False,  # hash only files that share a size and a sample with another
    similar=False,  # in quick mode too, hash every picture: fingerprints go by digest
    videos=False,  # likewise for every video
    bursts=False,  # used by the similar method
    thorough=False,  # also find photos inside other pictures
    rehash=False,  # read files again although they look unchanged
    ignore_inodes=False,  # for FAT and network shares: go by path, size and mtime
    readers=16,  # files read at once
    references=[str],  # those of the roots that are never changed
    libraries=[str],  # photo managers' catalogues, besides those that are found
    keep=[str],  # rules for choosing the keeper; used by the duplicates method
    cluster={},  # a Dask cluster that does the reading: the fields of ClusterSettings
    stores="",  # the folder of the catalogue
)


def synthesis(job: Job) -> Scanned | AxdupError:
    try:
        scanned = scan_in_jobs(Settings.from_options(options), options.stores, job, subjobs.build)
    except AxdupError as error:
        return error  # raised here, it would reach the user as a traceback
    print(scanned.describe())
    return scanned
