"""Which files and folders a scan wants."""

import fnmatch
import re
from collections.abc import Collection, Iterable
from itertools import takewhile

from axdup.model.paths import nearest, with_parents
from axdup.model.settings import Settings

QUARANTINE = ".axdup-quarantine"
MEMORY = ".axdup"  # at the top of an archive and of a backup

# A copy in one of these folders must never count as the one kept: something else deletes it, or
# it shares its blocks with the live file. Each is a pattern for the end of a path.
_CACHES = (
    "@eaDir",  # Synology
    r"\.@__thumb",  # QNAP
    r"\.AppleDouble|\.Spotlight-V100|\.fseventsd",
    "System Volume Information",
    re.escape(MEMORY),
)
_TRASH = (
    r"\.Trash|\.Trashes|\.Trash-\d+|\.local/share/Trash|Trash/files|Network Trash Folder",
    r"\$RECYCLE\.BIN|RECYCLER",
    r"[#@]recycle|\.recycle(?:[ ._-]?bin)?|\.deleted",  # Synology, QNAP, Samba, Unraid
    r"\.dtrash",  # digiKam
    r"\.trashed|\.trash_?bin|\.globalTrash|\.trashcan",  # phones' galleries, Gluster
    r"files_trashbin|__groupfolders/trash",  # Nextcloud
    r"\.dropbox\.cache|\.debris|\.tmp\.drive(?:up|down)load",  # Dropbox, MEGA, Google Drive
    re.escape(QUARANTINE),
)
_SNAPSHOTS = (
    r"[.#@~]snapshots?",  # Snapper, NetApp, Synology, btrfs
    r"\.zfs|\.snaps?|\.ckpt",  # ZFS, Ceph, Gluster, Dell
    r"@Recently-Snapshot|@sharesnap",  # QNAP, Synology
    r"timeshift(?:-btrfs)?/snapshots(?:-[a-z]+)?|_?btrbk_snap(?:shots)?",
    r"@GMT-\d{4}(?:[.-]\d\d){5}",  # Samba's shadow copies
    r"\.MobileBackups|com\.apple\.TimeMachine\.localsnapshots",
)
_OLD_VERSIONS = (
    r"\.stversions",  # Syncthing
    r"\.sync/Archive|\.SyncArchive|\.SyncTrash",  # Resilio
    r"files_versions|__groupfolders/versions",  # Nextcloud
    r"\.SynologyWorkingDirectory|\.qsync|_gsdata_|\.DocumentRevisions-V100",
)
_WORKING_FILE = re.compile(r"\.axdup-[0-9a-f]+\.(?:tmp|aside)")
_SYSTEM_FILES = (
    r"\._.*",  # AppleDouble: `._x.jpg` is a Mac's metadata for x.jpg, not a picture
    r"\.(?:trashed|pending)-\d+-.*",  # Android deletes these when their time is up
    r"\.nfs[0-9a-f]{8,}|\.fuse_hidden[0-9a-f]+|\.smbdelete\w+",  # deleted, but still open
    r"\.syncthing\..*\.tmp",
    _WORKING_FILE.pattern,
)


def _ending_in(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"/(?:{'|'.join(patterns)})\Z", re.IGNORECASE)


_CACHE_FOLDER = _ending_in(*_CACHES)
_SYSTEM_FOLDER = _ending_in(*_CACHES, *_TRASH, *_SNAPSHOTS, *_OLD_VERSIONS)
_SYSTEM_FILE = re.compile("|".join(_SYSTEM_FILES), re.DOTALL)
_MOST_PARTS = 3  # in any of the folders' patterns

