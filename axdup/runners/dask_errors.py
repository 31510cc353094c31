"""Where the cluster is, and where its workers see the files."""

import os
from collections.abc import Mapping

from axdup.model.errors import AxdupError
from axdup.model.paths import nearest


class ClusterError(AxdupError):
    """The cluster cannot be used. Trying again at once would not help."""


def on_workers(path: str, paths: Mapping[str, str]) -> str:
    here = nearest(path, paths)
    return os.path.join(paths[here], path[len(here) :].lstrip("/")) if here else path
