"""Imports for the campaign: a card to take from, a plain plan for it, and what must then hold."""

import io
import os
import zipfile
from collections import defaultdict
from random import Random
from typing import NamedTuple

from bench.faults.oracle import Oracle, Violation
from bench.faults.places import Traits
from bench.faults.trees import RATING, Entry, Tree, random_file

CARD, ARCHIVE = "card", "archive"
PACK = f"{CARD}/pack.zip"
MEMBERS = {"9.jpg": b"a packed photo", "9.xmp": b"its packed sidecar"}

_PHOTOS = (b"photo one", b"photo two", b"a longer photo")


class Step(NamedTuple):
    """Its names are relative to the tree."""

    source: str
    content: bytes
    to: str
    is_new: bool  # or the archive has it at `to`, or will
    member: int | None = None  # its number, if the source is the pack


def tree_to_import(rng: Random, traits: Traits) -> Tree:
    contents = {}
    for number in range(rng.randint(1, 3)):
        stem = f"{CARD}/{rng.choice('ab')}/{number}"
        contents[f"{stem}.jpg"] = rng.choice(_PHOTOS)
        if rng.random() < 0.4:
            contents[f"{stem}.xmp"] = f"{number} stars".encode()
    if rng.random() < 0.4:
        contents[f"{ARCHIVE}/{rng.choice('ab')}/old.jpg"] = rng.choice(_PHOTOS)
    if rng.random() < 0.3:
        contents[PACK] = _zipped()
    return {name: random_file(rng, traits, content) for name, content in contents.items()}


def _zipped() -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as pack:
        for name, content in MEMBERS.items():
            pack.writestr(zipfile.ZipInfo(name), content)
    return buffer.getvalue()


def _files_in(tree: Tree, top: str) -> dict[str, bytes]:
    return {
        name: entry.content
        for name, entry in sorted(tree.items())
        if entry.kind == "file" and name.startswith(f"{top}/") and ".axdup-" not in name
    }


def families_to_import(tree: Tree) -> list[list[Step]]:
    """Each content goes once to the archive, into a folder named as its own."""
    places = {content: name for name, content in _files_in(tree, ARCHIVE).items()}
    families = defaultdict(list)

    def add(source: str, content: bytes, inner: str, member: int | None = None) -> None:
        is_new = content not in places
        to = places.setdefault(content, f"{ARCHIVE}/{inner}")
        families[os.path.splitext(inner)[0]].append(Step(source, content, to, is_new, member))

    for name, content in _files_in(tree, CARD).items():
        if name == PACK:
            for number, (member, packed) in enumerate(MEMBERS.items()):
                add(name, packed, f"from/pack/{member}", number)
        else:
            add(name, content, name.removeprefix(f"{CARD}/"))
    return list(families.values())


def _rating(entry: Entry) -> set[bytes]:
    return {value for attribute, value in entry.xattrs if attribute == RATING}


class ImportOracle(Oracle):
    def _nothing_is_lost(self, faulted: bool) -> None:
        super()._nothing_is_lost(faulted)
        whole = {*MEMBERS.values(), *(entry.content for entry in self.original.values())}
        for name, content in _files_in(self.tree, ARCHIVE).items():
            if content not in whole:
                raise Violation("a partial file has a real name", name)

    def after_import(self, steps: list[list[Step]], *, moves: bool, fault: str | None) -> None:
        """`fault` is the kind that struck this import, if any did."""
        for family in steps:
            arrived = [step.to in self.tree for step in family if step.is_new]
            if fault is None and not all(arrived):
                raise Violation("an import did not finish", family)
            if fault in ("error", "late", "decay", "stale") and any(arrived) and not all(arrived):
                raise Violation("part of a family arrived", family)
        if fault is None:
            for name in self.tree:
                if name.endswith(".tmp"):
                    raise Violation("an import left a temporary file", name)
            if moves:
                self._only_unmatched_ratings_stay(steps)

    def _only_unmatched_ratings_stay(self, steps: list[list[Step]]) -> None:
        """A file with a rating that its keeper lacks must stay, and so must its family."""
        must_stay = set()
        for family in steps:
            if any(_rating(self.original[x.source]) - _rating(self.tree[x.to]) for x in family):
                must_stay |= {step.source for step in family}
        if wrong := (_files_in(self.tree, CARD).keys() ^ must_stay) - {PACK}:
            raise Violation("a source did not move, or moved with a rating of its own", wrong)

    def _is_our_folder(self, name: str) -> bool:
        return name.startswith(ARCHIVE) or super()._is_our_folder(name)
