"""`axdup retire`, as a Python function."""

from collections.abc import Iterable

from axdup.catalogue.state_folder import State
from axdup.model.arguments import StrPath, as_paths
from axdup.retiring import retire as retiring
from axdup.retiring.retire_records import Retired


def retire(
    folders: StrPath | Iterable[StrPath],
    archives: StrPath | Iterable[StrPath],
    *,
    apply: bool = False,
    state: StrPath | None = None,
) -> Retired:
    """Quarantine whole folders whose every file has a copy in an archive, as `axdup retire` does.

    Without `apply`, only say what would go. If the result is not `safe`, `left` says why.
    """
    return retiring.retire(State(state), as_paths(folders), as_paths(archives), apply=apply)
