"""`axdup import`, as a Python function."""

import os
from collections.abc import Iterable

from axdup.catalogue.state_folder import State
from axdup.importing import import_files as importing
from axdup.importing.import_plan import DEFAULT_LAYOUT, ImportRequest
from axdup.importing.import_result import Imported
from axdup.model.arguments import StrPath, as_paths
from axdup.model.settings import DEFAULT_READERS, ScanOptions


def import_files(
    sources: StrPath | Iterable[StrPath],
    into: StrPath,
    *,
    layout: str = DEFAULT_LAYOUT,
    move: bool = False,
    similar: bool = False,
    videos: bool = False,
    carry: bool = False,
    all_files: bool = False,
    ignore_inodes: bool = False,
    readers: int = DEFAULT_READERS,
    allow_empty: bool = False,
    apply: bool = False,
    state: StrPath | None = None,
) -> Imported:
    """Copy into an archive the photos and videos that it lacks, as `axdup import` does.

    Nothing is changed unless `apply` is true. AxdupError means that the import was refused.
    """
    request = ImportRequest(
        as_paths(sources),
        os.fsdecode(into),
        layout,
        move=move,
        similar=similar,
        videos=videos,
        carry=carry,
        all_files=all_files,
    )
    reading = ScanOptions(ignore_inodes=ignore_inodes, readers=readers)
    return importing.import_files(
        State(state), request, reading, apply=apply, allow_empty=allow_empty
    )
