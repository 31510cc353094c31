"""What to scan, and how."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import msgspec

from axdup.model.errors import AxdupError
from axdup.model.filetypes import MEDIA_EXTENSIONS

MAX_READERS = 256


@dataclass(frozen=True)
class Settings:
    """Plain values only: they travel as the options of the `scan` method."""

    roots: tuple[str, ...]
    extensions: tuple[str, ...] = MEDIA_EXTENSIONS
    exclude: tuple[str, ...] = ()
    min_size: int = 0
    quick: bool = False
    similar: bool = False
    rehash: bool = False
    ignore_inodes: bool = False
    readers: int = 16
    references: tuple[str, ...] = ()  # those of the roots that are never changed
    keep: tuple[str, ...] = ()  # rules for choosing the keeper
    cluster: dict[str, Any] = field(default_factory=dict)  # from `resolve_cluster`

    @classmethod
    def from_options(cls, options: Mapping[str, object]) -> Self:
        return msgspec.convert(dict(options), cls)

    def __post_init__(self) -> None:
        if not 1 <= self.readers <= MAX_READERS:
            raise AxdupError(f"Readers must be from 1 to {MAX_READERS}, not {self.readers}.")
