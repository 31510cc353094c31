"""The `axdup` command. One module for each subcommand, which only parses and prints."""

import os
import signal
import sys
from importlib import import_module

import click

from axdup.display import quote
from axdup.errors import AxdupError, reason

COMMANDS = (
    "scan",
    "review",
    "clean",
    "undo",
    "purge",
    "missing",
    "folders",
    "history",
    "diff",
    "board",
    "prune",
    "lines",
)


class _Commands(click.Group):
    """Imports only the subcommand that runs, which keeps start-up short."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"axdup.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
            sys.stdout.flush()
        except BrokenPipeError:  # caught here, since click would exit with 1, which has a meaning
            _silence_output()
            ctx.exit(128 + signal.SIGPIPE)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="axdup", message="%(prog)s %(version)s")
@click.option("--state", metavar="DIR", hidden=True)
def axdup(state: str | None) -> None:
    """Find duplicate photos and files. Start with: axdup scan ~/Pictures

    \b
    For completion in bash (or zsh, or fish), add this to the shell's start-up file:
      eval "$(_AXDUP_COMPLETE=bash_source axdup)"
    """


def _silence_output() -> None:
    """Python would otherwise try once more to flush what could not be written."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def main() -> None:
    try:
        sys.exit(axdup.main(prog_name="axdup", standalone_mode=False))
    except click.Abort:
        click.echo("Interrupted.", err=True)
        sys.exit(130)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(2)
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "axdup"
        message = f"{quote(error.format_message())} See `{command} --help`."
    except AxdupError as error:
        message = str(error)
    except OSError as error:
        where = f"{quote(os.fsdecode(error.filename))}: " if error.filename else ""
        message = f"{where}{reason(error)}."
        _silence_output()
    click.echo(f"axdup: {message}", err=True)
    sys.exit(2)
