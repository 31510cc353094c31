"""Repairing for the campaign: files that have decayed, their copies, and what must then hold."""

from random import Random
from typing import NamedTuple

from bench.faults.oracle import Excuses, Oracle, Violation
from bench.faults.places import Traits
from bench.faults.trees import Tree, random_file

RIGHT = b"photo one"
_DECAYED = (b"photo 0ne", b"ph0to one")
_EDITED = b"PHOTO ONE"


class Mending(NamedTuple):
    """Names within the tree."""

    name: str
    wrong: bytes
    sources: list[str]
    twins: list[str]  # its hard links that come before it


def tree_to_repair(rng: Random, traits: Traits) -> Tree:
    """Now and then the first copy was edited after it was verified, or no copy is right."""
    tree = {
        f"{rng.choice(['a', 'a/deep'])}/{number}.jpg": random_file(rng, traits, content)
        for number, content in enumerate(_DECAYED[: rng.choice([1, 1, 2])])
    }
    if traits.hard_links and rng.random() < 0.3:
        first = next(iter(tree))
        tree["a/link.jpg"] = tree[first]._replace(same_as=first)
    copies = rng.choice([[RIGHT]] * 5 + [[_EDITED, RIGHT]] * 4 + [[_EDITED]])
    for number, content in enumerate(copies):
        tree[f"backup/{number}.jpg"] = random_file(rng, traits, content)
    return tree


def mendings_in(tree: Tree) -> list[Mending]:
    sources = sorted(name for name in tree if name.startswith("backup/"))
    mendings: list[Mending] = []
    for name, entry in tree.items():
        if entry.content in _DECAYED and ".axdup-" not in name:
            twins = [earlier.name for earlier in mendings if earlier.wrong == entry.content]
            mendings.append(Mending(name, entry.content, sources, twins))
    return mendings


class RepairOracle(Oracle):
    """A damaged file has its old bytes or the right ones. Only a purge lets the old ones go."""

    has_purged = False

    def precious(self) -> set[bytes]:
        return super().precious() - set(_DECAYED)

    def stands_for(self, first: bytes, now: bytes | None) -> bool:
        return now == first or (first in _DECAYED and now == RIGHT)

    def _nothing_is_lost(self, faulted: bool) -> None:
        anywhere = {entry.content for entry in self.tree.values()}
        for name, entry in self.original.items():
            if entry.content not in anywhere and not self.has_purged:
                raise Violation("damaged bytes are lost", name)
            now = self.tree.get(name, entry)
            if (now.mode, now.mtime_ns, now.xattrs) != (entry.mode, entry.mtime_ns, entry.xattrs):
                raise Violation("a repair changed the mode, time or attributes", name)

    def after_unharmed_repair(self) -> None:
        has_good_copy = any(entry.content == RIGHT for entry in self.original.values())
        if has_good_copy and (left := mendings_in(self.tree)):
            raise Violation("a file was not repaired", left[0].name)

    def after_undoing_all(self, root: str, elsewhere: str, excuses: Excuses) -> None:
        if self.has_purged:
            self.after_command(root, removes=False, faulted=False)
            for name, entry in self.original.items():
                self.original[name] = entry._replace(content=self.tree[name].content)
            excuses = excuses._replace(hard_links=True)  # one name's bytes may have been purged
        super().after_undoing_all(root, elsewhere, excuses)
