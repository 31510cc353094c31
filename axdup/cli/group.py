"""The group of subcommands, and how their errors become one line and an exit code."""

import os
import sys
from importlib import import_module

import click

from axdup.cli import COMMANDS, exit_codes, interrupts
from axdup.cli.streams import say, silence
from axdup.display import quote
from axdup.fs.errors import reason
from axdup.model.errors import AxdupError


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
            silence(sys.stdout)
            ctx.exit(exit_codes.BROKEN_PIPE)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="axdup", message="%(prog)s %(version)s")
def axdup() -> None:
    """Find duplicate photos and files. Start with: axdup scan ~/Pictures

    \b
    For completion in bash (or zsh, or fish), add this to the shell's start-up file:
      eval "$(_AXDUP_COMPLETE=bash_source axdup)"
    """
    interrupts.unwind()  # the subcommand is imported, and its work comes next


def run() -> None:
    try:
        sys.exit(axdup.main(prog_name="axdup", standalone_mode=False))
    except click.Abort:
        raise KeyboardInterrupt from None
    except click.exceptions.NoArgsIsHelpError as error:
        say(error.format_message())
        sys.exit(exit_codes.NOTHING_DONE)
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "axdup"
        message = f"{quote(error.format_message())} See `{command} --help`."
    except AxdupError as error:
        message = str(error)
    except OSError as error:
        where = f"{quote(os.fsdecode(error.filename))}: " if error.filename else ""
        message = f"{where}{reason(error)}."
        silence(sys.stdout)
    say(f"axdup: {message}")
    sys.exit(exit_codes.NOTHING_DONE)
