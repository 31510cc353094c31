"""Bring one file back. This goes by what is on disk, so it can follow a crash, or run twice."""

import errno
import functools
import os
from collections.abc import Callable, Sequence
from typing import TypeVar, cast

from axdup.change import distinct_files, file_writes, recovery
from axdup.change.compare_with_keeper import Pair, require_real_folder
from axdup.change.distinct_files import delete_copy
from axdup.change.file_writes import as_they_were
from axdup.change.journal import Journal, known_copies
from axdup.change.symlink_pins import pinned_by_cleans
from axdup.display import quote
from axdup.fs.aliases import Aliases
from axdup.fs.atomic import delete_closed, rename_new, rename_over, renamed_within_disk
from axdup.fs.errors import Refused
from axdup.fs.mounts import nearest_existing
from axdup.fs.opened import CHUNK, Opened, digest_at, digest_on_disk, status_at
from axdup.fs.volumes import Volumes
from axdup.model.journal import Intent, RemovalIntent
from axdup.model.report import Skipped

_Shared = TypeVar("_Shared")


class NameTaken(Refused):
    """Another file lies where this one did."""


class Unplugged(Refused):
    """A drive that the file needs is not where it was."""


class Lost(Refused):
    """No file that we know of has its bytes."""


class CameBackChanged(Lost):
    """What was left of it in quarantine has its name again."""


class Kept(Refused):
    """A file that a clean made is to stay. That is no failure of the undo."""


class OnlyCopy(Kept):
    """It can go once its source is back."""


