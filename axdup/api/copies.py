"""`axdup copies`, as a Python function."""

from collections.abc import Iterable
from dataclasses import replace

from axdup.backups.copies import find_copies
from axdup.backups.copies_records import Copies
from axdup.catalogue.state_folder import State
from axdup.model.arguments import StrPath, as_paths


def copies(
    paths: StrPath | Iterable[StrPath] = (),
    *,
    fewer_than: int | None = None,
    state: StrPath | None = None,
) -> Copies:
    """Count the copies of files or folders, or of all that is on drives, as `axdup copies` does."""
    with find_copies(State(state), as_paths(paths), fewer_than) as (answer, contents):
        return replace(answer, contents=tuple(contents))
