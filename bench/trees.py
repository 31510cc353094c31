"""Seeded file trees whose duplicates are known."""

import json
import os
import random
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

COPY_SHARE = 0.2
RAW_SHARE = 0.1
RAW_HEADER = bytes(range(256)) * 4


@dataclass(frozen=True)
class Shape:
    name: str
    files: int
    directories: int
    mean_size: int


ARCHIVE = Shape("archive", 116_000, 1_360, 32_000)
PHOTOS = Shape("photos", 1_160, 14, 6_500_000)
VIDEOS = Shape("videos", 192, 4, 32_000_000)


@dataclass(frozen=True)
class Tree:
    shape: Shape
    root: Path
    groups: frozenset[frozenset[str]]

    def paths(self) -> list[str]:
        return [f"{folder}/{name}" for folder, _, names in os.walk(self.root) for name in names]

    def check(self, report: Path) -> None:
        groups = json.loads(report.read_bytes())["groups"]
        if {frozenset(file["path"] for file in group["files"]) for group in groups} != self.groups:
            raise SystemExit(f"Wrong answer for {self.root}.")


def require_space(folder: Path, needed: int) -> None:
    free = shutil.disk_usage(folder).free
    if free < needed * 1.1:
        raise SystemExit(
            f"{folder} has {free / 1e9:.1f} GB free and the benchmark needs"
            f" {needed * 1.1 / 1e9:.1f} GB. Set BENCH_DIR to a larger disk."
        )


def make(shape: Shape, parent: Path) -> Tree:
    """Write the tree under `parent`, unless an earlier run finished it."""
    root = parent / shape.name
    answer = parent / f"{shape.name}.json"
    if not answer.exists():
        shutil.rmtree(root, ignore_errors=True)
        require_space(parent, shape.files * (shape.mean_size + 4096))
        print(f"Writing {root} ...", flush=True)
        answer.write_text(json.dumps(_write(shape, root)))
        os.sync()
    groups = json.loads(answer.read_text())
    return Tree(shape, root, frozenset(frozenset(f"{root}/{n}" for n in g) for g in groups))


def _write(shape: Shape, root: Path) -> list[list[str]]:
    rng = random.Random(shape.name)
    originals = round(shape.files * (1 - COPY_SHARE))
    contents = [*range(originals), *rng.choices(range(originals), k=shape.files - originals)]
    rng.shuffle(contents)
    names: dict[int, list[str]] = {}
    for number, content in enumerate(contents):
        directory = number * shape.directories // shape.files
        name = f"{directory // 40:03}/{directory:05}/IMG_{number:07}.jpg"
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(_content(shape, content, raw=content < originals * RAW_SHARE))
        names.setdefault(content, []).append(name)
    return [group for group in names.values() if len(group) > 1]


def _content(shape: Shape, number: int, *, raw: bool) -> bytes:
    rng = random.Random(number)
    if raw:
        header = RAW_HEADER[: shape.mean_size // 2]
        return header + rng.randbytes(shape.mean_size - len(header))
    return rng.randbytes(rng.randint(shape.mean_size // 2, shape.mean_size * 3 // 2))


@contextmanager
def additions(tree: Tree) -> Iterator[Callable[[int], None]]:
    """Yields a function that scatters new, distinct files. They are removed afterwards."""
    folders, added = sorted(tree.root.glob("*/*")), list[Path]()
    rng = random.Random("additions")

    def add(count: int) -> None:
        for folder in rng.sample(folders, count):
            added.append(folder / f"NEW_{len(added):07}.jpg")
            added[-1].write_bytes(_content(tree.shape, tree.shape.files + len(added), raw=False))

    try:
        yield add
    finally:
        for path in added:
            path.unlink()


def evict(paths: list[str]) -> None:
    """Drop the files' bytes from the page cache. Their metadata stays cached."""
    os.sync()
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)
        os.close(descriptor)
