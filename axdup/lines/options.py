"""What `axdup lines` is asked to do."""

import os
from dataclasses import dataclass

from axdup.display import quote
from axdup.lines.budget import DEFAULT_MEMORY
from axdup.lines.records import Form, Layout
from axdup.model.errors import AxdupError

_MOST_FIELDS = 1_000_000
_OF_TABLES = (",", ";", "|", "\t")  # the delimiters with which spreadsheets write quotes


@dataclass(frozen=True, kw_only=True)
class LineOptions:
    """Checked when it is made, so that bad ones are refused before any work."""

    patterns: tuple[str, ...] = ()
    memory: int = DEFAULT_MEMORY
    tmp_dir: str | None = None
    raw: bool = False
    keep_order: bool = False
    count: bool = False
    not_in: tuple[str, ...] = ()
    key: int | None = None
    delimiter: str | None = None
    zero_terminated: bool = False

    def __post_init__(self) -> None:
        if self.memory < 1:
            raise AxdupError("The memory budget must be above 0.")
        if self.tmp_dir and not os.path.isdir(self.tmp_dir):
            raise AxdupError(f"No folder {quote(self.tmp_dir)} for temporary files.")
        if self.key is not None and not 1 <= self.key <= _MOST_FIELDS:
            raise AxdupError(f"--key must be from 1 to {_MOST_FIELDS:,}, not {self.key}.")
        if self.delimiter is None:
            return
        if self.key is None:
            raise AxdupError("--delimiter needs --key, to say which field counts.")
        if len(self._delimiter) != 1:
            raise AxdupError(f"--delimiter must be one character, not {len(self._delimiter)}.")
        if self.layout.delimiter == self.layout.end:
            raise AxdupError("--delimiter cannot be the character that ends lines.")

    @property
    def _delimiter(self) -> str:
        """A tab is hard to type, so `\\t` stands for one."""
        return "\t" if self.delimiter is None or self.delimiter == "\\t" else self.delimiter

    @property
    def layout(self) -> Layout:
        return Layout(
            end=b"\0" if self.zero_terminated else b"\n",
            field=self.key or 0,
            delimiter=os.fsencode(self._delimiter),
            quoted=bool(self.key) and not self.raw and self._delimiter in _OF_TABLES,
            tagged=bool(self.keep_order or self.count or self.not_in or self.key),
        )

    @property
    def form(self) -> Form:
        return Form.COUNTED if self.count else Form.PLAIN

    @property
    def folder(self) -> str:
        """For temporary files. /tmp is often held in memory, which would defeat the purpose."""
        on_disk = "/var/tmp" if os.access("/var/tmp", os.W_OK) else "/tmp"
        return self.tmp_dir or os.environ.get("TMPDIR") or on_disk
