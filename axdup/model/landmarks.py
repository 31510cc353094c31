"""What shows that a folder is a special kind of place. `places` says what follows from that."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol, Self, TypeAlias

from axdup.model.listed import Listed

Kind: TypeAlias = Literal[
    "trash", "cache", "store", "library", "synced", "drive", "backup", "other disk", "card"
]


class Landmark(NamedTuple):
    """It counts for its folder, and for all that lies below."""

    kind: Kind
    folder: str
    name: str  # of the program or the drive


class Landmarks(Protocol):
    """From the disk now, or as a scan recorded them."""

    @property
    def has_pools(self) -> bool: ...

    def at(self, folder: str) -> Sequence[Landmark]: ...

    def pooled(self, path: str) -> Sequence[str] | None:
        """The files that the path stands for, if those are several. Empty if its pool won't say."""

    def drive_behind(self, path: str) -> Landmark | None:
        """The named drive that a pool has the file on."""

    def listed_in(self, folder: str) -> Mapping[str, Listed]:
        """What the libraries that were read have there, by name."""


class ReadLibraries(Protocol):
    def replaces(self, landmark: Landmark, /) -> bool:
        """If so, what the library there lists is protected, and the rest of its folder is not."""

    def listed_in(self, folder: str, among: Collection[str] | None = None) -> dict[str, Listed]:
        """By name. `among` are the names to ask about, if not all."""


@dataclass(frozen=True)
class RecordedLandmarks:
    """Touches no file."""

    folders: dict[str, tuple[Landmark, ...]] = field(default_factory=dict)
    pooled_duplicates: dict[str, tuple[str, ...]] = field(default_factory=dict)
    drives_of_duplicates: dict[str, Landmark] = field(default_factory=dict)
    listed: dict[str, dict[str, Listed]] = field(default_factory=dict)  # those that may be grouped
    replaced: dict[str, tuple[Landmark, ...]] = field(default_factory=dict)  # by what they list

    @classmethod
    def of(
        cls,
        landmarks: Iterable[Landmark],
        pooled: dict[str, tuple[str, ...]] | None = None,
        drives: dict[str, Landmark] | None = None,
    ) -> Self:
        folders: dict[str, tuple[Landmark, ...]] = {}
        for landmark in sorted(set(landmarks)):
            folders[landmark.folder] = (*folders.get(landmark.folder, ()), landmark)
        return cls(folders, pooled or {}, drives or {})

    @property
    def has_pools(self) -> bool:
        return bool(self.pooled_duplicates or self.drives_of_duplicates)

    def at(self, folder: str) -> Sequence[Landmark]:
        replaced = self.replaced.get(folder, ())
        return [landmark for landmark in self.folders.get(folder, ()) if landmark not in replaced]

    def pooled(self, path: str) -> Sequence[str] | None:
        return self.pooled_duplicates.get(path)

    def drive_behind(self, path: str) -> Landmark | None:
        return self.drives_of_duplicates.get(path)

    def listed_in(self, folder: str) -> Mapping[str, Listed]:
        return self.listed.get(folder, {})


_Marker: TypeAlias = tuple[Kind, str]

# Files and folders are told apart, since a home has a folder `.dropbox` for its settings.
MARKER_FILES: dict[str, _Marker] = {
    "CACHEDIR.TAG": ("cache", ""),
    ".immich": ("store", "Immich"),
    ".ocdata": ("store", "Nextcloud or ownCloud"),
    ".ncdata": ("store", "Nextcloud"),
    ".ppstorage": ("store", "PhotoPrism"),
    "digikam4.db": ("library", "digiKam"),
    "digikam3.db": ("library", "digiKam"),
    "library.db": ("library", "darktable (library.db)"),
    "photo.db": ("library", "Shotwell (photo.db)"),
    "Photos.sqlite": ("library", "Apple Photos"),
    ".picasa.ini": ("library", "Picasa"),
    "Picasa.ini": ("library", "Picasa"),
    "picasa.ini": ("library", "Picasa"),
    "XnView.db": ("library", "XnView"),
    ".dropbox": ("synced", "Dropbox"),
    ".stfolder": ("synced", "Syncthing"),
    ".csync_journal.db": ("synced", "Nextcloud or ownCloud"),
    ".nextcloudsync.log": ("synced", "Nextcloud"),
    ".owncloudsync.log": ("synced", "ownCloud"),
    ".849C9593-D756-4E56-8D6E-42412F2A707B": ("synced", "OneDrive"),
    ".grive_state": ("synced", "Google Drive"),
    ".megaignore": ("synced", "MEGA"),
    ".SyncID": ("synced", "Resilio"),
    "seafile-ignore.txt": ("synced", "Seafile"),
    "sync.ffs_db": ("synced", "FreeFileSync"),
    ".sync.ffs_db": ("synced", "FreeFileSync"),
    "RCLONE_TEST": ("synced", "rclone"),
}
MARKER_FOLDERS: dict[str, _Marker] = {
    ".dropbox.cache": ("synced", "Dropbox"),
    ".maestral.cache": ("synced", "Dropbox"),
    ".stfolder": ("synced", "Syncthing"),
    ".tmp.drivedownload": ("synced", "Google Drive"),
    ".tmp.driveupload": ("synced", "Google Drive"),
    ".shortcut-targets-by-id": ("synced", "Google Drive"),
    ".debris": ("synced", "MEGA"),
    ".sync": ("synced", "Resilio or Yandex Disk"),
    ".seafile-data": ("synced", "Seafile"),
    ".SynologyWorkingDirectory": ("synced", "Synology Drive"),
    ".qsync": ("synced", "Qsync"),
    ".tresorit": ("synced", "Tresorit"),
    "_gsdata_": ("synced", "GoodSync"),
}
# Patterns for the end of a file's name, after a dot.
_MARKER_ENDINGS: dict[str, _Marker] = {
    "lrcat": ("library", "Lightroom"),
    "cosessiondb|cocatalogdb": ("library", "Capture One"),
    r"pse\d*db": ("library", "Photoshop Elements"),
    "imd5": ("library", "IMatch"),
    "mpcatalog": ("library", "Media Pro"),
    "luminar(?:neo|ai)?": ("library", "Luminar"),
    r"_?sync_[^/]*\.db": ("synced", "Nextcloud or ownCloud"),
}
_ENDING = re.compile(rf"\.(?i:{'|'.join(f'({ending})' for ending in _MARKER_ENDINGS)})/")
_BY_GROUP = dict(enumerate(_MARKER_ENDINGS.values(), start=1))


def marked_by(folder: str, files: Collection[str], folders: Collection[str]) -> list[Landmark]:
    """From the names in the folder. Every folder of a scan comes here, so no loop is over those."""
    found = {MARKER_FILES[name] for name in MARKER_FILES.keys() & files}
    found.update(MARKER_FOLDERS[name] for name in MARKER_FOLDERS.keys() & folders)
    endings = _ENDING.finditer(f"{'/'.join(files)}/")
    found.update(_BY_GROUP[ending.lastindex or 0] for ending in endings)
    return [Landmark(kind, folder, name) for kind, name in sorted(found)]
