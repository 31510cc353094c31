"""The scan, as a Python function."""

from collections.abc import Iterable

from axdup.engine.run import run_scan
from axdup.engine.state import State
from axdup.model.arguments import StrPath, as_paths, as_strings
from axdup.model.report import Report
from axdup.model.settings import Settings
from axdup.scanning.cluster_settings import resolve_cluster
from axdup.scanning.excludes import resolve_excludes
from axdup.scanning.settings import resolve_extensions, resolve_roots, resolve_rules


def scan(
    paths: StrPath | Iterable[StrPath],
    *,
    extensions: Iterable[str] = (),
    all_files: bool = False,
    exclude: Iterable[str] = (),
    min_size: int = 0,
    full: bool = False,
    similar: bool = False,
    rehash: bool = False,
    ignore_inodes: bool = False,
    references: StrPath | Iterable[StrPath] = (),
    keep: Iterable[str] = (),
    readers: int = Settings.readers,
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
    references = as_paths(references)
    roots = [*as_paths(paths), *references]
    settings = Settings(
        roots=resolve_roots(roots),
        references=resolve_roots(references) if references else (),
        keep=resolve_rules(as_strings(keep)),
        extensions=resolve_extensions(as_strings(extensions), all_files),
        exclude=resolve_excludes(as_paths(exclude), roots),
        min_size=min_size,
        quick=not full,
        similar=similar,
        rehash=rehash,
        ignore_inodes=ignore_inodes,
        readers=readers,
        cluster=resolve_cluster(scheduler, as_strings(path_map)),
    )
    with State(state).locked() as folder:
        return run_scan(folder, settings, allow_empty=allow_empty).report()
