"""What a scan saw besides the files themselves, which are in the catalogue."""

from dataclasses import dataclass, field

from axdup.model.landmarks import RecordedLandmarks
from axdup.model.places import Places
from axdup.model.report import Group, Skipped
from axdup.model.space import Storage


@dataclass(frozen=True)
class Entanglement:
    """What ties a duplicate to other files, by path. A plain duplicate is in none of these."""

    families: dict[str, tuple[str, ...]] = field(default_factory=dict)
    storage: dict[str, Storage | None] = field(default_factory=dict)  # None for a symlink
    # Of companions that the report's groups cannot tell apart.
    digests: dict[str, str] = field(default_factory=dict)
    symlink_targets: dict[str, str] = field(default_factory=dict)  # with a link that leads there
    # Of every file with several names, duplicate or not.
    link_counts: dict[str, int] = field(default_factory=dict)
    # The tags in the extended attributes of duplicates and their companions.
    attributes: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def involves(self, group: Group, places: Places) -> bool:
        """Whether a copy of it may have to stay, or may free other than its size."""
        return any(
            file.path in self.storage
            or file.path in self.symlink_targets
            or file.path in self.attributes
            or places.of(file.path).is_special
            for file in group.files
        )


@dataclass(frozen=True)
class Inventory:
    roots: tuple[str, ...]
    references: tuple[str, ...]
    listing: str  # the key of the scan's files in the catalogue
    files: int
    bytes: int
    links: dict[str, list[str]]  # a file's first name, and its other hard links
    # For each file with companions: the oldest mtime in its family, and their extensions.
    companions: dict[str, tuple[int, tuple[str, ...]]]
    partial: list[str]  # folders with something left out, other than litter
    left_out: list[str]  # folders that were not entered, other than caches
    skipped: list[Skipped]
    entanglement: Entanglement = field(default_factory=Entanglement)
    sidecars: str = ""  # with --similar or --videos: a key that changes when a tag sidecar does
    landmarks: RecordedLandmarks = field(default_factory=RecordedLandmarks)
    # Files that are known to be damaged or unexplained, for which a stored digest may still vouch.
    damaged: list[str] = field(default_factory=list)
    unread_libraries: list[str] = field(default_factory=list)  # a sentence on each

    def tied_paths(self) -> set[str]:
        """The files of which it knows more than their folder and a library tell."""
        tied, marks = self.entanglement, self.landmarks
        return {
            *(*self.links, *self.companions, *self.damaged),
            *(*tied.storage, *tied.symlink_targets, *tied.attributes),
            *(*marks.pooled_duplicates, *marks.drives_of_duplicates),
        }

    def places(self) -> Places:
        """As they were at the scan."""
        return Places(self.roots, self.references, self.landmarks)
