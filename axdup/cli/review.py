import os
from pathlib import Path

import click

from axdup.catalogue.state_folder import State
from axdup.cli import next_steps, options, terminal
from axdup.review.review import open_review
from axdup.web.server import PageAddress, serve


@click.command("review", cls=options.Command, examples=["axdup review"])
@options.report
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="Default: any free one.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@options.state
def command(report: Path | None, port: int, no_browser: bool, state: State) -> None:
    """Look at the duplicates in a browser, and choose what stays.

    Choices are saved at once, and `axdup clean` follows them. Only someone on this machine who
    has the printed address can open the page. From another machine, use an SSH tunnel.
    """

    def announce(address: PageAddress) -> None:
        if "SSH_CONNECTION" in os.environ:
            tunnel = f"ssh -L {address.port}:127.0.0.1:{address.port} HOST"
            terminal.say(f"On your own machine, run this first: {tunnel}")
        terminal.open_page(address.lasting, None if no_browser else address.once)

    review = open_review(state, str(report) if report else None)
    serve(review, port, announce)  # returns on Ctrl-C
    next_steps.suggest(f"{next_steps.axdup('clean')} shows a plan that follows your choices.")
    raise click.Abort
