"""Take away what an import made, a family at a time, as long as its source still has it."""

import functools
import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress

from axdup.catalogue.disk_companions import names_in
from axdup.change import distinct_files, recovery
from axdup.change.additions import giving_way
from axdup.change.compare_with_keeper import Pair
from axdup.change.distinct_files import delete_copy
from axdup.change.restore import Kept, OnlyCopy, Restorer, Unplugged
from axdup.display import quote
from axdup.fs.errors import Refused, explain
from axdup.fs.opened import digest_at, drop_from_cache, hash_chunks, status_at
from axdup.fs.system import sync_all_disks
from axdup.importing.read_sources import Sources
from axdup.model.companions import is_sidecar
from axdup.model.families import Families
from axdup.model.journal import ImportIntent
from axdup.model.source_files import InPack
from axdup.packs.open_packs import reading_order


class ImportUndo:
    def __init__(self, restorer: Restorer) -> None:
        self._intents, self._restorer, self._sources = restorer.journal.imports, restorer, Sources()
        self._imported = {intent.path for intent in self._intents}
        self._on_disk = Families(names_in)
        self._families: dict[int, list[ImportIntent]] = defaultdict(list)  # not yet tried
        for intent in self._intents:
            self._families[intent.family].append(intent)
        self._outcomes: dict[str, Refused | None] = {}  # by temporary name; None if it was removed
        sync_all_disks()  # a source that was just put back would not survive a power cut

    def undo(self, intent: ImportIntent) -> bool:
        """The first of a family that is asked for decides for all of them."""
        if family := self._families.pop(intent.family, None):
            self._undo_family(family)
        if intent.temporary not in self._outcomes:
            return False
        if refusal := self._outcomes.pop(intent.temporary):
            raise refusal
        return True

    def _undo_family(self, family: list[ImportIntent]) -> None:
        refusal, suffix = None, " (it, or a file that goes with it)" if len(family) > 1 else ""
        try:
            family = self._present(family)
            self._remove(family)
        except (Refused, OSError) as error:
            kind = type(error) if isinstance(error, Kept | Unplugged) else Refused
            refusal = kind(explain(error) + suffix)
        self._outcomes.update((intent.temporary, refusal) for intent in family)

    def _present(self, family: Sequence[ImportIntent]) -> list[ImportIntent]:
        """Those that are in the archive under their names. Clears up after a kill."""
        for intent in family:
            self._restorer.require_reachable(intent)
            recovery.put_back(intent)
        return [intent for intent in family if intent.digest and status_at(intent.path)]

    def _remove(self, family: Sequence[ImportIntent]) -> None:
        """Raises Kept if one of them must stay, since then they all do."""
        for intent in family:
            self._require_as_imported(intent)
        with ExitStack() as open_files:
            removals = [self._removal(intent, open_files) for intent in family]
            for remove in reversed(removals):  # the photo last
                remove()

    def _require_as_imported(self, intent: ImportIntent) -> None:
        if digest_at(intent.path) != intent.digest:
            raise Kept("It has changed since")
        if why := self._restorer.pinned.get(intent.path):
            raise Kept(f"It is {why}")
        if clean := self._restorer.keepers_of_others.get(intent.path):
            raise OnlyCopy(f"It stands for a file that {clean} removed. Undo that first")
        others = [other for other in self._on_disk.of(intent.path) if other not in self._imported]
        if others and all(map(is_sidecar, others)):
            name = quote(os.path.basename(others[0]))
            raise Kept(f"It has a sidecar that this import did not bring, {name}")

    def _removal(self, intent: ImportIntent, open_files: ExitStack) -> Callable[[], None]:
        if gone := next((path for path in intent.named_by if not os.path.exists(path)), None):
            raise OnlyCopy(f"Its sidecar has the names and tags of {quote(gone)}, which is gone")
        try:
            if intent.composed:
                os.stat(intent.packed.pack if intent.packed else intent.source)
            elif intent.packed:
                if self._member_digests.get(intent.packed) != intent.digest:
                    raise Refused("Its source differs")
                self._sources.require_same_pack(intent.packed.pack)
            else:
                pair = open_files.enter_context(self._compared(intent))
                return functools.partial(_delete_compared, pair, intent)
        except (Refused, OSError):
            raise OnlyCopy(
                f"It may be the only copy, since {quote(intent.source)} is gone or has changed"
            ) from None
        return functools.partial(_delete, intent)

    def _compared(self, intent: ImportIntent) -> Pair:
        distinct_files.require_two_files(intent.path, intent.source, self._restorer.aliases)
        with ExitStack() as on_failure:
            pair = on_failure.enter_context(Pair(intent.path, intent.source))
            pair.digest = intent.digest or ""
            pair.compare()
            on_failure.pop_all()
        return pair

    @functools.cached_property
    def _member_digests(self) -> dict[InPack, str]:
        """All in one pass over each pack, as the disk has it."""
        members = [x.packed for x in self._intents if x.packed and x.digest and not x.composed]
        drop_from_cache({member.pack for member in members})
        digests = {}
        with self._sources:
            for member in sorted(members, key=reading_order):
                with suppress(Refused, OSError):
                    digests[member] = hash_chunks(self._sources.member_chunks(member))
        return digests


def _delete_compared(pair: Pair, intent: ImportIntent) -> None:
    pair.lock()
    pair.copy.require_untouched()
    pair.keeper.require_untouched()
    delete_copy(pair, intent.aside)


def _delete(intent: ImportIntent) -> None:
    assert intent.digest
    with giving_way(intent.path, intent.digest, intent.aside, "It"):
        pass
