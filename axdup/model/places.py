"""What kind of place a file is in, and so whether it may go, be a keeper or count as a backup.

The keeper rules, the plans, the verdicts and the review all ask `Places.of`.
"""

import os
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from axdup.display import command_line, quote
from axdup.model.filters import is_system_file, is_system_folder
from axdup.model.landmarks import Kind, Landmark, Landmarks, RecordedLandmarks
from axdup.model.listed import Listed
from axdup.model.paths import is_within, nearest, with_parents

_BUNDLE = re.compile(
    r"(\.(photoslibrary|photolibrary|aplibrary|migratedphotolibrary|lrdata|lrlibrary|cocatalog"
    r"|imovielibrary|fcpbundle|app)|/\.(git|hg|svn))\Z",
    re.IGNORECASE,
)
_CACHE = re.compile(
    r"/(\.cache|\.thumbnails|Library/Caches|AppData/Local/Temp|(\.var/app|Android/data)/[^/]+/cache)\Z"
)

# These end the sentence "It is ...". Reports hold them as reasons, and plans look for them there.
IN_TRASH = "in a snapshot or trash folder"
IN_A_CACHE = "in a cache folder"
REFERENCE = "in a reference folder"
BUNDLED = "in a managed bundle"
STORED = "in a program's own store"
MANAGED = "in a photo manager's folder"
LISTED = "in a photo library"
LISTED_TWICE = "a duplicate within its library, to be removed there"
IN_A_BIN = "in a photo library's bin"
IN_A_BACKUP = "in a backup"
POOLED = "a path that may stand for several files of a pool"
ON_A_DRIVE = "on a named drive"
SYNCED = "in a synced folder"
NOT_SYNCED = "outside its keeper's synced folder"
OFF_THE_CARD = "not on a camera's card"
OUTSIDE_BACKUPS = "not in a backup"
BORDERS = (ON_A_DRIVE, SYNCED, NOT_SYNCED)  # a person can lift these

_LISTED_AS = {
    "item": "in {}. Remove it in that program",
    "binned": "in {}. Empty the bin in that program",
    "companion": "a file that belongs to a photo in {}",
    "own": "part of {}",
}


