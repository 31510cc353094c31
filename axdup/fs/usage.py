"""The space that a folder takes on its disk."""

import os
from pathlib import Path

_BLOCK = 512  # the unit of st_blocks, whatever the file system's own


def bytes_used(top: Path) -> int:
    return _BLOCK * sum(
        os.lstat(os.path.join(folder, name)).st_blocks
        for folder, folders, files in os.walk(top)
        for name in folders + files
    )
