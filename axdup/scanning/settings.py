"""What to scan, and how."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from axdup.display import quote
from axdup.errors import AxdupError, reason
from axdup.fs.spelling import true_path

PHOTOS = "jpg jpeg jpe jfif png gif bmp tif tiff webp avif heic heif hif jxl jp2 psd insp"
RAW = (
    "3fr arw cr2 cr3 crw dcr dng erf fff gpr iiq kdc mef mos mrw nef nrw orf ori pef raf raw"
    " rw2 rwl sr2 srf srw x3f"
)
VIDEOS = "3g2 3gp avi flv insv m2ts m4v mkv mod mov mp4 mpeg mpg mts vob webm wmv"
MEDIA_EXTENSIONS = tuple(f"{PHOTOS} {RAW} {VIDEOS}".split())
ANY_EXTENSION = ("*",)

MAX_READERS = 256

_PICTURE_SUFFIXES = tuple(f".{extension}" for extension in f"{PHOTOS} {RAW}".split())


def is_picture(name: str) -> bool:
    return name.lower().endswith(_PICTURE_SUFFIXES)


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
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        values: Any = {k: tuple(v) if isinstance(v, list) else v for k, v in options.items()}
        return cls(**values)

    def __post_init__(self) -> None:
        if not 1 <= self.readers <= MAX_READERS:
            raise AxdupError(f"Readers must be from 1 to {MAX_READERS}, not {self.readers}.")


def resolve_extensions(given: Iterable[str], all_files: bool) -> tuple[str, ...]:
    """Takes `jpg`, `.JPG`, `*.jpg` and `jpg,png` alike."""
    given = list(given)
    words = [word for text in given for word in text.replace(",", " ").split()]
    extensions = tuple(sorted({word.removeprefix("*.").lstrip(".").lower() for word in words}))
    if given and all_files:
        raise AxdupError("Ask for some extensions or for all files, not both.")
    if given and (not extensions or any(not e or "/" in e for e in extensions)):
        raise AxdupError(f"Not a list of extensions: {quote(' '.join(given))}. Try: jpg png")
    return extensions or (ANY_EXTENSION if all_files else MEDIA_EXTENSIONS)


def resolve_roots(paths: Iterable[str | os.PathLike[str]]) -> tuple[str, ...]:
    """Real, distinct paths in one order, so that the same tree gives the same report."""
    roots = set()
    for path in (os.fsdecode(path) for path in paths):
        try:
            os.scandir(path).close()
        except NotADirectoryError:
            raise AxdupError(f"Cannot scan {quote(path)}: it is not a folder.") from None
        except OSError as error:
            raise AxdupError(f"Cannot scan {quote(path) or repr('')}: {reason(error)}.") from None
        roots.add(true_path(path))
    if not roots:
        raise AxdupError("No folder to scan was given.")
    return tuple(sorted(roots))