class Place(NamedTuple):
    """Of two landmarks of one kind, it has the inner one."""

    is_reference: bool = False
    why_transient: str | None = None  # trash, snapshots and caches are emptied without asking
    store: Landmark | None = None  # a program's own
    library: Landmark | None = None  # a photo manager's catalogue lies there, and was not read
    synced: Landmark | None = None
    drive: Landmark | None = None
    card: Landmark | None = None
    pooled: Sequence[str] | None = None  # as `Landmarks.pooled` gives it
    backup: Landmark | None = None  # it follows its archive
    listed: Listed | None = None

    @property
    def why_closed(self) -> str | None:
        """Why not even a new file may be put there, if so."""
        if self.is_reference:
            return REFERENCE
        if self.store:
            return STORED if self.store.name else BUNDLED
        return None

    @property
    def why_fixed(self) -> str | None:
        """Why a file there is never changed, if so."""
        if self.pooled is not None:
            return POOLED
        if self.backup:
            return IN_A_BACKUP
        if self.listed:
            return LISTED
        return self.why_closed or (MANAGED if self.library else None)

    @property
    def is_special(self) -> bool:
        """Whether it takes a plan to tell what the copies there would free."""
        return bool(self.why_transient or self.synced)

    @property
    def why_fixed_in_full(self) -> str | None:
        why, owner = self.why_fixed, self.store or self.library
        if why == POOLED and self.pooled:
            files = " and ".join(map(quote, self.pooled))
            return f"{why}: {files}. Clean the pool's disks themselves"
        if why == IN_A_BACKUP:
            return f"{why}. Remove it from the archive, and run `axdup backup`"
        if why == LISTED and self.listed:
            return _LISTED_AS[self.listed.role].format(self.listed.description)
        if why in (STORED, MANAGED) and owner:
            unread = ", and axdup has not read which files it lists" if why == MANAGED else ""
            keeps = f"{owner.name} keeps {quote(owner.folder)}{unread}"
            return f"{why}: {keeps}. Remove it in that program"
        return why

    @property
    def protector(self) -> str | None:
        """The library or place that keeps a clean from a file, or from its last copy there."""
        if self.listed:
            return self.listed.description
        if self.is_reference:
            return "a reference folder"
        if owner := self.store or self.library:
            return f"{owner.name or 'a program'}, which keeps {quote(owner.folder)}"
        if self.backup:
            return f"the backup in {quote(self.backup.folder)}"
        if self.pooled is not None:
            return "a pool of disks"
        if self.drive:
            return f"the drive {quote(self.drive.name)}, which keeps a copy"
        if self.synced:
            return f"the folder that {self.synced.name} syncs, which keeps a copy"
        return None

    @property
    def is_in_library(self) -> bool:
        """As a photo or its companion, and not as a preview."""
        return self.listed is not None and self.listed.role != "own"

    @property
    def is_disposable(self) -> bool:
        """Whether the program whose store it is in may delete it unasked."""
        return bool(self.store) and not self.is_in_library

    @property
    def item(self) -> Listed | None:
        """If a library lists this very file."""
        return self.listed if self.listed and self.listed.is_item else None

    @property
    def listed_by(self) -> str | None:
        """The catalogue of that library."""
        return self.listed.library if self.listed and self.listed.is_item else None

    def shares_library_with(self, other: "Place") -> bool:
        """A file in the bin is on its way out already, and so is no duplicate there."""
        is_lasting = not (self.why_transient or other.why_transient)
        return is_lasting and self.listed_by is not None and self.listed_by == other.listed_by

    def shown_at(self, folder: str) -> list[Landmark]:
        """The landmarks of a folder where a second mount shows this place."""
        found = [self.store, self.library, self.synced, self.drive, self.card, self.backup]
        if self.why_transient:
            found.append(Landmark("trash" if self.why_transient == IN_TRASH else "cache", "", ""))
        return [landmark._replace(folder=folder) for landmark in found if landmark]

    def border_to(self, keeper: "Place") -> str | None:
        """Why a file here is there on purpose, although a keeper in that place has its bytes."""
        if keeper.is_reference:
            return None
        if keeper.backup:
            return OUTSIDE_BACKUPS
        if self.drive and self.drive != keeper.drive:
            return ON_A_DRIVE
        if self.synced != keeper.synced:
            return SYNCED if self.synced else NOT_SYNCED
        return OFF_THE_CARD if keeper.card and not self.card else None


def _why_transient(folder: str, kinds: Collection[Kind]) -> str | None:
    if "trash" in kinds or is_system_folder(folder):
        return IN_TRASH
    return IN_A_CACHE if "cache" in kinds or _CACHE.search(folder) else None


