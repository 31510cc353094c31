"""What a command that changes files asks of the system as a whole."""

import fcntl
import os
import resource

EXCLUSIVE_LOCK = fcntl.LOCK_EX
SHARED_LOCK = fcntl.LOCK_SH


def sync_all_disks() -> None:
    os.sync()


def most_open_files() -> int:
    soft_limit, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return soft_limit
