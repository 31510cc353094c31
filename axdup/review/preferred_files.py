"""Which file of each group a preferred folder keeps."""

from collections.abc import Callable, Sequence

import numpy as np

from axdup.fs import batches
from axdup.model.files import Mask, Numbers
from axdup.model.paths import nearest
from axdup.review.review import Review

# Why a group has none.
_OUTSIDE = "no file lies in this folder"
_INSIDE = "all files lie in this folder"
_UNSOUND = "the file in this folder is gone, or has changed"


class PreferredFiles:
    """For some groups, with the choices as they are now."""

    def __init__(self, review: Review, numbers: Sequence[int], folder: str, over: str) -> None:
        """`folder` is preferred `over` another one, even if that lies within it."""
        self._review, self._files = review, review.files
        files, sides = review.files, [folder, over] if over else [folder]
        below = self._lying_in(lambda own: nearest(own, sides) == folder)
        every, self._count_below = files.count(~files.is_link), files.count(below)
        # If the folder holds all files of a group, it keeps those that lie directly in it.
        holds_all = (self._count_below == every)[files.group]
        self._inside = np.where(holds_all, self._lying_in(folder.__eq__), below)
        count = files.count(self._inside)
        self._divides = (count > 0) & (count < every)

        rows = files.rows_of(np.array(numbers, np.intp))
        rows = rows[self._inside[rows] & self._divides[files.group[rows]]]
        keepers = np.array([review.outcomes[n].keeper for n in files.group[rows].tolist()], np.intp)
        is_other = rows != files.first[files.group[rows]] + keepers
        self._candidates = rows[np.argsort(is_other, kind="stable")]  # today's keepers first
        self._keepers = self._first_sound()

    def keeper(self, number: int) -> int | str:
        """Its place, or why there is none."""
        if (place := self._keepers[number]) >= 0:
            return place
        if self._divides[number]:
            return _UNSOUND
        return _INSIDE if self._count_below[number] else _OUTSIDE

    def inside(self, number: int) -> list[int]:
        """The places of the group's files in the folder."""
        first = self._files.first[number]
        return [place for place in self._review.places(number) if self._inside[first + place]]

    def are_as_seen(self) -> bool:
        """Whether a new look at the disk gives the same keepers."""
        return self._first_sound() == self._keepers

    def _lying_in(self, is_wanted: Callable[[str], bool]) -> Mask:
        """A version lies wherever one of its exact copies does. A further hard link has no say."""
        files = self._files
        found: Mask = np.array(list(map(is_wanted, files.folders)), np.bool_)[files.folder]
        counts = files.count(found)
        for (number, place), copies in self._review.versions_with_copies():
            found[files.first[number] + place] = counts[copies] > 0
        return found & ~files.is_link

    def _first_sound(self) -> list[int]:
        """For each group a place, or -1."""
        files, rows = self._files, self._candidates
        rows = rows[self._are_sound(rows)]
        numbers, firsts = np.unique(files.group[rows], return_index=True)
        places = np.full(len(files.counts), -1)
        places[numbers] = rows[firsts] - files.first[numbers]
        found: list[int] = places.tolist()
        return found

    def _are_sound(self, rows: Numbers) -> Mask:
        """Only those that raise a doubt are asked about one by one."""
        review, files = self._review, self._files
        numbers, half = files.group[rows], len(rows) // 2
        with batches.helpers(batches.useful_threads(1)) as helpers:
            later = helpers.start(files.statuses, rows[half:])
            status = np.concatenate((files.statuses(rows[:half]), later()))
        sound: Mask = (status["error"] == 0) & (status["size"] == files.size[rows])
        sound &= files.is_exact[numbers]
        sound &= ~np.fromiter(map(review.cleaned.__contains__, files.path[rows]), np.bool_)
        for at in np.flatnonzero(~sound):
            sound[at] = not review.trouble(numbers[at], rows[at] - files.first[numbers[at]])
        return sound
