"""Reverse a clean, an import or a backup."""

import functools
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from axdup.backups.examine_files import note_undone_repairs
from axdup.backups.mirror_operations import MIRROR_KINDS
from axdup.catalogue.state_folder import State, as_state
from axdup.change import executor, quarantine, recovery
from axdup.change.journal import BACKUP, IMPORT, REPAIR, Journal
from axdup.change.operation import Executable
from axdup.change.restore import (
    CameBackChanged,
    Kept,
    Lost,
    NameTaken,
    OnlyCopy,
    Restorer,
    Unplugged,
)
from axdup.display import quote
from axdup.fs import progress
from axdup.fs.aliases import Aliases
from axdup.fs.atomic import sync_folder
from axdup.fs.errors import Refused, explain
from axdup.fs.volumes import Volumes
from axdup.importing.import_memory import note_undone_import
from axdup.importing.import_operation import Import
from axdup.importing.import_plan import Imported
from axdup.model.arguments import StrPath, as_paths
from axdup.model.cleaning import Cleaned
from axdup.model.companions import is_sidecar
from axdup.model.errors import AxdupError
from axdup.model.families import Families
from axdup.model.journal import (
    AdditionIntent,
    EventName,
    FolderIntent,
    ImportIntent,
    Intent,
    MirrorCopyIntent,
    MirrorIntent,
    MirrorRenameIntent,
    RemovalIntent,
    RepairIntent,
    RmdirIntent,
)
from axdup.model.report import Skipped
from axdup.retiring.retire_operations import RETIRE_KINDS
from axdup.undoing.quarantines import Quarantines, damage_of
from axdup.undoing.undo_backup import make_way, note_undone_backup
from axdup.undoing.undo_only import steps_for
from axdup.undoing.unlisted_files import Unlisted

KINDS: dict[str, type[Executable]] = {
    **executor.KINDS,
    **RETIRE_KINDS,
    **MIRROR_KINDS,
    IMPORT: Import,
}


@dataclass(frozen=True)
class Undone:
    """What an undo did.

    `name`: of the clean.
    `restored`: how many files came back.
    `skipped`: these can come back once their cause is mended.
    `lost`: these cannot.
    `incomplete`: these came back without all their metadata.
    `taken_back`, `kept`: of the files that the clean had made or added to, how many were undone,
        and those that stay as they are.
    `awaits_sources`: after an import, whether another undo can remove more once a source is back.
    `damage`: what is wrong with the clean's journal, if anything.
    """

    name: str
    restored: int
    skipped: tuple[Skipped, ...]
    lost: tuple[Skipped, ...]
    incomplete: tuple[Skipped, ...]
    taken_back: int = 0
    kept: tuple[Skipped, ...] = ()
    awaits_sources: bool = False
    damage: str = ""


def undo(
    clean: Cleaned | Imported | str | None = None,
    *,
    only: StrPath | Iterable[StrPath] | None = None,
    from_keepers: bool = False,
    state: StrPath | None = None,
) -> Undone:
    """Reverse a clean, as `axdup undo` does.

    `clean` is what `apply`, `retire`, `import_files` or `backup` returned, a name from
    `axdup history`, or the path of a quarantine. By default it is the last that is not undone.

    `only` brings back just the files that were at or under these paths, each with its sidecars.
    Without `clean`, each comes from the last clean or backup that took it away.
    """
    paths = None if only is None else as_paths(only)
    if paths == ():
        raise AxdupError("`only` names no file. To undo all of a clean, leave it out.")
    if isinstance(clean, Cleaned | Imported):
        folder, clean = _state_of(clean, state), clean.name
    else:
        folder = as_state(state)
    with folder.locked(migrating=False):
        quarantines = Quarantines(folder)
        if paths:
            results = _undo_only(folder, quarantines, clean, paths, from_keepers)
        else:
            results = (
                _undo_steps(folder, quarantines, log, _add_unlisted(quarantines, log), from_keepers)
                for log in quarantines.to_undo(clean)
            )
        return functools.reduce(_joined, results)


def _undo_only(
    state: State,
    quarantines: Quarantines,
    name: str | None,
    paths: Sequence[str],
    from_keepers: bool,
) -> Iterator[Undone]:
    if name:
        logs = quarantines.to_undo(name)
    else:  # nobody wants damaged bytes back without saying so
        logs = [x for x in reversed(quarantines.journals) if x.can_be_undone and x.action != REPAIR]
    found = {x.number: _add_unlisted(quarantines, x) for x in logs if name or x.is_damaged}
    for log, steps in steps_for(paths, logs):
        unlisted = found.get(log.number) or _add_unlisted(quarantines, log)
        is_all = len(steps) == len(log.intents) and not log.has_hole
        yield _undo_steps(
            state, quarantines, log, unlisted, from_keepers, None if is_all else steps
        )


