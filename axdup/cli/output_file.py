"""Save a command's result to a file."""

import os
from collections.abc import Iterable

from axdup.display import quote
from axdup.fs.atomic import replacing
from axdup.fs.errors import reason
from axdup.model.errors import AxdupError
from axdup.model.filetypes import MEDIA_EXTENSIONS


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
