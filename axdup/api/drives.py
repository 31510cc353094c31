"""`axdup drives`, as Python functions."""

import os
from collections.abc import Iterable

from axdup.backups import drives as use_cases
from axdup.catalogue.state_folder import State
from axdup.model.arguments import StrPath
from axdup.model.drives import DriveStatus, DriveUpdate
from axdup.model.settings import DEFAULT_READERS


def drives(*, state: StrPath | None = None) -> tuple[DriveStatus, ...]:
    """List the drives by name, as `axdup drives` does."""
    return use_cases.list_drives(State(state))


def add_drive(
    name: str, path: StrPath, *, readers: int = DEFAULT_READERS, state: StrPath | None = None
) -> DriveUpdate:
    """Read every file in a folder, and remember it under a name, as `axdup drives add` does."""
    return use_cases.add(State(state), name, os.fsdecode(path), readers)


def update_drive(
    name: str,
    path: StrPath | None = None,
    *,
    allow_empty: bool = False,
    accept: StrPath | Iterable[StrPath] = (),
    readers: int = DEFAULT_READERS,
    state: StrPath | None = None,
) -> DriveUpdate:
    """Read what has changed on a drive, wherever it is mounted, as `axdup drives update` does."""
    given = None if path is None else os.fsdecode(path)
    paths = [accept] if isinstance(accept, (str, os.PathLike)) else accept
    accepted = list(map(os.fsdecode, paths))
    return use_cases.update(
        State(state), name, given, readers, allow_empty=allow_empty, accept=accepted
    )


def forget_drive(name: str, *, state: StrPath | None = None) -> None:
    """Drop a drive from the catalogue, as `axdup drives forget` does. Its files stay."""
    use_cases.forget(State(state), name)
