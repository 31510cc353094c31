"""Which steps `axdup undo --only` reverses: those that took the named photos away.

What a clean carried to a keeper stays, since other files may have gone on the strength of it.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence

from axdup.catalogue.record_file import read_header
from axdup.change.journal import Journal
from axdup.display import command_line, quote
from axdup.model.errors import AxdupError
from axdup.model.families import Families
from axdup.model.filters import QUARANTINE
from axdup.model.journal import (
    FolderIntent,
    Intent,
    MirrorIntent,
    MirrorRenameIntent,
    RemovalIntent,
    RmdirIntent,
)
from axdup.model.paths import is_within, with_parents


def removed_by(log: Journal) -> list[Intent]:
    """The steps that took a file away. One that a backup only parked for a rename is not gone."""
    parked = {intent.origin for intent in log.intents if isinstance(intent, MirrorRenameIntent)}
    return [
        intent
        for intent in log.intents
        if isinstance(intent, RemovalIntent) or (intent.stored and intent.stored not in parked)
    ]


def steps_for(paths: Sequence[str], logs: Sequence[Journal]) -> list[tuple[Journal, list[Intent]]]:
    """`logs` has the latest first, and a photo comes from the first of them that took it away."""
    spellings = {path: _spellings(path) for path in paths}
    wanted = {spelling for some in spellings.values() for spelling in some}
    found: set[str] = set()
    given: set[str] = set()
    chosen = []
    for log in logs:
        removed = [x for x in removed_by(log) if not log.lost or x.path in log.lost]
        families = Families.among(intent.path for intent in removed)
        own: set[str] = set()
        for intent in removed:
            if naming := wanted.intersection([*with_parents(intent.path), intent.stored]):
                found |= naming
                if given.isdisjoint(family := families.of(intent.path)):
                    own.update(family)
        if own:
            given |= own
            files = [intent for intent in removed if intent.path in own]
            chosen.append((log, _with_what_they_need(files, log, wanted)))
    for path, some in spellings.items():
        if found.isdisjoint(some):
            raise AxdupError(f"{_why_not_found(path, logs)} Nothing was changed.")
    return chosen


def _why_not_found(path: str, logs: Sequence[Journal]) -> str:
    """People know a lost photo by its path in the archive, but only a backup has it."""
    path = os.path.realpath(path)
    for log in logs:
        by_backup = defaultdict(list)
        for intent in removed_by(log):
            if isinstance(intent, MirrorIntent) and intent.stored:
                by_backup[intent.stored.partition(f"/{QUARANTINE}/")[0]].append(intent.path)
        for top, removed in by_backup.items():
            archive = (header := read_header(top)) and header.archive
            if not archive or not is_within(path, archive.path):
                continue
            in_backup = os.path.normpath(os.path.join(top, os.path.relpath(path, archive.path)))
            if any(is_within(file, in_backup) for file in removed):
                command = command_line(["axdup", "undo", "--only", in_backup])
                return (
                    f"The quarantine of a backup has {quote(path)}. `{command}` returns it to that"
                    " backup, from where you can copy it to the archive."
                )
    return f"There is no removed file to bring back at {quote(path)}. Give the path that it had."


def _spellings(path: str) -> set[str]:
    """A clean may have left a symlink at the path, which must not be followed to the keeper."""
    if not path or "\0" in path:
        raise AxdupError(f"--only needs a path, and {path!r} is none.")
    folder, name = os.path.split(os.path.abspath(path))
    own = os.path.join(os.path.realpath(folder), name)
    return {own, os.path.realpath(path)} if os.path.isdir(path) else {own}


def _with_what_they_need(files: list[Intent], log: Journal, wanted: set[str]) -> list[Intent]:
    """In the journal's order, with their retired folders and a backup's steps onto their names."""
    by_name = defaultdict(list)
    for intent in log.intents:
        for name in _names_of(intent):
            by_name[name].append(intent)
    steps = list(files)
    for step in steps:
        for name in _names_of(step):
            steps += by_name.pop(name, ())
    chosen = {step.temporary for step in steps}
    above = {folder for file in files for folder in with_parents(file.path)}

    def is_needed(intent: Intent) -> bool:
        if isinstance(intent, FolderIntent | RmdirIntent):
            return intent.path in above or not wanted.isdisjoint(with_parents(intent.path))
        return intent.temporary in chosen

    return list(filter(is_needed, log.intents))


def _names_of(intent: Intent) -> Iterable[str]:
    """Those that a backup's step shares with the steps before and after it."""
    if isinstance(intent, MirrorRenameIntent):
        return intent.path, intent.origin
    return filter(None, (intent.path, intent.stored)) if isinstance(intent, MirrorIntent) else ()
