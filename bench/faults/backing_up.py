"""Backups for the campaign: an archive that has been lived in, a plain plan, and what must hold."""

import re
from random import Random
from typing import Literal, NamedTuple

from bench.faults.decay import decayed
from bench.faults.oracle import Excuses, Oracle, Violation
from bench.faults.places import Traits
from bench.faults.trees import Tree, random_file

ARCHIVE, BACKUP = "archive", "backup"

_NAMES = ("1.jpg", "1.xmp", "a/1.jpg", "a/2.jpg", "b/deep/3.jpg", "b", "1.jpg/4.jpg")
_QUARANTINED = re.compile(r"\.axdup-quarantine/[^/]+/")
_OLD = (b"photo one", b"photo two", b"photo six", b"a longer photo")
_NEW = (b"an edit", b"a new photo")


class Change(NamedTuple):
    """Its names are within the archive and the backup."""

    action: Literal["copy", "rename", "replace", "quarantine"]
    name: str
    content: bytes
    old_name: str = ""  # of the backup's file that is renamed, replaced or quarantined
    old_content: bytes = b""


def tree_to_back_up(rng: Random, traits: Traits) -> Tree:
    """Both sides draw on a few names and contents, which makes chains, swaps and edits."""
    tree = {}
    for top, contents in (BACKUP, _OLD), (ARCHIVE, _OLD + _NEW):
        names = rng.sample(_NAMES, rng.randint(2, 4))
        for name in names:
            if not any(other.startswith(f"{name}/") for other in names):
                tree[f"{top}/{name}"] = random_file(rng, traits, rng.choice(contents))
    return tree


def _files_in(tree: Tree, top: str) -> dict[str, bytes]:
    return {
        name.removeprefix(f"{top}/"): entry.content
        for name, entry in sorted(tree.items())
        if entry.kind == "file" and name.startswith(f"{top}/") and ".axdup-" not in name
    }


def changes_to_mirror(original: Tree, tree: Tree) -> list[Change]:
    """The archive's right bytes are those that it had at first."""
    wanted, there = _files_in(original, ARCHIVE), _files_in(tree, BACKUP)
    leaving = {name: content for name, content in there.items() if wanted.get(name) != content}
    changes, lacking = [], []
    for name, content in wanted.items():
        if there.get(name) == content:
            continue
        if origin := next((other for other in leaving if leaving[other] == content), None):
            changes.append(Change("rename", name, content, origin, leaving.pop(origin)))
        else:
            lacking.append(Change("copy", name, content))
    for copy in lacking:
        if old := leaving.pop(copy.name, None):
            copy = copy._replace(action="replace", old_name=copy.name, old_content=old)
        changes.append(copy)
    return changes + [Change("quarantine", name, old, name, old) for name, old in leaving.items()]


class BackupOracle(Oracle):
    """The archive is never touched. What the backup had stays on it, if only in quarantine."""

    has_purged = _has_seen_purge = False

    def __init__(self, root: str) -> None:
        super().__init__(root)
        self._purged: set[str] = set()

    def was_purged(self, name: str) -> bool:
        return name in self._purged

    def after_command(self, root: str, *, removes: bool, faulted: bool) -> None:
        before, was_a_purge = self.tree, self.has_purged and not self._has_seen_purge
        self.look(root)
        if was_a_purge:
            self._has_seen_purge = True
            self._purged = {_QUARANTINED.sub("", name) for name in before.keys() - self.tree.keys()}
        for name, entry in self.original.items():
            if name.startswith(ARCHIVE) and self.tree.get(name) != entry:
                raise Violation("a backup changed its archive", name)
        held = {x.content for name, x in self.tree.items() if name.startswith(BACKUP)}
        had, wanted = _files_in(self.original, BACKUP), _files_in(self.original, ARCHIVE)
        # After a purge, an undo may take away a copy that the archive has.
        may_go = set(wanted.values()) if self.has_purged else set()
        if lost := set(had.values()) - held - may_go:
            raise Violation("a content is lost", lost)
        for name, content in _files_in(self.tree, BACKUP).items():
            if content not in (had.get(name), wanted.get(name)):
                raise Violation("a name in the backup has other bytes", (name, content))

    def after_unharmed_backup(self) -> None:
        if left := changes_to_mirror(self.original, self.tree):
            raise Violation("a backup did not finish", left)
        if strays := [name for name in self.tree if name.endswith(".tmp")]:
            raise Violation("a backup left a temporary file", strays)

    def stands_for(self, first: bytes, now: bytes | None) -> bool:
        """A rename reads nothing, so it takes along what has decayed on the backup."""
        had, wanted = _files_in(self.original, BACKUP), _files_in(self.original, ARCHIVE)
        return now in (None, *had.values(), *wanted.values(), *map(decayed, had.values()))

    def _is_our_folder(self, name: str) -> bool:
        return name.startswith(BACKUP)

    def after_undoing_all(self, root: str, elsewhere: str, excuses: Excuses) -> None:
        if self.has_purged:
            self.after_command(root, removes=True, faulted=False)
        else:
            super().after_undoing_all(root, elsewhere, excuses)