class Places:
    """It remembers each folder's answer, so make one for each piece of work."""

    def __init__(
        self,
        roots: Sequence[str] = (),
        references: Sequence[str] = (),
        landmarks: Landmarks | None = None,
    ) -> None:
        """`references` are those of the roots that are never changed."""
        self.roots, self.references = roots, references
        self._landmarks = landmarks or RecordedLandmarks()
        self._roots = frozenset(roots)
        self._folders: dict[str, Place] = {}

    def of(self, path: str) -> Place:
        folder, _, name = path.rpartition("/")
        place = self._folders.get(folder) or self.of_folder(folder or "/")
        if path in self._roots:
            place = place._replace(is_reference=path in self.references)
        if name[:1] == "." and is_system_file(name):
            place = place._replace(why_transient=IN_TRASH)
        if listed := self._landmarks.listed_in(folder or "/").get(name):
            in_bin = IN_A_BIN if listed.role == "binned" else None
            place = place._replace(listed=listed, why_transient=place.why_transient or in_bin)
            if listed.synced:
                place = place._replace(synced=Landmark("synced", *listed.synced))
        if drive := self._landmarks.drive_behind(path):
            place = place._replace(drive=drive)
        pooled = self._landmarks.pooled(path)
        return place if pooled is None else place._replace(pooled=pooled)

    def is_ordinary(self, folder: str, names: Collection[str]) -> bool:
        """If so, `of` finds nothing about any of these files in the folder."""
        if self._landmarks.has_pools or self.of_folder(folder) != Place():
            return False
        if self._landmarks.listed_in(folder):
            return False
        if any(os.path.dirname(root) == folder for root in self.references):
            return False
        return not any(is_system_file(name) for name in names if name[0] == ".")

    def of_folder(self, folder: str) -> Place:
        """That of the files in it."""
        place, unknown = Place(), []
        for above in with_parents(folder):
            if above in self._folders:
                place = self._folders[above]
                break
            unknown.append(above)
        for below in reversed(unknown):
            place = self._folders[below] = self._enter(below, place)
        return place

    def _enter(self, folder: str, place: Place) -> Place:
        found = {landmark.kind: landmark for landmark in self._landmarks.at(folder)}
        bundle = Landmark("store", folder, "") if _BUNDLE.search(folder) else None
        return Place(
            is_reference=folder in self.references if folder in self._roots else place.is_reference,
            why_transient=place.why_transient or _why_transient(folder, found),
            store=found.get("store") or bundle or place.store,
            library=found.get("library") or place.library,
            synced=found.get("synced") or place.synced,
            drive=found.get("drive") or (None if "other disk" in found else place.drive),
            card=found.get("card") or place.card,
            backup=found.get("backup") or (None if "other disk" in found else place.backup),
        )

    def objection(self, path: str, keeper: str, *, lifted: bool = False) -> str | None:
        """A sentence on why the file may not go for this keeper, if so.

        It is `lifted` if a person has named the file's place on purpose.
        """
        ours, theirs = self.of(path), self.of(keeper)
        if ours.listed and ours.shares_library_with(theirs):
            return (
                f"It is in {ours.listed.description}. That library has {quote(keeper)} too,"
                " so remove one of the two in that program"
            )
        if why := ours.why_fixed_in_full:
            return f"It is {why}"
        if theirs.why_transient and not ours.why_transient:
            return f"Its keeper {quote(keeper)} is {theirs.why_transient}"
        if path in (theirs.pooled or ()):
            return f"It is one of the files that its keeper {quote(keeper)} stands for"
        border = None if lifted else ours.border_to(theirs)
        return _at_a_border(border, path, keeper, ours, theirs) if border else None

    def is_named(self, path: str, keeper: str, only: Collection[str]) -> bool:
        """Whether `--only` picks the file's side of a border.

        A path that holds both sides does not, nor one that just happens to hold the file's place.
        """
        named, ours = nearest(path, only), self.of(path)
        if not named or nearest(keeper, only):
            return False
        theirs = self.of(keeper)
        crossed = {ours.drive, ours.synced} - {theirs.drive, theirs.synced}
        return all(is_within(named, landmark.folder) for landmark in crossed if landmark)

    def may_be_mirrors(self, path: str, other: str) -> bool:
        """Whether they lie alike in two synced folders, where a sync may remove both or none."""
        ours, theirs = self.of(path).synced, self.of(other).synced
        if not ours or not theirs or ours == theirs:
            return False
        return os.path.relpath(path, ours.folder) == os.path.relpath(other, theirs.folder)


def _at_a_border(border: str, path: str, keeper: str, ours: Place, theirs: Place) -> str:
    if border == OUTSIDE_BACKUPS:
        return f"Its keeper {quote(keeper)} is {IN_A_BACKUP}, which loses what its archive loses"
    side = folder = os.path.dirname(path)
    if border == ON_A_DRIVE and ours.drive:
        why = f"It is on the drive {quote(ours.drive.name)}, and its keeper is not"
        side = ours.drive.folder
    elif border == SYNCED and ours.synced:
        why = f"It is in a folder that {ours.synced.name} syncs, and its keeper is not in that one"
        side = ours.synced.folder
    elif theirs.synced:
        why = f"Its keeper is in a folder that {theirs.synced.name} syncs, and may go with a sync"
    else:
        why = "Its keeper is on a camera's card"
    # A path that holds the keeper too would lift nothing.
    side = next(one for one in (side, folder, path) if one == path or not is_within(keeper, one))
    command = command_line(["axdup", "clean", "--only", side])
    return f"{why}. To remove it all the same: {command}"
