"""Results go to standard output or a file; progress and warnings to standard error."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import click

from axdup.cli.streams import say as say
from axdup.cli.streams import silence
from axdup.engine.state import State
from axdup.fs.atomic import replacing
from axdup.fs.errors import reason
from axdup.model.display import quote
from axdup.model.errors import AxdupError
from axdup.model.filetypes import MEDIA_EXTENSIONS


def after_changes(parts: Iterable[str]) -> None:
    """Write the output of a command that has changed files.

    If that fails, exit with 3, or 141 for a broken pipe. A 2 would say that nothing was done.
    """
    text = "".join(parts)
    try:
        _write_standard_output([os.fsencode(text)])
    except OSError as error:
        silence(sys.stdout)
        say(f"axdup: Cannot write to standard output: {reason(error)}. The changes were made.")
        say(text.rstrip("\n").rpartition("\n")[2])
        broken_pipe = isinstance(error, BrokenPipeError)
        raise SystemExit(128 + signal.SIGPIPE if broken_pipe else 3) from None


def _write_standard_output(chunks: Iterable[bytes]) -> None:
    sys.stdout.flush()
    with open(sys.stdout.fileno(), "wb", closefd=False) as stream:
        stream.writelines(chunks)


def waiting_for(state: State) -> Callable[[], None]:
    return lambda: say(f"Waiting for another axdup command to finish with {state}.")


def locked(state: State) -> AbstractContextManager[State]:
    return state.locked(waiting_for(state))


def open_page(address: str, for_browser: str | None) -> None:
    click.echo(address)
    say("Press Ctrl-C to stop.")
    # With no display, `webbrowser` would take over the terminal with a text browser.
    has_display = sys.platform == "darwin" or {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ)
    if for_browser and has_display:
        import webbrowser

        # Some browsers do not return until they are closed.
        threading.Thread(target=webbrowser.open, args=[for_browser], daemon=True).start()


class Output:
    """Checked when it is made, so that a bad name is refused before the work and not after."""

    def __init__(self, path: str | None = None) -> None:
        self.path = None if path == "-" else path
        self.is_terminal = not self.path and sys.stdout.isatty()
        self.show: Callable[[str], str] = quote if self.is_terminal else str
        if not self.path:
            return
        if os.path.isfile(self.path) and self.path.rpartition(".")[2].lower() in MEDIA_EXTENSIONS:
            raise AxdupError(f"{quote(self.path)} looks like a photo or video. Use another name.")
        folder = os.path.dirname(os.path.realpath(self.path))
        if not os.path.exists(self.path) and not os.access(folder, os.W_OK):
            raise AxdupError(f"Cannot write {quote(self.path)}: no such writable folder.")

    def write(self, parts: Iterable[str]) -> None:
        chunks = map(os.fsencode, parts)
        if not self.path:
            try:
                _write_standard_output(chunks)
            except BrokenPipeError:
                raise
            except OSError as error:
                raise AxdupError(f"Cannot write to standard output: {reason(error)}.") from None
            return
        special = os.path.exists(self.path) and not os.path.isfile(self.path)
        try:
            with open(self.path, "wb") if special else replacing(self.path) as file:
                file.writelines(chunks)
        except OSError as error:
            raise AxdupError(f"Cannot write {quote(self.path)}: {reason(error)}.") from None


class Bar:
    def __init__(self) -> None:
        self._bar: Any = None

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
        yield bar
    finally:
        if bar:
            bar.close()
