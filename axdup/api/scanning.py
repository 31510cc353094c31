"""The scan, as a Python function."""

from collections.abc import Iterable

from axdup.catalogue.state_folder import State
from axdup.model.arguments import StrPath, as_paths, as_strings
from axdup.model.report import Report
from axdup.model.settings import DEFAULT_READERS, ScanOptions
from axdup.scanning.scan import scan as scan_folders


def scan(
    paths: StrPath | Iterable[StrPath],
    *,
    extensions: Iterable[str] = (),
    all_files: bool = False,
    exclude: Iterable[str] = (),
    min_size: int = 0,
    full: bool = False,
    similar: bool = False,
    videos: bool = False,
    rehash: bool = False,
    ignore_inodes: bool = False,
    references: StrPath | Iterable[StrPath] = (),
    keep: Iterable[str] = (),
    readers: int = DEFAULT_READERS,
    scheduler: str | None = None,
    path_map: Iterable[str] = (),
    allow_empty: bool = False,
    state: StrPath | None = None,
) -> Report:
    """Find the duplicates under one folder or several, as `axdup scan` does.

    The scan is added to the history. It waits while another command uses the state folder.
    Files that cannot be read are in the report's `skipped`; AxdupError means no scan was made.
    A folder that looks unplugged is there too, unless `allow_empty` says that it was emptied.
    """
    options = ScanOptions(
        extensions=as_strings(extensions),
        all_files=all_files,
        exclude=as_paths(exclude),
        min_size=min_size,
        full=full,
        similar=similar,
        videos=videos,
        rehash=rehash,
        ignore_inodes=ignore_inodes,
        readers=readers,
        references=as_paths(references),
        keep=as_paths(keep),
        scheduler=scheduler,
        path_map=as_strings(path_map),
    )
    with scan_folders(State(state), as_paths(paths), options, allow_empty=allow_empty) as finished:
        return finished.report()
