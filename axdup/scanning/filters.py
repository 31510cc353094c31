"""Which files and folders a scan wants."""

import fnmatch
import re
from collections.abc import Collection, Iterable

from axdup.scanning.settings import Settings

QUARANTINE = ".axdup-quarantine"

# Thumbnails, deleted files and snapshots: a copy in one of these must never count as the one kept.
_CACHES = r"@eaDir|\.@__thumb|\.AppleDouble|\.Spotlight-V100|\.fseventsd|System Volume Information"
_CACHE_FOLDER = re.compile(rf"/({_CACHES})\Z", re.IGNORECASE)
_SYSTEM_FOLDER = re.compile(
    rf"/({_CACHES}"
    r"|\.Trash|\.Trashes|\.Trash-\d+|\.local/share/Trash|\$RECYCLE\.BIN|RECYCLER|#recycle|@Recycle"
    rf"|#snapshot|@Recently-Snapshot|{re.escape(QUARANTINE)})\Z",
    re.IGNORECASE,
)


_LITTER = {".ds_store", ".localized", ".directory", "thumbs.db", "ehthumbs.db", "desktop.ini"}


def is_system_folder(path: str) -> bool:
    return _SYSTEM_FOLDER.search(path) is not None


def is_litter(name: str) -> bool:
    """Made by a file manager, and of no loss to anyone."""
    return name.lower() in _LITTER or name.startswith("._")


def is_our_state(names: Collection[str]) -> bool:
    """Whether a folder with these files is a state folder or an ExAx workdir."""
    return "axdup-state.json" in names or (".slices" in names and "digests.sqlite" in names)


def compile_globs(globs: Iterable[str]) -> re.Pattern[str]:
    """A glob matches the last parts of a path, or all of it if the glob starts with `/`."""
    patterns = []
    for glob in globs:
        glob = glob.removeprefix("./").rstrip("/")
        if "/" not in glob:
            patterns.append(rf"(?s:.*)/(?=[^/]*\Z){fnmatch.translate(glob)}")
        else:
            patterns.append(fnmatch.translate(glob if glob.startswith("/") else f"*/{glob}"))
    return re.compile("|".join(patterns) or "(?!)")


class Filter:
    def __init__(self, settings: Settings) -> None:
        any_type = "*" in settings.extensions
        self.suffixes = ("",) if any_type else tuple(f".{e.lower()}" for e in settings.extensions)
        self._excluded = compile_globs(settings.exclude).match if settings.exclude else None

    def wants_folder(self, path: str) -> bool:
        return not is_system_folder(path) and not (self._excluded and self._excluded(path))

    def hides_files(self, folder: str) -> bool:
        """Whether leaving the folder out may hide something of worth, unlike a thumbnail cache."""
        return not self.wants_folder(folder) and not _CACHE_FOLDER.search(folder)

    def wanted_files(self, prefix: str, names: Iterable[str]) -> list[str]:
        # `._x.jpg` is an AppleDouble file: a Mac's metadata for x.jpg, not a picture.
        wanted = [n for n in names if n.lower().endswith(self.suffixes) and n[:2] != "._"]
        if self._excluded:
            return [name for name in wanted if not self._excluded(prefix + name)]
        return wanted
