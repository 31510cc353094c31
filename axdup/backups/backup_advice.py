"""The words of the commands that `status` and `copies` advise."""

from contextlib import suppress

from axdup.catalogue.state_folder import State
from axdup.model.errors import AxdupError

ANOTHER_DISK = "/path/on/another/disk"


def backup_command(archive: str, backup: str, *, apply: bool = True) -> tuple[str, ...]:
    """A folder that the user has yet to choose is only planned for, in case it is pasted as is."""
    words = "axdup", "backup", archive, backup
    return (*words, "--apply") if apply and backup != ANOTHER_DISK else words


def state_options(state: State) -> tuple[str, ...]:
    with suppress(AxdupError):  # with no home folder, there is no default
        if state.path == State(None).path:
            return ()
    return "--state", str(state.path)
