"""The folders that hold a review's files, as a tree that a person opens level by level."""

import os
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from axdup.display import quote
from axdup.model.files import Numbers
from axdup.model.paths import is_within, with_parents
from axdup.review.review import Review


class Branch(NamedTuple):
    folder: str
    holding: list[str]  # the folders in it, or itself, in which the files lie

    @property
    def opens(self) -> bool:
        return len(self.holding) > 1


class Level(NamedTuple):
    """What one folder holds. Each file lies in one branch, or directly in the folder."""

    folder: str  # empty above several scanned folders
    branches: list[Branch]


class FolderTree:
    def __init__(self, review: Review) -> None:
        self._files = files = review.files
        # In this order, all that lies within a folder comes in one run.
        order = sorted(range(len(files.folders)), key=lambda number: _names(files.folders[number]))
        self._sorted = [_names(files.folders[number]) for number in order]
        ranks = np.argsort(order)[files.folder]
        self._rows = np.argsort(ranks, kind="stable")
        self._starts = np.searchsorted(ranks[self._rows], np.arange(len(order) + 1))

    def rows_within(self, folder: str) -> Numbers:
        """Of the files at any depth, folder after folder."""
        names = _names(folder)
        first = bisect_left(self._sorted, names)
        end = bisect_left(self._sorted, True, first, key=lambda own: own[: len(names)] != names)
        return self._rows[self._starts[first] : self._starts[end]]

    def named(self, shown: str) -> str | None:
        """The page knows a folder as it shows it, which for an odd name is quoted."""
        return self._by_shown_name.get(shown)

    @cached_property
    def _by_shown_name(self) -> dict[str, str]:
        folders = {above for folder in self._files.folders for above in with_parents(folder)}
        return {quote(folder): folder for folder in folders}


@lru_cache(1)
def tree_of(review: Review) -> FolderTree:
    return FolderTree(review)


def level_of(folders: Collection[str], inside: str, roots: Collection[str]) -> Level:
    """With no folder to look `inside`, the first level at which these folders part."""
    if inside:
        below = (folder for folder in folders if folder != inside and is_within(folder, inside))
        return Level(inside, _branches((step_towards(inside, folder), folder) for folder in below))
    tops = _branches((_outermost(folder, roots), folder) for folder in folders)
    return level_of(folders, tops[0].folder, roots) if len(tops) == 1 else Level("", tops)


def step_towards(outer: str, folder: str) -> str:
    """The subfolder of `outer` that holds the folder, or `outer` if they are the same."""
    name = folder[len(outer) :].lstrip("/").partition("/")[0]
    return os.path.join(outer, name) if name else outer


def _branches(tops_and_folders: Iterable[tuple[str, str]]) -> list[Branch]:
    """Nobody has to open a folder that holds only one other."""
    by_top = defaultdict(list)
    for top, folder in tops_and_folders:
        by_top[top].append(folder)
    return [Branch(os.path.commonpath(holding), holding) for holding in by_top.values()]


def _outermost(folder: str, roots: Collection[str]) -> str:
    return min((root for root in roots if is_within(folder, root)), key=len, default=folder)


def _names(folder: str) -> list[str]:
    return folder.rstrip("/").split("/")
