"""Find the sound copy of a damaged file: one that has every byte which the damage has left."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from axdup.fs.errors import Refused
from axdup.fs.opened import CHUNK, Opened, drop_from_cache
from axdup.importing.check_files import Checked, chunks_of, head_key
from axdup.media.containers import jpeg_segments
from axdup.media.damage import JPEG, Forwards
from axdup.media.soundness import CUT_SHORT, HEAD
from axdup.model.paths import name_key
from axdup.model.source_files import SourceFile
from axdup.packs.open_packs import OpenPacks

_MOST_TRIED = 16  # for one file
_MOST_HEADS = 20_000  # that are read in the archive, to find one that was renamed there
_LEAST_WIPED = 256  # bytes. A phone blanks fewer to hide where a photo was taken
_ENOUGH_BYTES, _ENOUGH_SHARE = 2**16, 0.05  # that agree; either will do
_BLANKS = (0, 0xFF)  # what disks and cards give for what they have lost


class SoundCopy(NamedTuple):
    file: SourceFile
    fault: str  # of the damaged one, as the comparison shows it


class SoundCopies:
    def __init__(
        self,
        new: Sequence[SourceFile],
        checked: Mapping[str, Checked],
        archived: Callable[[], Sequence[SourceFile]],
        check: Callable[[SourceFile], Checked],
    ) -> None:
        """`checked` has the new files. `check` is for those of the archive."""
        self._new = [file for file in new if not checked[file.path].damage.fault]
        self._checked, self._archived, self._check = checked, archived, check

    def of(self, file: SourceFile) -> SoundCopy | None:
        """For one with no fault of its own, this is how a hole or a lost end comes to light."""
        others = (other for other in self._candidates(file) if other.path != file.path)
        tried = set()
        for other in islice(others, 3 * _MOST_TRIED):
            if other.path not in tried:
                tried.add(other.path)
                with suppress(Refused, OSError):
                    if (fault := _lost_of(file, other)) and not self._check(other).damage.fault:
                        return SoundCopy(other, fault)
        return None

    def _candidates(self, file: SourceFile) -> Iterator[SourceFile]:
        checked = self._checked[file.path]
        fault, may_have_hole, may_be_cut = checked.damage

        def likeliest(files: Sequence[SourceFile]) -> Iterator[SourceFile]:
            fitting = (
                other
                for other in files
                if (other.size == file.size and (fault or may_have_hole))
                or (other.size > file.size and (fault or may_be_cut))
            )
            return islice(fitting, _MOST_TRIED)

        if any(checked.damage):
            yield from likeliest(self._by_name.get(name_key(file.name), ()))
            yield from likeliest(self._new_by_head.get(checked.head, ()))
        if fault:
            yield from likeliest(self._by_size.get(file.size, ()))
            yield from likeliest(self._archived_by_head.get(checked.head, ()))

    @cached_property
    def _by_name(self) -> Mapping[object, list[SourceFile]]:
        return _grouped([*self._archived(), *self._new], lambda file: name_key(file.name))

    @cached_property
    def _by_size(self) -> Mapping[object, list[SourceFile]]:
        return _grouped([*self._archived(), *self._new], lambda file: file.size)

    @cached_property
    def _new_by_head(self) -> Mapping[object, list[SourceFile]]:
        return _grouped(self._new, lambda file: self._checked[file.path].head)

    @cached_property
    def _archived_by_head(self) -> Mapping[object, list[SourceFile]]:
        return _grouped(self._archived()[:_MOST_HEADS], _head_on_disk)


def _grouped(
    files: Sequence[SourceFile], key: Callable[[SourceFile], object]
) -> dict[object, list[SourceFile]]:
    groups = defaultdict(list)
    for file in files:
        groups[key(file)].append(file)
    return groups


def _head_on_disk(file: SourceFile) -> int | None:
    with suppress(Refused, OSError), Opened(file.path) as opened:
        return head_key(opened.read(0, HEAD))
    return None


def _lost_of(file: SourceFile, other: SourceFile) -> str:
    """What the file has lost, in words, if it is the other with parts blanked or cut off."""
    if not other.packed:
        drop_from_cache([other.path])
    agreed = wiped = place = 0
    with OpenPacks() as packs, OpenPacks() as others:
        ours, theirs = Forwards(chunks_of(file, packs)), Forwards(chunks_of(other, others))
        while data := ours.read(CHUNK):
            if len(whole := theirs.read(len(data))) < len(data):
                return ""
            left, right = np.frombuffer(data, np.uint8), np.frombuffer(whole, np.uint8)
            differs = left != right
            if not np.isin(left[differs], _BLANKS).all():
                return ""
            wiped += int(np.isin(right[differs], _BLANKS, invert=True).sum())
            # Neither blanks nor the header that a camera gives every photo tell which one it is.
            telling = ~differs & np.isin(left, _BLANKS, invert=True)
            agreed += int(telling[0 if place else _header_size(whole) :].sum())
            place += len(data)
    if agreed < min(_ENOUGH_BYTES, _ENOUGH_SHARE * other.size):
        return ""
    if place < other.size:
        return CUT_SHORT
    return "it is partly blanked out" if wiped >= _LEAST_WIPED else ""


def _header_size(start: bytes) -> int:
    if not start.startswith(JPEG):
        return 0
    return max((segment.end for segment in jpeg_segments.segments(start)), default=0)
