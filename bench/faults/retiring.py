"""Retiring for the campaign: an old folder with litter, an archive, and what must then hold."""

import os
from random import Random

from bench.faults.oracle import Excuses, Oracle, Violation
from bench.faults.places import Traits
from bench.faults.trees import Entry, Tree, random_file

OLD, ARCHIVE = "old", "archive"

_PHOTOS = (b"photo one", b"photo two", b"a longer photo")
_LITTER = "Thumbs.db"


def tree_to_retire(rng: Random, traits: Traits) -> Tree:
    """Now and then the archive lacks a file."""
    folders = [OLD, f"{OLD}/a", f"{OLD}/a/deep"]
    contents = {f"{rng.choice(folders)}/{n}.jpg": rng.choice(_PHOTOS) for n in range(3)}
    for number, content in enumerate(sorted(set(contents.values()))):
        contents[f"{ARCHIVE}/{number}.jpg"] = content if rng.random() < 0.93 else b"another"
    for name, content in (_LITTER, b"litter"), ("empty", b""):
        if rng.random() < 0.5:
            contents[f"{rng.choice(folders)}/{name}"] = content
    tree = {name: random_file(rng, traits, content) for name, content in contents.items()}
    if traits.symlinks and not traits.follows_symlinks and rng.random() < 0.3:
        tree[f"{OLD}/link"] = Entry("symlink", b"../archive/0.jpg")
    return tree


class RetiringOracle(Oracle):
    """Litter may be purged, and an empty file needs no copy. The folders get their times back."""

    def __init__(self, root: str, *, purges: bool) -> None:
        _age_folders(root)
        super().__init__(root)
        self._purges = purges
        self._times = _folder_times(root)
        self._has_lost_litter = False

    def precious(self) -> set[bytes]:
        return super().precious() - {b"", b"litter"}

    def _nothing_is_lost(self, faulted: bool) -> None:
        present = self._present(faulted) | {b"", b"litter"}
        for name, entry in self.original.items():
            if entry.kind == "file" and entry.content not in present:
                raise Violation("a content is lost", name)
        if not any(name.endswith(_LITTER) for name in self.tree):
            self._has_lost_litter = self._purges

    def after_undoing_all(self, root: str, elsewhere: str, excuses: Excuses) -> None:
        if self._has_lost_litter:
            self.original = {n: e for n, e in self.original.items() if not n.endswith(_LITTER)}
        super().after_undoing_all(root, elsewhere, excuses)
        if (times := _folder_times(root)) != self._times:
            raise Violation("undo did not restore a folder's time", (self._times, times))


def _folder_times(root: str) -> dict[str, int]:
    """To two seconds, which is all that exFAT keeps."""
    folders = (folder for folder, _, _ in os.walk(f"{root}/{OLD}"))
    return {os.path.relpath(path, root): int(os.stat(path).st_mtime) // 2 for path in folders}


def _age_folders(root: str) -> None:
    for folder, _, _ in os.walk(f"{root}/{OLD}"):
        os.utime(folder, (10**9, 10**9))
