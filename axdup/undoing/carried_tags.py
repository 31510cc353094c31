"""What earlier cleans wrote beside keepers, as far as it bears on a purge."""

import base64
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress

from msgspec.structs import replace

from axdup.catalogue.disk_companions import names_in
from axdup.change import file_writes
from axdup.change.joined_sidecars import read_xmp
from axdup.change.journal import Journal
from axdup.change.removals import sidecar_digests
from axdup.display import quote
from axdup.fs.errors import Refused
from axdup.fs.opened import Gone, Opened, digest_at, status_at
from axdup.media.metadata.write_xmp import CannotMerge, merged
from axdup.media.read_assets import read_assets
from axdup.model.assets import cannot_be_carried, holds
from axdup.model.carrying import is_xmp_of
from axdup.model.companions import is_xmp
from axdup.model.families import Families
from axdup.model.journal import AdditionIntent, RemovalIntent, SidecarIntent
from axdup.model.pictures import Failure


class Carried:
    def __init__(self, journals: Iterable[Journal]) -> None:
        # All by a path and a digest.
        self._additions: dict[tuple[str, str], list[AdditionIntent]] = defaultdict(list)  # from it
        self._grown: dict[tuple[str, str], str] = {}  # a sidecar's next digest
        self._keepers: dict[tuple[str, str], str] = {}  # the equal file that it was removed for
        standing = (journal for journal in journals if "undone" not in journal.events)
        for intent in (intent for journal in standing for intent in journal.intents):
            if isinstance(intent, AdditionIntent):
                for source in intent.sources.items():
                    self._additions[source].append(intent)
                if intent.before:
                    self._grown[intent.path, intent.before.digest] = intent.digest
            elif isinstance(intent, RemovalIntent) and not intent.keeper_digest:
                self._keepers[intent.path, intent.digest] = intent.keeper

    def with_grown_keeper(self, intent: RemovalIntent) -> RemovalIntent:
        """A sidecar that was added to is no longer a copy of its old copies, but a version."""
        for _ in self._grown:
            digest = self._grown.get((intent.keeper, intent.keeper_digest or intent.digest))
            if not digest:
                break
            intent = replace(intent, keeper_digest=digest)
        return intent

    def require_still_held(self, intent: RemovalIntent) -> None:
        """All that was carried from the file must be on the disk, outside the quarantine."""
        additions = self._additions.get((intent.path, intent.digest), ())
        if not additions and is_xmp(intent.path) and not is_xmp(intent.keeper):
            _require_said_beside_keeper(intent)
        for addition in additions:
            if not any(_holds(*heir, addition) for heir in self._heirs(addition)):
                fate = "has changed or is damaged" if status_at(addition.path) else "is gone"
                raise Refused(f"What it had was carried to {quote(addition.path)}, which {fate}")

    def _heirs(self, addition: AdditionIntent) -> Iterator[tuple[str, str]]:
        """The file as it was written, and then all that later cleans have made of it."""
        heirs = [(addition.path, addition.digest)]
        for path, digest in heirs:
            yield path, digest
            made = self._additions.get((path, digest), ())
            later = [(new.path, new.digest) for new in made if _took_over(new, path, digest)]
            if grown := self._grown.get((path, digest)):
                later.append((path, grown))
            if keeper := self._keepers.get((path, digest)):
                later.append((keeper, digest))
            heirs += (heir for heir in later if heir not in heirs)


def require_tags_beside(keeper: str, intent: RemovalIntent) -> None:
    """A version may have gone with nothing carried, since its keeper's sidecar had its tags."""
    if not intent.keeper_sidecars or {*intent.keeper_sidecars} <= {*sidecar_digests(keeper)}:
        return
    assert intent.stored and intent.keeper_digest
    version = read_assets(intent.stored, intent.digest, sidecars=())
    kept = read_assets(keeper, intent.keeper_digest)
    change = f"A sidecar of {quote(keeper)} has changed or is gone"
    if isinstance(version, Failure) or isinstance(kept, Failure):
        raise Refused(f"{change}, and the tags of the two cannot be compared")
    never_there = cannot_be_carried(version, kept)
    if lacking := [name for name in holds(version, kept) if name not in never_there]:
        raise Refused(f"{change}, and only this version has its {', '.join(lacking)}")


def _require_said_beside_keeper(intent: RemovalIntent) -> None:
    """This sidecar went with nothing written, since the keeper's said it all already."""
    assert intent.stored
    xmp = read_xmp(intent.stored)
    family = Families(names_in).of(intent.keeper)
    if not any(_says(path, xmp) for path in family if is_xmp_of(path, intent.keeper)):
        raise Refused(f"No sidecar of {quote(intent.keeper)} says any longer what it says")


def _says(sidecar: str, xmp: bytes) -> bool:
    with suppress(Gone, CannotMerge), Opened(sidecar, quote(sidecar)) as file:
        document = file_writes.read_sidecar(file)
        return merged(document, xmp) == document
    return False


def _took_over(addition: AdditionIntent, path: str, digest: str) -> bool:
    """Of the files that were made when this one went, the one that got what it held."""
    return addition.digest == digest or (isinstance(addition, SidecarIntent) and is_xmp(path))


def _holds(path: str, digest: str, addition: AdditionIntent) -> bool:
    """A photo program may have written a sidecar anew, and kept what it said."""
    if digest_at(path) == digest:
        return True
    return bool(addition.xmp) and _says(path, base64.b64decode(addition.xmp))