def _state_of(cleaned: Cleaned | Imported, given: StrPath | None) -> State:
    """Its name may mean another clean in another state folder, and no name means the last."""
    if cleaned.name is None:
        raise AxdupError("That clean changed nothing, so there is nothing to undo.")
    own = State(cleaned._state)
    if given and (other := as_state(given)).path != own.path:
        raise AxdupError(f"That clean was made in the state folder {own}, not in {other}.")
    return own


def _joined(one: Undone, other: Undone) -> Undone:
    return Undone(
        name=f"{one.name}, {other.name}",
        restored=one.restored + other.restored,
        skipped=one.skipped + other.skipped,
        lost=one.lost + other.lost,
        incomplete=one.incomplete + other.incomplete,
        taken_back=one.taken_back + other.taken_back,
        kept=one.kept + other.kept,
        awaits_sources=one.awaits_sources or other.awaits_sources,
        damage=f"{one.damage} {other.damage}".strip(),
    )


def _add_unlisted(quarantines: Quarantines, log: Journal) -> Unlisted:
    found = quarantines.unlisted(log)
    log.index(found.intents, ())
    return found


def _undo_steps(
    state: State,
    quarantines: Quarantines,
    log: Journal,
    found: Unlisted,
    from_keepers: bool,
    only: Sequence[Intent] | None = None,
) -> Undone:
    steps = only or log.intents
    damage = damage_of(log, found.intents)
    is_backup = log.action == BACKUP
    unlisted = {intent.stored for intent in found.intents}
    untraced = [step for step in steps if log.has_hole or step.stored in unlisted]
    newer = make_way(state, quarantines.folders_of(log), untraced) if is_backup else []
    can_finish = not found.unreadable and not (log.has_hole and log.is_unreadable)
    is_whole_import = log.action == IMPORT and not only
    if is_whole_import:
        log.note_undoing(is_over=False)
    try:
        undone = undo_journal(log, quarantines.journals or [log], from_keepers, can_finish, only)
    finally:
        note_undone_repairs(state, [step for step in steps if isinstance(step, RepairIntent)])
        if is_whole_import:
            note_undone_import(state, log)
            log.note_undoing(is_over=True)
    if is_backup:
        note_undone_backup(state, steps)
    skipped, incomplete = (*undone.skipped, *found.unreadable), (*undone.incomplete, *newer)
    return replace(undone, skipped=skipped, incomplete=incomplete, damage=damage)


def undo_journal(
    journal: Journal,
    journals: Sequence[Journal],
    from_keepers: bool = False,
    can_finish: bool = True,
    only: Sequence[Intent] | None = None,
) -> Undone:
    """After an undo that lost files, another tries only those, and what was kept for them.

    Without `can_finish`, something that could not be read is left for a later undo.
    With `only`, so are all other steps.
    """
    imports = [] if only else journal.imports
    intents = [
        intent
        for intent in reversed(only or journal.intents)
        if not isinstance(intent, ImportIntent)
        if not journal.lost or intent.path in journal.lost or isinstance(intent, AdditionIntent)
    ]
    paths = {intent.path for intent in (*intents, *imports)}
    progress.stage("Undoing", len(intents) + len(imports), "file")
    with Aliases() as aliases:
        attempt = _Attempt(Restorer(journal, journals, Volumes(), aliases, from_keepers))
        photos = [intent for intent in intents if _is_photo(intent)]
        rest = [intent for intent in intents if not _is_photo(intent)]
        attempt.undo_each(photos)
        attempt.try_stale_names_again(photos)
        attempt.restore_the_rest(rest)
        attempt.try_stale_names_again(rest)
        # What a file was kept for may have come back since.
        attempt.restore_the_rest([intent for intent in intents if attempt.is_kept(intent)])
        # Last, since their sources must be back. A family's members may lie far apart in a pack.
        turns: dict[int, int] = {}
        attempt.undo_each(
            sorted(imports, key=lambda intent: turns.setdefault(intent.family, len(turns)))
        )
    if paths and attempt.unplugged >= len(paths):
        first = attempt.skipped[0]
        raise AxdupError(
            f"Cannot restore {quote(first.path)}: {first.reason}. Nothing was changed."
        )
    tidied = quarantine.tidy(journal.all_intents)
    tidied &= recovery.tidy_new_folders(journal.all_intents)
    if only:
        if not (attempt.skipped or attempt.lost or attempt.kept):
            _note_brought_back(journal, only)
    elif tidied and not attempt.skipped and can_finish:
        event: EventName = "partly undone" if attempt.awaits_sources else "undone"
        journal.note(event, lost=[item.path for item in attempt.lost])
    return Undone(
        name=journal.name,
        restored=attempt.restored,
        skipped=tuple(attempt.skipped),
        lost=tuple(attempt.lost),
        incomplete=tuple(attempt.restorer.incomplete),
        taken_back=len(attempt.taken_back - attempt.kept.keys()),
        kept=tuple(Skipped(path, why) for path, why in attempt.kept.items()),
        awaits_sources=attempt.awaits_sources,
    )