_LITTER = {
    *(".ds_store", ".localized", ".directory", "thumbs.db", "ehthumbs.db", "desktop.ini"),
    *(".nomedia", ".metadata_never_index", ".dropbox.device", "cachedir.tag"),
}
# A camera's own records on its card. Each is known by its name, and never by its folder alone,
# since people have folders named MISC too.
_CARD_FILE = _ending_in(
    r"(?:[a-z]?\d{2,4}|(?:CANONMSC|DCIM|MISC)/[^/]+)\.CTG",  # Canon
    r"NIKON\d{3}\.DSC|NC_FLLST\.DAT|NCFL/[^/]+\.DAT",
    r"FFDB/(?:FFX|FFDB)[^/]*\.(?:DAT|DB)",  # Fujifilm
    r"(?:SONYCARD|MEMSTICK|MSTK_PRO)\.IND|AVF_INFO/[^/]+\.(?:BNP|INP|INT|BIN)",  # Sony
    r"M4ROOT/(?:MEDIAPRO\.XML|STATUS\.BIN)|PRIVATE/DATABASE/DATABASE\.BIN",
    r"PANA_GRP/[^/]+/[^/]+\.(?:DAT|TMP|HST)",  # Panasonic
    r"BDMV/(?:INDEX|MOVIEOBJ)\.BDM|CLIPINF/\d{5}\.CPI|PLAYLIST/\d{5}\.MPL",  # AVCHD
    r"AVCHDTN/THUMB\.(?:TDT|TID)",
    r"leinfo\.sav|Get_started_with_GoPro\.url|(?-i:MISC/version\.txt)",  # GoPro
    r"MISC/(?:GIS/dji\.gis|THM/\w+/\w+\.(?:THM|SCR))",  # DJI
    r"MISC/[^/]+\.MRK",  # print orders
)
# Their extensions, which spare most files the search.
_CARD_TYPES = (
    "bdm bin bnp cpi ctg dat db dsc gis hst ind inp int mpl mrk sav scr tdt thm tid tmp txt url xml"
)
_CARD_SUFFIXES = tuple(f".{extension}" for extension in _CARD_TYPES.split())


def is_system_folder(path: str) -> bool:
    """A cache, or a home of deleted files, snapshots or old versions."""
    above = path.rsplit("/", _MOST_PARTS)[0]
    return _SYSTEM_FOLDER.search(path, len(above)) is not None


def is_system_file(name: str) -> bool:
    """Never scanned. Unlike litter, it may hold something of worth."""
    return _SYSTEM_FILE.fullmatch(name) is not None


def is_working_file(name: str) -> bool:
    """Our own, in the middle of an operation, or left by one that was killed."""
    return _WORKING_FILE.fullmatch(name) is not None


def is_cache_folder(path: str) -> bool:
    """A system's index or thumbnails, such as `.Spotlight-V100`. It is litter as a whole."""
    return _CACHE_FOLDER.search(path) is not None


def is_litter(path: str) -> bool:
    """Made by a file manager or a camera for its own use, and of no loss to anyone.

    A name alone will do, but some of a camera's files are known only with their folder.
    """
    name = path.rpartition("/")[2].lower()
    if name in _LITTER or name.startswith("._"):
        return True
    return name.endswith(_CARD_SUFFIXES) and _CARD_FILE.search(f"/{path}") is not None


def is_our_state(names: Collection[str]) -> bool:
    """Whether a folder with these files is a state folder or an ExAx workdir."""
    if ".slices" in names and ("catalogue.sqlite" in names or "digests.sqlite" in names):
        return True
    return "axdup-state.json" in names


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
        self._roots = settings.roots
        any_type = "*" in settings.extensions
        self.suffixes = ("",) if any_type else tuple(f".{e.lower()}" for e in settings.extensions)
        self._excluded = compile_globs(settings.exclude).match if settings.exclude else None

    def wants_folder(self, path: str) -> bool:
        return not is_system_folder(path) and not (self._excluded and self._excluded(path))

    def reaches_folder(self, path: str) -> bool:
        """Whether a walk from the roots enters it."""
        root = nearest(path, self._roots)
        way = takewhile(lambda folder: folder != root, with_parents(path))
        return root is not None and all(map(self.wants_folder, way))

    def hides_files(self, folder: str) -> bool:
        """Whether leaving the folder out may hide something of worth, unlike a thumbnail cache."""
        return not self.wants_folder(folder) and not is_cache_folder(folder)

    def wanted_files(self, prefix: str, names: Iterable[str]) -> list[str]:
        wanted = [
            name
            for name in names
            if name.lower().endswith(self.suffixes)
            and not (name[0] == "." and is_system_file(name))  # the dot spares most names a call
        ]
        if self._excluded:
            return [name for name in wanted if not self._excluded(prefix + name)]
        return wanted
