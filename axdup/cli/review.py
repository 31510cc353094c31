import logging
import os
import socket
from pathlib import Path

import click

from axdup.cli import options, terminal
from axdup.engine import history
from axdup.engine.state import State
from axdup.model.errors import AxdupError


@click.command("review")
@options.report
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="Default: any free one.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@options.state
def command(report: Path | None, port: int, no_browser: bool, state: State) -> None:
    """Look at the duplicates in a browser, and choose what stays.

    Choices are saved at once, and `axdup clean` follows them. Only someone on this machine who
    has the printed address can open the page. From another machine, use an SSH tunnel.
    """
    import waitress  # here, since `axdup --help` loads every command

    from axdup.web.app import make_app
    from axdup.web.guard import Guard
    from axdup.web.session import Session

    with terminal.locked(state):  # only while loading, so that scans and cleans can go on
        session = Session(history.report_from(state, report), state)
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        why = os.strerror(error.errno or 0)
        raise AxdupError(f"Cannot use port {port}: {why}. Try another --port.") from None
    port, guard = listener.getsockname()[1], Guard(make_app(session))
    logging.getLogger("waitress").setLevel(logging.ERROR)  # it warns of every queued request
    server = waitress.create_server(
        guard, sockets=[listener], threads=8, max_request_body_size=2**20
    )
    base = f"http://127.0.0.1:{port}"
    if "SSH_CONNECTION" in os.environ:
        terminal.say(f"On your own machine, run this first: ssh -L {port}:127.0.0.1:{port} HOST")
    terminal.open_page(f"{base}/{guard.token}/", None if no_browser else f"{base}/{guard.ticket}")
    server.run()  # returns on Ctrl-C
    raise click.Abort
