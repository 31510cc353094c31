"""What a report claims about a tree: the truth, or what an edit or a second mount makes of it."""

import os
from collections import defaultdict
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from bench.faults.tags import original_of
from bench.faults.trees import Tree


class Claim(NamedTuple):
    """A group: these files have this content."""

    content: bytes
    files: list[tuple[str, bool]]  # each path, and whether it is kept


def random_claims(rng: Random, tree: Tree, views: Sequence[str], *, follow: bool) -> list[Claim]:
    """With `follow`, the last view shows a symlink as a file, which may then be the keeper."""
    paths: dict[bytes, list[str]] = defaultdict(list)
    disguised: dict[bytes, str] = {}
    for name, entry in sorted(tree.items()):
        if ".axdup-" in name:
            continue
        if entry.kind == "file":
            seen_in = rng.sample(views, rng.randint(1, len(views)))
            paths[entry.content] += [f"{view}/{name}" for view in seen_in]
        elif entry.kind == "symlink" and follow:
            target = os.path.join(os.path.dirname(name), os.fsdecode(entry.content))
            if pointed_at := tree.get(os.path.normpath(target)):
                disguised[pointed_at.content] = f"{views[-1]}/{name}"
    claims = []
    for content, found in paths.items():
        rng.shuffle(found)
        if content in disguised and rng.random() < 0.7:
            found.insert(0, disguised[content])
        if len(found) > 1:
            claims.append(Claim(content, [(path, path == found[0]) for path in found]))
    if claims and rng.random() < 0.25:
        _falsify(rng, claims, [path for found in paths.values() for path in found])
    return claims


class Version(NamedTuple):
    """A lesser version that is to go for its original."""

    path: str
    content: bytes
    keeper: str
    original: bytes


def versions_in(rng: Random, tree: Tree, views: Sequence[str]) -> list[Version]:
    paths = {
        entry.content: f"{rng.choice(views)}/{name}"
        for name, entry in sorted(tree.items())
        if entry.kind == "file" and ".axdup-" not in name
    }
    return [
        Version(path, content, paths[original], original)
        for content, path in paths.items()
        if (original := original_of(content)) and original in paths
    ]


def kept_in_first_view(claims: Sequence[Claim], views: Sequence[str]) -> list[Claim]:
    """For symlinks. A mount's server runs here too, and hangs on a link into its own mount."""

    def moved(path: str, kept: bool) -> tuple[str, bool]:
        return path.replace(views[-1], views[0]) if kept else path, kept

    return [Claim(content, [moved(*file) for file in files]) for content, files in claims]


def _falsify(rng: Random, claims: list[Claim], every_path: Sequence[str]) -> None:
    content, files = rng.choice(claims)
    keeper, copy = files[0][0], files[1][0]
    lie = rng.choice(["no keeper", "opposite", "own copy", "own copy, respelt", "stranger"])
    if lie == "no keeper":
        files[0] = keeper, False
    elif lie == "opposite":
        claims.append(Claim(content, [(copy, True), (keeper, False)]))
    elif lie == "own copy":
        files.append((keeper, False))
    elif lie == "own copy, respelt":
        files.append(("/./".join(os.path.split(keeper)), False))
    else:
        files.append((rng.choice(every_path), False))
