import socket
import time

import click

from axdup.cli import options, terminal
from axdup.engine import upkeep
from axdup.engine.server import hosting
from axdup.engine.state import State
from axdup.fs.errors import reason
from axdup.model.errors import AxdupError


@click.command("board")
@click.option("--port", type=click.IntRange(0, 65535), default=8520, help="Default: 8520.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@options.state
def command(port: int, no_browser: bool, state: State) -> None:
    """Open the ExAx board: the jobs, data and code behind each scan.

    The board has no login. While it runs, anyone on this machine can read your file names.
    """
    try:
        with socket.create_server(("127.0.0.1", port)) as probe:
            port = probe.getsockname()[1]
    except OSError as error:
        raise AxdupError(f"Cannot use port {port}: {reason(error)}. Try --port.") from None
    with terminal.locked(state), state.explaining():
        upkeep.repair(state)
    # This server builds nothing, so it needs no lock, and scans go on beside it.
    with hosting(state, f"127.0.0.1:{port}") as host:
        while host.process.poll() is None and not _listening(port):
            time.sleep(0.02)
        if host.process.poll() is None:
            address = f"http://127.0.0.1:{port}/"
            terminal.open_page(address, None if no_browser else address)
        host.wait()
    raise AxdupError("The board's server stopped.")


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
