"""`axdup board`: open ExAx's board."""

import click

from axdup.catalogue.state_folder import State
from axdup.cli import options, terminal
from axdup.scanning.board import serve_board


@click.command("board")
@click.option("--port", type=click.IntRange(0, 65535), default=8520, help="Default: 8520.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@options.state
def command(port: int, no_browser: bool, state: State) -> None:
    """Open the ExAx board: the jobs, data and code behind each scan.

    The board has no login. While it runs, anyone on this machine can read your file names.
    """

    def open_page(address: str) -> None:
        terminal.open_page(address, None if no_browser else address)

    serve_board(state, port, open_page)
