"""Options that several subcommands share."""

import os
import re
import sys
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import click
import msgspec

from axdup.catalogue.state_folder import State, no_wait
from axdup.cli import completion
from axdup.cli.terminal import say, tell_of_wait
from axdup.model.arguments import as_duration, parse_size
from axdup.model.errors import AxdupError
from axdup.model.settings import DEFAULT_READERS, ScanOptions

F = TypeVar("F", bound=Callable[..., object])

FOLDER = click.Path(file_okay=False, readable=False)
SOURCE = click.Path(readable=False)  # a folder, or a zip or tar file
TABLE_STYLES = ("csv", "fdupes")  # these have no room for remarks, which go to standard error

_EXTENSION = re.compile(r"(\*?\.)?[A-Za-z0-9]{1,8},?")


class _Parsed(click.ParamType):  # type: ignore[type-arg]
    def __init__(self, name: str, parse: Callable[[str], object]) -> None:
        self.name, self._parse = name, parse

    def convert(
        self, value: object, param: click.Parameter | None, ctx: click.Context | None
    ) -> object:
        try:
            return self._parse(value) if isinstance(value, str) else value
        except AxdupError as error:
            self.fail(str(error), param, ctx)


SIZE = _Parsed("size", parse_size)
DURATION = _Parsed("duration", as_duration)


def together(*decorators: Callable[[F], F]) -> Callable[[F], F]:
    def apply(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def _state(ctx: click.Context, _param: click.Parameter, value: str | None) -> State:
    def on_wait(state: State) -> None:
        if not ctx.params.get("quiet"):
            tell_of_wait(state)

    def on_migrate(state: State) -> None:
        if not ctx.params.get("quiet") and sys.stderr.isatty():
            say(f"Upgrading {state}. This happens once, and a long history takes a while.")

    return State(value, on_wait, on_migrate)


def _no_wait(ctx: click.Context, _param: click.Parameter, value: bool) -> None:
    if value:
        ctx.find_root().with_resource(no_wait())


_state_folder = click.option(
    "--state",
    type=FOLDER,
    metavar="DIR",
    callback=_state,
    help="Where checksums and history are kept. Default: $AXDUP_STATE, or your state folder.",
)


def state(command: F) -> F:
    flag = click.option(
        "--no-wait",
        is_flag=True,
        expose_value=False,
        callback=_no_wait,
        help="Fail if another command is using the state folder. Or set AXDUP_NO_WAIT=1.",
    )
    return _state_folder(flag(command))


# With it, `state` waits in silence. The command holds back its progress bar and its good news.
quiet = click.option("-q", "--quiet", is_flag=True, help="Print nothing when all is well.")


def readers(default: int) -> Callable[[F], F]:
    text = f"Files read at once. Default: {default}; a spinning disk wants 1."
    return click.option("--readers", type=int, default=default, metavar="N", help=text)


report = click.option(
    "--report",
    type=click.Path(path_type=Path, readable=False),
    help="A JSON report to use in place of the latest scan.",
)


archives = click.option(
    "--in",
    "archives",
    multiple=True,
    required=True,
    type=FOLDER,
    metavar="ARCHIVE",
    shell_complete=completion.drives_or_folders,
    help="The folder, or the name of the drive, that should have it all. Repeats.",
)


libraries = click.option(
    "--library",
    "libraries",
    multiple=True,
    type=click.Path(readable=False),
    metavar="FILE",
    help="A photo manager's library that is not found by itself. Repeats.",
)


allow_empty = click.option(
    "--allow-empty", is_flag=True, help="A folder that is now empty was emptied, not unplugged."
)


def output(*formats: str) -> Callable[[F], F]:
    return together(
        click.option(
            "--format", "style", type=click.Choice(formats), default="text", help="Default: text."
        ),
        click.option(
            "-o", "--output", type=click.Path(dir_okay=False), help="Write the result here."
        ),
    )


def reading(command: F) -> F:
    add: Callable[[F], F] = together(
        click.option(
            "--ignore-inodes",
            is_flag=True,
            help="For FAT and network shares: tell a change by path, size and time alone.",
        ),
        readers(DEFAULT_READERS),
    )
    return add(command)


def filters(command: F) -> F:
    add: Callable[[F], F] = together(
        click.option(
            "--ext", "extensions", multiple=True, metavar="EXT...", help="Only these extensions."
        ),
        click.option("--all-files", is_flag=True, help="Any file type."),
        click.option("--exclude", multiple=True, metavar="GLOB", help="Leave these out. Repeats."),
        click.option(
            "--min-size", type=SIZE, default=0, help="Leave out smaller files, as in 10MB."
        ),
        click.option(
            "--rehash", is_flag=True, help="Read again what looks unchanged, and report damage."
        ),
        reading,
    )
    return add(command)


class Command(click.Command):
    """Its help opens with examples."""

    def __init__(self, *args: Any, examples: list[str], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.examples = examples

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write_heading("Examples" if len(self.examples) > 1 else "Example")
        for example in self.examples:
            formatter.write(f"  {example}\n")  # unwrapped, so that it can be pasted
        formatter.write_paragraph()
        super().format_help(ctx, formatter)


class FilteringCommand(Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Lets `--ext` take several values, which click's options cannot."""
        spelled: list[str] = []
        for word in args:
            follows_ext = spelled[-2:-1] == ["--ext"] and "--" not in spelled
            if follows_ext and _EXTENSION.fullmatch(word) and not os.path.isdir(word):
                spelled.append("--ext")
            spelled.append(word)
        return super().parse_args(ctx, spelled)


class ScanningCommand(FilteringCommand):
    """Its function gets the scan's options as one record, `asked`."""

    def invoke(self, ctx: click.Context) -> object:
        names = {field.name for field in fields(ScanOptions)} & set(ctx.params)
        given = {name: ctx.params.pop(name) for name in names}
        ctx.params["asked"] = msgspec.convert(given, ScanOptions)
        return super().invoke(ctx)
