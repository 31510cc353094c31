"""The process that hosts a private server: `python -m axdup.engine.host RUN_DIR TASK`.

It runs in the state folder, as leader of a new session. TASK is a build script, or the address
to serve the board on. When standard input closes, the command is gone, and the session is ended.
"""

import multiprocessing
import os
import shutil
import signal
import socket
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterable
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

from accelerator import board, configfile, control, g, server, shell
from accelerator.build import main as ax_run
from accelerator.job import WORKDIRS

from axdup.catalogue.state_folder import WORKDIR
from axdup.engine.exax import Config
from axdup.engine.server import SERVER_DIED


class _InlinePool:
    """Loads jobs in the server itself. Starting ExAx's pool takes longer than most loads."""

    def __init__(self, **_: object) -> None:
        self.imap = self.imap_unordered = self._map

    def _map(
        self, function: Callable[..., object], items: Iterable[object], **_: object
    ) -> Iterable[object]:
        return map(function, items)

    def close(self) -> None:
        pass


def _configure(run_dir: str) -> Config:
    shell.setup(os.path.abspath("accelerator.conf"))
    config = shell.cfg
    # The state's path may not be UTF-8, which the engine cannot take. It sees only an alias.
    alias = os.path.join(run_dir, "axdup")
    os.symlink(os.getcwd(), alias)
    config.workdirs[WORKDIR] = WORKDIRS[WORKDIR] = f"{alias}/workdir"
    config.project_directory = config.input_directory = sys.path[0] = alias
    config.result_directory = f"{alias}/results"
    return config


def _end_with_command(run_dir: str) -> None:
    def watch() -> None:
        os.read(0, 1)
        from axdup.engine.processes import end_session

        shutil.rmtree(run_dir, ignore_errors=True)
        end_session(os.getsid(0))
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _serve(config: Config, run_dir: str) -> None:
    control.multiprocessing = SimpleNamespace(Pool=_InlinePool)
    server.board = SimpleNamespace(run=lambda _: None)
    # The server polls for the end of each job, at a pace that shows in a scan of a few seconds.
    server.time = SimpleNamespace(time=time.time, sleep=lambda seconds: time.sleep(seconds / 10))
    _end_with_command(run_dir)  # here too, in case the host is killed along with the command
    try:
        server.main(["server"], config)
    finally:
        traceback.print_exc()
        os._exit(1)


def _wait_for(path: str) -> None:
    while True:
        with socket.socket(socket.AF_UNIX) as probe:
            if probe.connect_ex(path) == 0:
                return
        time.sleep(0.005)


def _end_with_server(pid: int) -> threading.Thread:
    def watch() -> None:
        killed = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) < 0
        os._exit(SERVER_DIED if killed else 1)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    return watcher


def _show_board(config: Config, run_dir: str, address: str) -> None:
    # The board follows only absolute links, and the state's are relative.
    shown = Path(run_dir, "results")
    shown.mkdir()
    for link in Path(config.result_directory).iterdir():
        (shown / link.name).symlink_to(os.path.normpath(link.parent / link.readlink()))
    config.result_directory = str(shown)
    config.board_listen = configfile.resolve_listen(address)[0]
    board.run(config)


def main(run_dir: str, task: str) -> int:
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR1})  # as `ax` does
    multiprocessing.set_start_method("fork")
    g.running = "shell"
    config = _configure(run_dir)
    if not (pid := os.fork()):
        _serve(config, run_dir)
    _end_with_command(run_dir)
    watcher = _end_with_server(pid)
    if ":" not in task:
        import_module(task)  # while the server starts
    _wait_for(config.listen)
    _wait_for(config.urd_listen)
    if ":" in task:
        _show_board(config, run_dir, task)
    code = 1
    try:
        code = int(ax_run(["run", "--quick", "--quiet", task], config))
    finally:
        if code:  # if the server's death was the cause, the watcher's exit code says so
            watcher.join(0.5)
    return code


if __name__ == "__main__":
    os._exit(main(*sys.argv[1:]))