def _note_brought_back(journal: Journal, steps: Sequence[Intent]) -> None:
    """So that these can be edited, moved or deleted, and the undo of the rest leaves them be."""
    files = [step for step in steps if not isinstance(step, FolderIntent | RmdirIntent)]
    with suppress(OSError):
        for folder in filter(os.path.isdir, {os.path.dirname(file.path) for file in files}):
            sync_folder(folder)
        journal.note_brought_back([file for file in files if not quarantine.held_at(file)])


def _is_photo(intent: Intent) -> bool:
    """These come back first. A folder is made before its files, and gets its times after them."""
    if isinstance(intent, MirrorIntent):
        return True  # each step may need a name that the one after it took
    if isinstance(intent, RmdirIntent | FolderIntent):
        return isinstance(intent, RmdirIntent)
    return not isinstance(intent, AdditionIntent) and not is_sidecar(intent.path)


class _Attempt:
    def __init__(self, restorer: Restorer) -> None:
        self.restorer = restorer
        self.restored = self.unplugged = 0
        self.skipped: list[Skipped] = []
        self.lost: list[Skipped] = []
        self.taken_back: set[str] = set()  # the files that the clean had made or added to
        self.kept: dict[str, str] = {}  # those of them that stay, with the reason
        self.awaits_sources = False  # whether an imported file stays as the only copy
        self._stuck: set[str] = set()
        self._stale: set[str] = set()  # those of them that a mount may have misremembered
        self._changed: set[str] = set()  # lost, but no stranger has their names

    def is_kept(self, intent: Intent) -> bool:
        return isinstance(intent, AdditionIntent) and intent.path in self.kept

    def undo_each(self, intents: Sequence[Intent]) -> None:
        for intent in intents:
            self._restore(intent)
            progress.advance(1)

    def restore_the_rest(self, intents: Sequence[Intent]) -> None:
        """No sidecar is put beside a stranger that has taken its photo's name."""
        lost = {item.path for item in self.lost}
        taken = {item.path for item in self.skipped + self.lost if os.path.lexists(item.path)}
        taken -= self._changed
        related = Families.among([*taken, *(intent.path for intent in intents)])
        for intent in intents:
            progress.advance(0 if self.is_kept(intent) else 1)  # a second try is not counted
            members = related.of(intent.path)
            family = set(members) if len(members) > 1 else set()
            if family & taken and not isinstance(intent, AdditionIntent):
                hopeless = family & lost
                failures = self.lost if hopeless else self.skipped
                failures.append(Skipped(intent.path, "Its photo could not be restored"))
            else:
                self._restore(intent)

    def try_stale_names_again(self, intents: Sequence[Intent]) -> None:
        """A journal may have one file under two paths. Until it is back under the one, a mount
        may remember it under the other, which then looks taken or cannot be read.
        """
        paths, self._stale = self._stale & {intent.path for intent in intents}, set()
        self.skipped = [item for item in self.skipped if item.path not in paths]
        self._stuck -= paths
        for intent in intents:
            if intent.path in paths:
                self._restore(intent)

    def _restore(self, intent: Intent) -> None:
        if isinstance(intent, AdditionIntent) and intent.path in self._stuck:
            return  # what was added to a file is taken back in order
        try:
            changed = KINDS[intent.action].undo(intent, self.restorer)
        except Kept as why:
            self.kept.setdefault(intent.path, str(why))
            self.awaits_sources |= isinstance(why, OnlyCopy)
        except Lost as why:
            self.lost.append(Skipped(intent.path, str(why)))
            if isinstance(why, CameBackChanged):
                self._changed.add(intent.path)
        except (Refused, OSError) as error:
            name = intent.origin if isinstance(intent, MirrorRenameIntent) else intent.path
            self.skipped.append(Skipped(name, explain(error)))
            self._stuck.add(intent.path)
            is_unreadable = isinstance(error, OSError) and isinstance(intent, RemovalIntent)
            if isinstance(error, NameTaken) or is_unreadable:
                self._stale.add(intent.path)
            if isinstance(error, Unplugged):
                self.unplugged += 1
        else:
            self.kept.pop(intent.path, None)  # a second undo may find it halfway back
            is_new = isinstance(intent, MirrorCopyIntent) and not intent.stored
            if changed and (is_new or isinstance(intent, AdditionIntent | ImportIntent)):
                self.taken_back.add(intent.path)
            elif changed:
                self.restored += 1
