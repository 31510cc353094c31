"""Go through a tree of folders. A scan, which has millions of files to list, has a faster way."""

import os
from collections.abc import Callable, Iterator


def walk_tree(
    top: str,
    enter: Callable[[str], bool] = lambda folder: True,
    on_error: Callable[[str, OSError], object] = lambda folder, error: None,
    *,
    by_name: bool = False,
) -> Iterator[os.DirEntry[str]]:
    """All that lies below the top, folders included, a folder at a time. No symlink is followed.

    `enter` is asked about each subfolder just before it would be listed. `on_error` hears of a
    folder that cannot be. Unlike `os.walk` this does not recurse, and so takes any depth.
    """
    pending = [top]
    while pending:
        folder = pending.pop()
        try:
            if folder != top and not enter(folder):
                continue
            with os.scandir(folder) as entries:
                for entry in sorted(entries, key=lambda x: x.name) if by_name else entries:
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
                    yield entry
        except OSError as error:
            on_error(folder, error)
