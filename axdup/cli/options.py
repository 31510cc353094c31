"""Options that several subcommands share."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from axdup.engine.state import State
from axdup.model.errors import AxdupError
from axdup.model.settings import Settings
from axdup.model.sizes import parse_size
from axdup.scanning.excludes import resolve_excludes
from axdup.scanning.settings import resolve_extensions, resolve_roots

F = TypeVar("F", bound=Callable[..., Any])

FOLDER = click.Path(file_okay=False, readable=False)


class Size(click.ParamType):  # type: ignore[type-arg]
    name = "size"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        try:
            return parse_size(str(value))
        except AxdupError as error:
            self.fail(str(error), param, ctx)


def together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def apply(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


state = click.option(
    "--state",
    type=FOLDER,
    metavar="DIR",
    callback=lambda ctx, _, value: State(value or ctx.find_root().params.get("state")),
    help="Where digests and history are kept. Default: $AXDUP_STATE, or your state folder.",
)


report = click.option(
    "--report",
    type=click.Path(path_type=Path, readable=False),
    help="A JSON report to use in place of the latest scan.",
)


allow_empty = click.option(
    "--allow-empty", is_flag=True, help="A folder that is now empty was emptied, not unplugged."
)


def output(*formats: str) -> Callable[[F], F]:
    return together(
        click.option(
            "--format", "style", type=click.Choice(formats), default="text", help="Default: text."
        ),
        click.option("-o", "--output", type=click.Path(dir_okay=False), help="Write to this file."),
    )


filters = together(
    click.option("--ext", multiple=True, metavar="EXT...", help="Only these extensions."),
    click.option("--all-files", is_flag=True, help="Any file type."),
    click.option("--exclude", multiple=True, metavar="GLOB", help="Leave these out. Repeats."),
    click.option("--min-size", type=Size(), default=0, help="Leave out smaller files, as in 10MB."),
    click.option("--rehash", is_flag=True, help="Trust no stored digest, and report corruption."),
    click.option(
        "--ignore-inodes",
        is_flag=True,
        help="For FAT and network shares: trust a digest by path, size and mtime alone.",
    ),
    click.option(
        "--readers",
        type=int,
        default=Settings.readers,
        metavar="N",
        help=f"Files read at once. Default: {Settings.readers}; a spinning disk wants 1.",
    ),
)


def settings_from(
    paths: Sequence[str],
    *,
    ext: tuple[str, ...],
    all_files: bool,
    exclude: Sequence[str] = (),
    **others: Any,
) -> Settings:
    return Settings(
        resolve_roots(paths),
        resolve_extensions(ext, all_files),
        resolve_excludes(exclude, paths),
        **others,
    )


class FilteringCommand(click.Command):
    """Lets `--ext` take several values, which click's options cannot."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spelled: list[str] = []
        for word in args:
            follows = spelled[-2:-1] == ["--ext"] and "--" not in spelled
            if follows and re.fullmatch(r"(\*?\.)?[A-Za-z0-9]{1,8},?", word):
                spelled += [] if os.path.isdir(word) else ["--ext"]
            spelled.append(word)
        return super().parse_args(ctx, spelled)
