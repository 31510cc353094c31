"""The group of subcommands, and how their errors become one line and an exit code."""

import os
import sys
from importlib import import_module

import click

from axdup.cli import COMMANDS, COMMANDS_BY_JOB, exit_codes, interrupts
from axdup.cli.streams import say, silence
from axdup.display import quote
from axdup.fs.errors import reason
from axdup.model.errors import AxdupError

_EPILOG = """Each command has its own help, as in: axdup import --help

\b
For completion in bash, add this to ~/.bashrc. In zsh, write zsh_source.
  eval "$(_AXDUP_COMPLETE=bash_source axdup)"
"""


def _load(name: str) -> click.Command:
    command: click.Command = import_module(f"axdup.cli.{name}").command
    return command


class _Commands(click.Group):
    """Imports only the subcommand that runs, which keeps start-up short."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _load(cmd_name) if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        widest = max(map(len, COMMANDS))
        for job, names in COMMANDS_BY_JOB.items():
            rows = [(x.ljust(widest), _load(x).get_short_help_str(formatter.width)) for x in names]
            with formatter.section(job):
                formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
            sys.stdout.flush()
        except BrokenPipeError:  # caught here, since click would exit with 1, which has a meaning
            silence(sys.stdout)
            ctx.exit(exit_codes.BROKEN_PIPE)


@click.group(
    cls=_Commands, epilog=_EPILOG, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="axdup", message="%(prog)s %(version)s")
def axdup() -> None:
    """Keep each photo once, in its best version, and back it up.

    To see your duplicates, which changes nothing, run: axdup scan ~/Pictures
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
