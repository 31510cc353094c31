"""What the shell offers where a drive's name may stand."""

from contextlib import suppress
from typing import TYPE_CHECKING

import click

from axdup.catalogue.state_folder import as_state
from axdup.model.errors import AxdupError

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem


def drive_names(ctx: click.Context, _param: click.Parameter, typed: str) -> list[str]:
    from axdup.backups.drives import read_store  # which most commands do without

    with suppress(AxdupError, OSError):  # the command itself will tell what is wrong
        state = as_state(ctx.params.get("state"))
        if not state.has_old_scans():  # a key press starts no upgrade
            with read_store(state) as store:
                drives = store.drives() if store else []
            return [drive.name for drive in drives if drive.name.startswith(typed)]
    return []


def drives_or_folders(
    ctx: click.Context, param: click.Parameter, typed: str
) -> "list[str] | list[CompletionItem]":
    """The shell completes folders only if it is offered nothing else."""
    return drive_names(ctx, param, typed) or click.Path(file_okay=False).shell_complete(
        ctx, param, typed
    )
