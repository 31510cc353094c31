"""What to scan, and how."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import msgspec

from axdup.model.errors import AxdupError
from axdup.model.extras import require
from axdup.model.filetypes import MEDIA_EXTENSIONS

DEFAULT_READERS = 16
MAX_READERS = 256


@dataclass(frozen=True, kw_only=True)
class ScanOptions:
    """What a user asked for, as they spelled it. `make_settings` checks and resolves it."""

    extensions: tuple[str, ...] = ()
    all_files: bool = False
    exclude: tuple[str, ...] = ()
    min_size: int = 0
    full: bool = False
    similar: bool = False
    thorough: bool = False
    videos: bool = False
    rehash: bool = False
    ignore_inodes: bool = False
    readers: int = DEFAULT_READERS
    references: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    scheduler: str | None = None
    path_map: tuple[str, ...] = ()
    libraries: tuple[str, ...] = ()

    @property
    def has_filters(self) -> bool:
        return bool(self.extensions or self.exclude or self.min_size)


@dataclass(frozen=True)
class ClusterSettings:
    """A Dask cluster that does the reading. With no address, this machine does it."""

    address: str = ""
    paths: dict[str, str] = field(default_factory=dict)  # where the workers see each folder
    tls: dict[str, str] = field(default_factory=dict)  # files, by the names of Dask's options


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
    readers: int = DEFAULT_READERS
    references: tuple[str, ...] = ()  # those of the roots that are never changed
    keep: tuple[str, ...] = ()  # rules for choosing the keeper
    cluster: ClusterSettings = field(default_factory=ClusterSettings)
    videos: bool = False
    libraries: tuple[str, ...] = ()  # photo managers' catalogues, besides those that are found
    # These two build on `similar`.
    bursts: bool = False
    thorough: bool = False  # find photos inside other pictures

    @classmethod
    def from_options(cls, options: Mapping[str, object]) -> Self:
        return msgspec.convert(dict(options), cls)

    def require_extras(self) -> None:
        if self.similar:
            require("similar", "Finding similar photos")
        if self.videos:
            require("video", "Finding versions of videos")

    def __post_init__(self) -> None:
        if not 1 <= self.readers <= MAX_READERS:
            raise AxdupError(f"Readers must be from 1 to {MAX_READERS}, not {self.readers}.")
