"""Verdicts for the campaign: whenever a command says "safe", wiping the source loses nothing."""

from collections.abc import Collection
from random import Random

from bench.faults.importing import ARCHIVE, CARD
from bench.faults.oracle import Oracle, Violation
from bench.faults.places import Traits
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


def require_safe_to_wipe(folders: Collection[str], before: Tree, after: Tree) -> None:
    """By the disk's bytes. The command itself may have moved the folders' files to quarantine."""

    def is_wiped(name: str) -> bool:
        return any(name.startswith(f"{folder}/") for folder in folders)

    left = {
        entry.content
        for name, entry in after.items()
        if entry.kind == "file" and not is_wiped(name) and ".axdup-" not in name
    }
    for name, entry in before.items():
        is_users = entry.kind == "file" and is_wiped(name) and ".axdup-" not in name
        if is_users and entry.content not in left:
            raise Violation('"safe" was said of the only copy', name)


class VerdictOracle(Oracle):
    def _is_our_folder(self, name: str) -> bool:
        return name.startswith(ARCHIVE) or super()._is_our_folder(name)