class Restorer:
    def __init__(
        self,
        journal: Journal,
        journals: Sequence[Journal],
        volumes: Volumes,
        aliases: Aliases,
        from_keepers: bool = False,
    ) -> None:
        self.incomplete: list[Skipped] = []  # restored, but for some of their metadata
        self.journal, self._journals = journal, journals
        self._volumes, self.aliases = volumes, aliases
        self._needs_quarantine = not from_keepers and "purged" not in journal.events
        self._sources: dict[str, str | None] = {}  # by digest
        self._restored: dict[tuple[str, str], str] = {}  # by old inode and digest
        self._changed: set[str] = set()  # the places in quarantine that gave other bytes
        self._shared: dict[object, object] = {}

    def shared(self, make: Callable[["Restorer"], _Shared]) -> _Shared:
        """What the operations of one kind share in this undo. It is made when first asked for."""
        if make not in self._shared:
            self._shared[make] = make(self)
        return cast(_Shared, self._shared[make])

    @functools.cached_property
    def pinned(self) -> dict[str, str]:
        return pinned_by_cleans(self._journals)

    @functools.cached_property
    def keepers_of_others(self) -> dict[str, str]:
        """The keepers of the other cleans that still stand, each with its clean's name."""
        others = (other for other in self._journals if other.name != self.journal.name)
        standing = (other for other in others if other.can_be_undone)
        return {intent.keeper: other.name for other in standing for intent in other.removals}

    def note_not_set(self, path: str, not_set: Sequence[str]) -> None:
        if not_set:
            self.incomplete.append(Skipped(path, f"Could not set its {', '.join(not_set)}"))

    def require_reachable(self, intent: Intent) -> None:
        self._require_plugged_in(intent)
        require_real_folder(os.path.dirname(intent.path))

    def restore(self, intent: RemovalIntent, left_a_link: Callable[[RemovalIntent], bool]) -> bool:
        """Whether there was anything to do. Only a link that we left is ever replaced."""
        self.require_reachable(intent)
        came_back = recovery.put_back(intent)
        over_link = not came_back and left_a_link(intent)
        if over_link or not status_at(intent.path):
            folder = os.path.dirname(intent.path)
            file_writes.make_folders(folder, as_they_were(folder, intent.folder_modes))
            self._bring_back(intent, over_link)
            came_back = True
        elif digest_at(intent.path) != intent.digest:
            raise self._name_taken(intent)
        elif came_back:
            self._link_again(intent)
        if came_back:
            self._restored.setdefault((intent.inode, intent.digest), intent.path)
        self._drop_spare(intent)
        return came_back

    def _require_plugged_in(self, intent: Intent) -> None:
        if not self._is_on_its_volume(intent):
            raise Unplugged("Its drive is not mounted where it was")
        if not intent.stored or intent.stored_volume in (None, intent.volume):
            return
        away = intent.stored_volume != self._volumes.holding(intent.stored)
        if away and self._needs_quarantine and not status_at(intent.stored):
            raise Unplugged(
                "The quarantine's drive is not mounted where it was."
                " If it is gone for good, add --from-keepers"
            )

    def _is_on_its_volume(self, intent: Intent) -> bool:
        if not isinstance(intent, RemovalIntent):
            # Its folder may have been moved to a new disk, but an empty mount point has no files.
            return self._volumes.holding(intent.path) == intent.volume or bool(
                status_at(intent.path)
            )
        if not intent.volume:  # version 1 knew only the device, which changes between mounts
            folder = nearest_existing(os.path.dirname(intent.path))
            return intent.inode.startswith(f"{os.stat(folder).st_dev}:") or bool(os.listdir(folder))
        if self._volumes.holding(intent.path) == intent.volume:
            return True
        # The folder may have been moved to a new disk, along with what lay on the old one.
        if intent.stored and intent.stored_volume == intent.volume and status_at(intent.stored):
            return True
        if intent.keeper_volume != intent.volume:
            return False
        return digest_at(intent.keeper) == (intent.keeper_digest or intent.digest)

    def _name_taken(self, intent: RemovalIntent) -> Refused:
        why = "Another file has this name now, and is left as it is"
        if intent.stored and status_at(intent.stored):
            return NameTaken(f"{why}; the old one is still at {quote(intent.stored)}")
        if self._journals:
            self._source(intent)  # if it is lost too, freeing the name would not help
        return NameTaken(why)

    def _bring_back(self, intent: RemovalIntent, over_link: bool) -> None:
        stored = intent.stored if intent.stored and status_at(intent.stored) else None
        give_name = rename_over if over_link else rename_new
        twin, source = self._twin(intent), stored
        if twin and stored and os.path.samefile(twin, stored):
            twin = None  # its bytes were just read under that name
        elif stored and (digest := _digest_on_disk(stored)) != intent.digest:
            if not self._journals:  # a clean is taking back a file that was saved just now
                rename_new(stored, intent.path)
                return
            if digest:  # a failure to read may pass
                self._changed.add(stored)
            source, stored = self._other_source(intent, stored), None
        if twin and self._link(twin, intent, give_name):
            return
        if stored and renamed_within_disk(stored, intent.path):
            return
        with Opened(source or self._source(intent)) as file:

            def place(temporary: str, path: str) -> None:
                file.close()  # it may be the file that is renamed over, which SMB takes badly
                give_name(temporary, path)

            self.note_not_set(intent.path, file_writes.write_copy(file, intent.path, intent, place))

    def _other_source(self, intent: RemovalIntent, stored: str) -> str:
        """If its right bytes are nowhere, what is left of them is better than nothing."""
        try:
            return self._source(intent)
        except Lost:
            why = "It has changed in quarantine, and no copy of what it was is left"
            if not renamed_within_disk(stored, intent.path):
                raise Lost(f"{why}. It is still at {quote(stored)}") from None
            raise CameBackChanged(f"{why}. It is back as it is now") from None

    def _link_again(self, intent: RemovalIntent) -> None:
        """What was set aside may be a copy of the bytes, or its twin may have been made anew."""
        twin = self._twin(intent)
        if twin and not os.path.samefile(twin, intent.path):
            self._link(twin, intent, rename_over)

    def _twin(self, intent: RemovalIntent) -> str | None:
        """A name that was a hard link to the file, and still has what the file had."""
        key = intent.inode, intent.digest
        if key not in self._restored:
            for name in self.journal.names_of(intent):
                if name != intent.path and self._is_as_it_was(name, intent):
                    self._restored[key] = name
                    break
        return self._restored.get(key)

    def _is_as_it_was(self, name: str, intent: RemovalIntent) -> bool:
        status = status_at(name)
        if not status:
            return False
        same_inode = intent.inode == f"{status.st_dev}:{status.st_ino}"
        if not same_inode and status.st_mtime_ns != intent.mtime_ns:
            return False
        keeper = status_at(intent.keeper)
        if keeper and os.path.samestat(status, keeper):
            return False
        return digest_at(name) == intent.digest

    def _link(
        self, twin: str, intent: RemovalIntent, give_name: Callable[[str, str], None]
    ) -> bool:
        try:
            os.link(twin, intent.temporary)
        except OSError as error:
            if error.errno not in (errno.EXDEV, errno.EPERM, errno.EMLINK, errno.EOPNOTSUPP):
                raise
            self.incomplete.append(Skipped(intent.path, f"Could not link it to {quote(twin)}"))
            return False
        try:
            give_name(intent.temporary, intent.path)
        finally:
            file_writes.discard(intent.temporary)
        return True

    def _drop_spare(self, intent: RemovalIntent) -> None:
        """A move between file systems leaves the file in both places for a moment."""
        if not intent.stored or not status_at(intent.stored):
            return
        digest = "" if intent.stored in self._changed else digest_at(intent.stored)
        if digest is None:
            return  # a mount remembered a file that came back through another mount
        distinct_files.require_two_files(intent.stored, intent.path, self.aliases)
        if self._journals and digest != intent.digest:
            self._drop_changed(intent, intent.stored)
            return
        with Pair(intent.stored, intent.path) as pair:
            if not os.path.samestat(pair.copy.status, pair.keeper.status):
                pair.compare()
                pair.lock()
                delete_copy(pair, file_writes.beside(intent.stored, intent.aside))

    def _drop_changed(self, intent: RemovalIntent, stored: str) -> None:
        """One that was cut short has nothing of its own. Any other may be someone's edit."""
        if _is_start_of(stored, intent.path):
            delete_closed(stored)
            fate = "was cut short"
        else:
            fate = f"has changed, and is still at {quote(stored)}"
        why = f"It was copied from a good copy, since the one in quarantine {fate}"
        self.incomplete.append(Skipped(intent.path, why))

    @functools.cached_property
    def _copies(self) -> dict[str, dict[str, None]]:
        copies = known_copies(self._journals)
        for journal in self._journals:
            for intent in journal.removals:
                if intent.stored:
                    copies[intent.digest][intent.stored] = None
        return copies

    def _source(self, intent: RemovalIntent) -> str:
        """A later clean may have removed the keeper, but then it had a keeper of its own."""
        for path in intent.keeper, intent.path:
            if digest_at(path) == intent.digest:
                return path
        known = self._other_copy(intent.digest)
        if known:
            return known
        if intent.keeper_digest:
            raise Lost("It is no longer in quarantine, and its keeper is no exact copy")
        if intent.keeper_volume not in (None, self._volumes.holding(intent.keeper)):
            raise Unplugged(f"The drive of its keeper {quote(intent.keeper)} is not mounted")
        raise Lost(f"Its keeper {quote(intent.keeper)} is gone or has changed")

    def _other_copy(self, digest: str) -> str | None:
        """Sought once for each content, and again only if the one that was found has gone."""
        if digest in self._sources:
            known = self._sources[digest]
            if known is None or status_at(known):
                return known
        found = (path for path in self._copies[digest] if digest_at(path) == digest)
        self._sources[digest] = next(found, None)
        return self._sources[digest]


def _digest_on_disk(path: str) -> str | None:
    with Opened(path) as file:
        return digest_on_disk(file)


def _is_start_of(path: str, whole: str) -> bool:
    with Opened(path) as part, Opened(whole) as other:
        offsets = range(0, part.status.st_size, CHUNK)
        is_shorter = part.status.st_size < other.status.st_size
        return is_shorter and all(other.read(at).startswith(part.read(at)) for at in offsets)
