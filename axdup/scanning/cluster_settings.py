"""Where the cluster is, and where its workers see the files."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from axdup.display import quote
from axdup.model.errors import AxdupError
from axdup.model.extras import require
from axdup.model.settings import ClusterSettings, Settings

if TYPE_CHECKING:
    from axdup.scanning.survey import Reader

_TLS_FILES = {
    "tls_ca_file": "DASK_DISTRIBUTED__COMM__TLS__CA_FILE",
    "tls_client_cert": "DASK_DISTRIBUTED__COMM__TLS__CLIENT__CERT",
    "tls_client_key": "DASK_DISTRIBUTED__COMM__TLS__CLIENT__KEY",
}


def resolve_cluster(
    scheduler: str | None, path_map: Iterable[str], folder: str = ""
) -> ClusterSettings:
    """Relative paths start in `folder`."""
    paths = dict(_mapping(text, folder) for text in path_map)
    if not (address := (scheduler or "").strip()):
        if paths:
            raise AxdupError("A path map is for a cluster. Give its scheduler too.")
        return ClusterSettings()
    require("dask", "Scanning on a cluster")
    return ClusterSettings(address=address, paths=paths, tls=_tls_files(address, folder))


def cluster_readers(settings: Settings, workdir: str) -> "list[Reader]":
    """None without a cluster, and then Dask is not imported."""
    if not settings.cluster.address:
        return []
    try:
        from axdup.scanning.cluster_reads import ClusterReader
    except ImportError as error:
        raise AxdupError(f"Cannot load Dask: {quote(repr(error))}. Install it again.") from None
    return [ClusterReader(settings, workdir)]


def _mapping(text: str, folder: str) -> tuple[str, str]:
    here, separator, there = text.partition("=/")
    if not here or not separator:
        raise AxdupError(f"Not a path map: {quote(text)}. Try: /mnt/photos=/data/photos")
    here = os.path.realpath(os.path.join(folder, os.path.expanduser(here)))
    if not os.path.isdir(here):
        raise AxdupError(f"Cannot map {quote(here)}: no such folder. Name this machine's first.")
    return here, os.path.normpath(f"/{there}")


def _tls_files(address: str, folder: str) -> dict[str, str]:
    """Jobs run in another folder, and under `ax server` with other variables."""
    files = {}
    for option, variable in _TLS_FILES.items():
        value = os.environ.get(variable, "")
        # Dask also takes a key's own text, which must not be stored in a job.
        if address.startswith("tls://") and value and "\n" not in value:
            files[option] = os.path.abspath(os.path.join(folder, value))
            if not os.access(files[option], os.R_OK):
                raise AxdupError(f"Cannot read {quote(value)}, which {variable} names.")
    return files
