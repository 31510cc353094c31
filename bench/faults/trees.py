"""Random trees of files, and what a tree holds."""

import os
import stat
import time
from contextlib import suppress
from functools import partial
from random import Random
from typing import NamedTuple

from bench.faults.places import Traits
from bench.faults.tags import sidecar_with, version_of

RATING = "user.baloo.rating"

_SECONDS_TO_CLOSE = 3
_RECORD = ".axdup"  # what an archive remembers, which holds no photos

_FOLDERS = ("a", "b", "b/deep", "c d")
_NAMES = ("1.jpg", "2.jpg", "3.cr2")
_ODD_NAMES = ("new\nline.jpg", os.fsdecode(b"caf\xe9.jpg"), "-end .jpg ", f"{'x' * 200}.jpg")
_PHOTOS = (b"photo one", b"photo two", b"a longer photo")
_SIDECARS = (b"five stars", b"four stars")


class Entry(NamedTuple):
    kind: str  # file, symlink or folder
    content: bytes = b""  # or where a symlink points
    mode: int = 0
    mtime_ns: int = 0
    xattrs: tuple[tuple[str, bytes], ...] = ()
    same_as: str = ""  # the first of its other hard links


Tree = dict[str, Entry]


def random_file(rng: Random, traits: Traits, content: bytes) -> Entry:
    mtime = rng.randrange(10**18, 16 * 10**17) // traits.tick_ns * traits.tick_ns
    mode = rng.choice([0o644] * 6 + [0o600, 0o444]) if traits.modes else 0
    attributes = []
    if traits.xattrs and rng.random() < 0.1:
        attributes.append((RATING, rng.choice([b"8", b"10"])))
    if traits.xattrs and rng.random() < 0.3:
        attributes.append(("user.xdg.origin.url", rng.randbytes(4)))
    return Entry("file", content, mode, mtime, tuple(attributes))


def tree_to_carry(rng: Random, traits: Traits) -> Tree:
    """Copies and lesser versions of one photo, each with companions of its own."""
    contents = {}
    for place, folder in enumerate(rng.sample(_FOLDERS, rng.choice([2, 2, 3]))):
        stem = f"{folder}/{rng.choice('12')}"
        is_version = place > 0 and rng.random() < 0.5
        version = version_of(_PHOTOS[0], f"tag-{rng.choice('vw')}")
        contents[f"{stem}.jpg"] = version if is_version else _PHOTOS[0]
        if rng.random() < 0.5:
            name = stem + rng.choice([".xmp", ".jpg.xmp"])
            contents[name] = sidecar_with([f"tag-{rng.choice('abc')}"])
        if rng.random() < 0.25:
            contents[f"{stem}.mov"] = rng.choice([b"a clip", b"a clip", b"another clip"])
    return {name: random_file(rng, traits, content) for name, content in contents.items()}


def random_tree(rng: Random, traits: Traits) -> Tree:
    file = partial(random_file, rng, traits)
    tree: Tree = {}
    names = _NAMES * 3 + _ODD_NAMES if traits.any_name else _NAMES
    contents = _PHOTOS[: rng.choice([1, 2, 2, 3])]
    with_sidecars = rng.random() < 0.3
    for _ in range(rng.randint(2, 5)):
        name = f"{rng.choice(_FOLDERS)}/{rng.choice(names)}"
        tree[name] = file(rng.choice(contents))
        if with_sidecars and rng.random() < 0.8:
            folder, base = os.path.split(name)
            sidecar = rng.choice([f"{base.rpartition('.')[0]}.xmp", f"Edits/{base}.cos"])
            tree[f"{folder}/{sidecar}"] = file(rng.choice([*_SIDECARS, _SIDECARS[0]]))
    originals = list(tree)
    for number in range(2):
        name, target = f"{rng.choice(_FOLDERS)}/link{number}.jpg", rng.choice(originals)
        if traits.hard_links and rng.random() < 0.25:
            tree[name] = tree[target]._replace(same_as=target)
        elif traits.symlinks and rng.random() < (0.6 if traits.follows_symlinks else 0.15):
            tree[name] = Entry("symlink", os.fsencode(_relative(target, name)))
    return tree


def _relative(target: str, name: str) -> str:
    return "../" * name.count("/") + target


def changed_after_scan(rng: Random, tree: Tree, traits: Traits) -> Tree:
    """One file is edited with its size and time kept, deleted, or replaced by a link."""
    linked = {entry.same_as for entry in tree.values()}
    files = [name for name, entry in tree.items() if entry.kind == "file" and not entry.same_as]
    name, other = rng.choice(files), rng.choice(files)
    if name in linked or name == other:
        return tree
    changed = {key: entry for key, entry in tree.items() if key != name}
    change = rng.choice(["edit", "edit", "delete", "symlink", "hard link"])
    if change == "symlink" and traits.symlinks and not traits.follows_symlinks:
        changed[name] = Entry("symlink", os.fsencode(_relative(other, name)))
    elif change == "hard link" and traits.hard_links:
        changed[name] = tree[other]._replace(same_as=other)
    elif change != "delete":
        changed[name] = tree[name]._replace(content=tree[name].content.upper())
    return changed


def build(root: str, tree: Tree) -> None:
    for folder in sorted({os.path.dirname(name) for name in tree}):
        os.makedirs(f"{root}/{folder}")
    for name, entry in sorted(tree.items(), key=lambda item: bool(item[1].same_as)):
        path = f"{root}/{name}"
        if entry.kind == "symlink":
            os.symlink(entry.content, path)
        elif entry.same_as:
            os.link(f"{root}/{entry.same_as}", path)
        else:
            with open(path, "wb", buffering=0) as file:
                file.write(entry.content)
            for attribute, value in entry.xattrs:
                os.setxattr(path, attribute, value)
            if entry.mode:
                os.chmod(path, entry.mode)
            os.utime(path, ns=(entry.mtime_ns, entry.mtime_ns))


def read_tree(root: str) -> Tree:
    tree: Tree = {}
    first_names: dict[int, str] = {}
    folders = [""]
    while folders:
        folder = folders.pop()
        for base in sorted(os.listdir(f"{root}/{folder}")):
            name, path = f"{folder}{base}", f"{root}/{folder}{base}"
            if base == _RECORD:
                continue
            if base.startswith(".fuse_hidden") and _goes_away(path):
                continue
            status = os.lstat(path)
            if stat.S_ISDIR(status.st_mode):
                tree[name] = Entry("folder", mode=status.st_mode)
                folders.append(f"{name}/")
            elif stat.S_ISLNK(status.st_mode):
                tree[name] = Entry("symlink", os.fsencode(os.readlink(path)))
            else:
                first = first_names.setdefault(status.st_ino, name)
                tree[name] = Entry(
                    "file",
                    read_file(path) or b"",
                    status.st_mode,
                    status.st_mtime_ns,
                    _xattrs(path),
                    "" if first == name else first,
                )
    return tree


def _goes_away(path: str) -> bool:
    """A FUSE driver hides a deleted file until it hears of its close. One that stays is a stray."""
    deadline = time.monotonic() + _SECONDS_TO_CLOSE
    while os.path.basename(path) in os.listdir(os.path.dirname(path)):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.001)
    return True


def read_file(path: str) -> bytes | None:
    """Through a symlink too. None if there is no such file."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(2**14)
    except OSError:
        return None


def _xattrs(path: str) -> tuple[tuple[str, bytes], ...]:
    with suppress(OSError):
        return tuple((name, os.getxattr(path, name)) for name in sorted(os.listxattr(path)))
    return ()
