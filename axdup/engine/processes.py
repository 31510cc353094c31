"""End everything that a private server started.

ExAx puts its jobs and helpers in process groups of their own, but all stay in one session.
"""

import os
import time
from contextlib import suppress

import psutil


def end_session(session: int, *, working_in: str | None = None) -> None:
    """`working_in` guards against a session id that has since gone to someone else."""
    while found := _members(session, working_in):
        for process in found:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        time.sleep(0.002)


def _members(session: int, working_in: str | None) -> list[psutil.Process]:
    members = []
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            if pid != os.getpid() and os.getsid(pid) == session:
                process = psutil.Process(pid)
                ours = not working_in or f"{process.cwd()}/".startswith(f"{working_in}/")
                if ours and process.status() != psutil.STATUS_ZOMBIE:
                    members.append(process)
    return members
