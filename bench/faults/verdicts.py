"""Verdicts for the campaign: whenever a command says "safe", wiping the source loses nothing."""

import os
from collections.abc import Collection
from random import Random

from bench.faults.importing import ARCHIVE, CARD
from bench.faults.oracle import CarryingOracle, Oracle, Violation
from bench.faults.places import Traits
from bench.faults.tags import is_whole_sidecar, sidecar_with, tags_in
from bench.faults.trees import Tree, random_file

_PHOTOS = (b"photo one", b"photo two", b"a longer photo")


def tree_to_judge(rng: Random, traits: Traits) -> Tree:
    """Most often the archive has all that the card has."""
    contents = {f"{ARCHIVE}/other.jpg": b"another photo"}
    for number, photo in enumerate(rng.sample(_PHOTOS, rng.choice([1, 2]))):
        contents[f"{CARD}/a/{number}.jpg"] = photo
        if rng.random() < 0.85:
            contents[f"{ARCHIVE}/b/{number}.jpg"] = photo
    return {name: random_file(rng, traits, content) for name, content in contents.items()}


def tree_with_names(rng: Random, traits: Traits) -> Tree:
    """Each photo has names that a person typed, and may have sidecars on both sides."""
    contents = {f"{ARCHIVE}/other.jpg": b"another photo"}
    for word, photo in zip(("sea", "sky"), rng.sample(_PHOTOS, rng.choice([1, 2])), strict=False):
        stems = [f"{CARD}/tag-{word}folder/1", f"{CARD}/a/tag-{word}name", f"{ARCHIVE}/b/{word}"]
        for place, stem in enumerate(stems):
            if not place or rng.random() < 0.6:
                contents[f"{stem}.jpg"] = photo
                if rng.random() < 0.5:
                    sidecar = stem + rng.choice([".xmp", ".jpg.xmp"])
                    contents[sidecar] = sidecar_with([f"tag-{word}{'abc'[place]}"])
    return {name: random_file(rng, traits, content) for name, content in contents.items()}


def require_safe_to_wipe(
    folders: Collection[str], before: Tree, after: Tree, *, with_names: bool
) -> None:
    """By the disk's bytes. The command itself may have moved the folders' files to quarantine.

    A sidecar may be gone if all its tags are in others. An import answers for names too.
    """

    def is_wiped(name: str) -> bool:
        return any(name.startswith(f"{folder}/") for folder in folders)

    left = {
        name: entry.content
        for name, entry in after.items()
        if entry.kind == "file" and not is_wiped(name) and ".axdup-" not in name
    }
    tags = tags_in(b" ".join(data for data in left.values() if is_whole_sidecar(data)))
    names = tags | tags_in(os.fsencode(" ".join(left)))
    for name, entry in before.items():
        if entry.kind != "file" or not is_wiped(name) or ".axdup-" in name:
            continue
        is_merged = is_whole_sidecar(entry.content) and tags_in(entry.content) <= tags
        if entry.content not in left.values() and not is_merged:
            raise Violation('"safe" was said of the only copy', name)
        if with_names and not tags_in(os.fsencode(name)) <= names:
            raise Violation('"safe" was said although a name is lost', name)


class VerdictOracle(Oracle):
    def _is_our_folder(self, name: str) -> bool:
        return name.startswith(ARCHIVE) or super()._is_our_folder(name)


class NamesOracle(VerdictOracle, CarryingOracle):
    """For an import that merges and writes sidecars."""
