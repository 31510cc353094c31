"""Results go to standard output or a file; progress and warnings to standard error."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NoReturn

import click

from axdup.catalogue.state_folder import State
from axdup.cli import exit_codes
from axdup.cli.streams import say as say
from axdup.cli.streams import silence
from axdup.display import quote
from axdup.fs.atomic import replacing
from axdup.fs.errors import reason
from axdup.fs.progress import shown_to
from axdup.model.errors import AxdupError
from axdup.model.filetypes import MEDIA_EXTENSIONS

if TYPE_CHECKING:
    from tqdm import tqdm


def warn(warning: str) -> None:
    say(f"Warning: {warning}")


def say_lines(lines: Iterable[str]) -> None:
    if text := "".join(lines).strip():
        say(text)


def after_changes(parts: Iterable[str], file: "OutputFile | None" = None) -> None:
    """Write the output of a command that has changed files.

    If that fails, exit with 3, or 141 for a broken pipe. A 2 would say that nothing was done.
    """
    last_line = ""

    def chunks() -> Iterator[bytes]:
        nonlocal last_line
        for text in parts:
            last_line += text
            last_line = last_line[last_line.rstrip("\n").rfind("\n") + 1 :]
            yield os.fsencode(text)

    unwritten = chunks()
    try:
        (file.write if file else _write_standard_output)(unwritten)
    except (AxdupError, OSError) as error:
        silence(sys.stdout)
        failure = _not_written(error) if isinstance(error, OSError) else error
        say(f"axdup: {failure} The changes were made.")
        deque(unwritten, maxlen=0)  # on to its last line
        say(last_line.rstrip("\n"))
        broken_pipe = isinstance(error, BrokenPipeError)
        raise SystemExit(exit_codes.BROKEN_PIPE if broken_pipe else exit_codes.INCOMPLETE) from None


def _not_written(error: OSError) -> AxdupError:
    return AxdupError(f"Cannot write to standard output: {reason(error)}.")


def _write_standard_output(chunks: Iterable[bytes]) -> None:
    sys.stdout.flush()
    with open(sys.stdout.fileno(), "wb", closefd=False) as stream:
        stream.writelines(chunks)


def tell_of_wait(state: State) -> None:
    say(f"Waiting for another axdup command to finish with {state}.")


def open_page(address: str, for_browser: str | None) -> None:
    click.echo(address)
    say("Press Ctrl-C to stop.")
    # With no display, `webbrowser` would take over the terminal with a text browser.
    has_display = sys.platform == "darwin" or {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ)
    if for_browser and has_display:
        import webbrowser

        # Some browsers do not return until they are closed.
        threading.Thread(target=webbrowser.open, args=[for_browser], daemon=True).start()


class OutputFile:
    """Checked when it is made, so that a bad name is refused before the work and not after."""

    def __init__(self, path: str) -> None:
        self._path = path
        _, _, extension = path.rpartition(".")
        if os.path.isfile(path) and extension.lower() in MEDIA_EXTENSIONS:
            raise AxdupError(f"{quote(path)} looks like a photo or video. Use another name.")
        folder = os.path.dirname(os.path.realpath(path))
        if not os.path.exists(path) and not os.access(folder, os.W_OK):
            raise AxdupError(f"Cannot write {quote(path)}: no such writable folder.")

    def write(self, chunks: Iterable[bytes]) -> None:
        """A regular file appears whole or stays as it was."""
        is_special = os.path.exists(self._path) and not os.path.isfile(self._path)
        try:
            with open(self._path, "wb") if is_special else replacing(self._path) as file:
                file.writelines(chunks)
        except OSError as error:
            raise AxdupError(f"Cannot write {quote(self._path)}: {reason(error)}.") from None


class Output:
    """Made before the work, so that a bad file name is refused at once."""

    def __init__(self, path: str | None, quiet: bool = False) -> None:
        self.file = OutputFile(path) if path and path != "-" else None
        self.is_quiet = quiet and not self.file  # a file always gets the whole result
        self.is_terminal = not self.file and sys.stdout.isatty()
        self.show: Callable[[str], str] = quote if self.is_terminal else str

    def write(self, parts: Iterable[str], *, changed: bool = False) -> None:
        """`changed` says that the command has changed files."""
        if changed:
            after_changes(parts, self.file)
            return
        chunks = map(os.fsencode, parts)
        if self.file:
            self.file.write(chunks)
            return
        try:
            _write_standard_output(chunks)
        except BrokenPipeError:
            raise
        except OSError as error:
            raise _not_written(error) from None


class Bar:
    def __init__(self) -> None:
        self._bar: tqdm[NoReturn] | None = None

    def stage(self, name: str, total: int = 0, unit: str = "B") -> None:
        from tqdm import tqdm

        self.close()
        self._bar = tqdm(
            desc=name,
            total=total or None,
            unit=unit,
            unit_scale=unit == "B",
            unit_divisor=1024,
            miniters=0,
            smoothing=0.05,
            leave=False,
            dynamic_ncols=True,
            bar_format=None if unit else "{desc} [{elapsed}]",
        )

    def advance(self, amount: int) -> None:
        if self._bar is not None:
            self._bar.update(amount)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


@contextmanager
def progress_bar(wanted: bool = True) -> Iterator[Bar | None]:
    bar = Bar() if wanted and sys.stderr.isatty() else None
    try:
        with shown_to(bar):
            yield bar
    finally:
        if bar:
            bar.close()
