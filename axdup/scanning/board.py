"""Serve ExAx's board for the state folder."""

import socket
import time
from collections.abc import Callable
from typing import NoReturn

from axdup.catalogue.state_folder import State
from axdup.engine.server import hosting
from axdup.fs.errors import reason
from axdup.model.errors import AxdupError
from axdup.scanning import upkeep

_LOOPBACK = "127.0.0.1"  # the board has no login


def serve_board(state: State, port: int, on_ready: Callable[[str], object]) -> NoReturn:
    """Until it is interrupted. Port 0 is any free one, and `on_ready` is given the address."""
    port = _free_port(port)
    with state.locked(), state.explaining():
        upkeep.repair(state)
    # This server builds nothing, so it needs no lock, and scans go on beside it.
    with hosting(state, f"{_LOOPBACK}:{port}") as host:
        while host.process.poll() is None and not _is_listening(port):
            time.sleep(0.02)
        if host.process.poll() is None:
            on_ready(f"http://{_LOOPBACK}:{port}/")
        host.wait()
    raise AxdupError("The board's server stopped.")


def _free_port(port: int) -> int:
    try:
        with socket.create_server((_LOOPBACK, port)) as probe:
            _, bound = probe.getsockname()
    except OSError as error:
        raise AxdupError(f"Cannot use port {port}: {reason(error)}. Try --port.") from None
    return int(bound)


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_LOOPBACK, port)) == 0
