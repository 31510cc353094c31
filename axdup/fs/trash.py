"""The desktop's trash."""

import os


def move_to_trash(path: str) -> None:
    # The specification says to ignore an empty or relative value. send2trash takes it as it is.
    if not os.path.isabs(os.environ.get("XDG_DATA_HOME", "/")):
        del os.environ["XDG_DATA_HOME"]
    from send2trash import send2trash  # which reads the variable

    send2trash(os.fsencode(path))
