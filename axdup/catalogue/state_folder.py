"""The state folder: the catalogue and the journals, with a format version and a lock."""

import errno
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import platformdirs

from axdup.display import quote
from axdup.fs.atomic import replacing
from axdup.fs.errors import reason
from axdup.fs.system import holding_lock
from axdup.model import stored_json
from axdup.model.errors import AxdupError, Unwritable

VERSION = 3  # version 2 had its scans outside the catalogue, and version 1 its digests too

_NO_WAIT = "AXDUP_NO_WAIT"
_refusing = ContextVar("refusing", default=False)

_MARKER = "axdup-state.json"
_UNWRITABLE = errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EACCES


@dataclass(frozen=True)
class _Marker:
    version: int


class State:
    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        on_wait: Callable[["State"], object] = lambda state: None,
        on_migrate: Callable[["State"], object] = lambda state: None,
    ) -> None:
        """`on_wait` is called before waiting for another command's lock. It may raise instead."""
        self._on_wait, self._on_migrate = on_wait, on_migrate
        chosen = path or os.environ.get("AXDUP_STATE") or _default_path()
        if Path(chosen).parts[:1] == ("~",) and os.path.expanduser("~") == "~":
            raise AxdupError(
                "There is no home folder to keep the state in. Set HOME, or give --state a folder."
            )
        self.path = Path(os.path.realpath(os.path.expanduser(chosen)))
        self.workdir = self.path / "workdir"
        self.journals = self.path / "cleans"

    def __fspath__(self) -> str:
        return str(self.path)

    def __str__(self) -> str:
        return quote(str(self.path))

    @contextmanager
    def locked(self, *, migrating: bool = True) -> Iterator[Self]:
        """Create or check the folder, and keep other commands out of it.

        A migration needs room, so a command that can free a full disk goes without `migrating`.
        """
        with ExitStack() as stack:
            with self.explaining():
                self._create()
                stack.enter_context(holding_lock(self.path / "lock", self._before_waiting))
                if not migrating and self.has_old_scans():
                    with suppress(OSError):
                        self._mark()
                else:
                    self.bring_up_to_date()
            yield self

    @contextmanager
    def scratch(self) -> Iterator[str]:
        """Under the lock: a folder for members that a decoder needs as files. It is then removed.

        So is whatever a command that was killed has left there.
        """
        folder = self.path / "unpacked"
        with self.explaining():
            folder.mkdir(exist_ok=True)
            own = tempfile.mkdtemp(dir=folder)
        try:
            yield own
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def bring_up_to_date(self) -> None:
        """Under the lock."""
        self._mark()
        self.workdir.mkdir(exist_ok=True)
        if self.has_old_scans():
            from axdup.catalogue.migration import migrate  # which loads numpy

            self._on_migrate(self)
            migrate(self.path)

    def _before_waiting(self) -> None:
        if _refusing.get() or os.environ.get(_NO_WAIT, "").lower() not in ("", "0", "no", "false"):
            raise AxdupError(
                f"Another axdup command is using {self}, and this one was told not to wait."
                " Try again when it has finished."
            )
        self._on_wait(self)

    def _create(self) -> None:
        try:
            self.path.mkdir(0o700, parents=True, exist_ok=True)
        except RecursionError:
            raise AxdupError(f"The state folder {self} is nested too deeply.") from None
        self._version()

    def _mark(self) -> None:
        """Before any other write, so that an older axdup never meets newer stores."""
        version = self._version()
        if not version:
            self.path.chmod(0o700)
        if version < VERSION:
            with replacing(self.path / _MARKER) as file:
                file.write(
                    f"{stored_json.dumps(_Marker(VERSION), format='axdup-state')}\n".encode()
                )

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise (Unwritable if error.errno in _UNWRITABLE else AxdupError)(
                f"Cannot use the state folder {self}: {reason(error)}."
                " Mend that, or choose another with --state."
            ) from None

    def check(self) -> bool:
        """For a command that only reads: whether there is a state. Only a migration locks it."""
        with self.explaining():
            exists = bool(self._version())
            if self.has_old_scans():
                with self.locked():
                    pass
        return exists

    def has_old_scans(self) -> bool:
        return any((self.path / name).exists() for name in ("urd.db", "accelerator.conf"))

    def _version(self) -> int:
        """The folder's version, or 0 if it is none yet. One that cannot become one is refused."""
        names = set(os.listdir(self.path)) if self.path.exists() else set()
        if _MARKER not in names:
            if any(n not in ("lock", "lost+found") and not n.startswith(".axdup-") for n in names):
                raise AxdupError(f"{self} has other files. Give --state a new or empty folder.")
            return 0
        try:
            version = stored_json.loads((self.path / _MARKER).read_bytes(), _Marker).version
        except ValueError:
            raise AxdupError(f"{_MARKER} in {self} is damaged. Restore it from a backup.") from None
        if version > VERSION:
            raise AxdupError(f"{self} was written by a newer axdup. Upgrade, or use --state.")
        return version


def as_state(given: str | os.PathLike[str] | None) -> State:
    """A program gives a path. A command gives a State, which tells the user of a wait."""
    return given if isinstance(given, State) else State(given)


@contextmanager
def no_wait() -> Iterator[None]:
    """In this `with` block, a function raises AxdupError where it would wait for another command.

    It holds for the calling thread only.
    """
    token = _refusing.set(True)
    try:
        yield
    finally:
        _refusing.reset(token)


def _default_path() -> str:
    try:
        return platformdirs.user_state_dir("axdup")
    except RuntimeError:  # with no home, some releases raise this and others leave the ~
        return "~"
