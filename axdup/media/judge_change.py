"""Judge a file that has other bytes than it should. Every command that meets one asks here."""

import os
from collections.abc import Iterable

import numpy as np

from axdup.fs.errors import Refused, explain
from axdup.fs.opened import Opened
from axdup.media.soundness import inspect_file
from axdup.model.changes import Change, Hint, Inspection, Kind

_NEARLY_ALL = 0.9  # of a picture's bytes, which a new encoding changes


def judge_change(
    path: str,
    digest: str,
    right_digest: str,
    right_size: int,
    good_copies: Iterable[str] = (),
    hint: Hint = Hint.SAME_DATE,
) -> Change:
    """`digest` is what was just read at `path`. `good_copies` may have the right digest.

    The first that really has it is compared with the file. Nothing is raised: a file that cannot
    be looked into is unexplained.
    """
    try:
        file = inspect_file(path, digest)
        good, differing = _compared(path, right_digest, good_copies)
    except (Refused, OSError) as error:
        return Change(Kind.UNEXPLAINED, f"it could not be looked into: {explain(error)}")
    change = _by_bytes(file, good, right_size, hint, differing)
    if hint == Hint.PERHAPS_ANOTHER and change.kind == Kind.DAMAGED:
        return Change(Kind.UNEXPLAINED, f"{change.reason}, or it is not the file that was moved")
    if hint == Hint.UNTOUCHED and change.kind == Kind.EDITED:
        return Change(Kind.UNEXPLAINED, f"{change.reason}, though no program wrote to it")
    return change


def _compared(path: str, right_digest: str, copies: Iterable[str]) -> tuple[Inspection | None, int]:
    """The inspection of a good copy, and how many bytes differ as far as both go."""
    for copy in copies:
        try:
            return inspect_file(copy, right_digest, name=path), _differing_bytes(path, copy)
        except (Refused, OSError):
            continue
    return None, 0


def _differing_bytes(*paths: str) -> int:
    path, other = sorted(paths, key=os.path.getsize)
    with Opened(path) as short, Opened(other) as long:
        offset = count = 0
        while ours := short.read(offset):
            theirs = long.read(offset, len(ours)).ljust(len(ours), b"\0")
            count += int((np.frombuffer(ours, "u1") != np.frombuffer(theirs, "u1")).sum())
            offset += len(ours)
    return count


def _by_bytes(
    file: Inspection, good: Inspection | None, right_size: int, hint: Hint, differing: int
) -> Change:
    if not file.size:
        return Change(Kind.DAMAGED, "it is empty")
    if file.fault and not (good and good.fault == file.fault):  # or it was never sound
        return Change(Kind.DAMAGED, file.fault)
    if not file.is_media:
        return _without_a_picture(file.size == right_size, hint)
    if good and file.size == right_size:
        return _at_the_same_size(file, good, hint, differing)
    starts_alike = good and not differing
    if starts_alike and file.size < right_size and (file.fault or not file.is_checked):
        return Change(Kind.DAMAGED, "it is cut short")
    if starts_alike and good and file.tags == good.tags:
        return _doubt("it has lost or gained bytes at its end", hint)
    if file.size == right_size:
        return _doubt("it has other bytes at the same size, and no good copy is at hand", hint)
    if file.size < right_size and (file.fault or not file.is_checked):
        return _doubt("it has shrunk, and it is not known whether it is whole", hint)
    if good and file.picture != good.picture and 0 < file.picture_size == good.picture_size:
        return Change(Kind.UNEXPLAINED, "its picture data has changed in place, and its tags too")
    return Change(Kind.EDITED, "it was written anew")


def _at_the_same_size(file: Inspection, good: Inspection, hint: Hint, differing: int) -> Change:
    if good.is_checked and not file.is_checked:
        return Change(Kind.DAMAGED, "it can no longer be decoded")
    # Noise can end a JPEG's picture early too, but leaves the rest in place or as unknown bytes.
    if file.picture_size != good.picture_size and differing > _NEARLY_ALL * good.picture_size:
        if file.other_parts == good.other_parts and not file.fault:
            return Change(Kind.EDITED, "it was written anew")
        return _doubt("nearly all of it has changed at the same size", hint)
    if file.picture != good.picture:
        may_be_retouched = file.is_uncompressed and hint == Hint.NEW_DATE
        if file.tags != good.tags or may_be_retouched:
            return Change(Kind.UNEXPLAINED, "its picture has changed at the same size")
        return Change(Kind.DAMAGED, "its picture or stream data has changed at the same size")
    # Decay wipes tags out, or strikes between them. A program gives them other values.
    is_tidy = file.tags.keys() >= good.tags.keys() and file.other_parts == good.other_parts
    if file.tags != good.tags and (is_tidy or hint == Hint.NEW_DATE):
        return Change(Kind.EDITED, "only its tags have changed")
    return _doubt("it has other bytes, and no tag accounts for them", hint)


def _without_a_picture(has_its_size: bool, hint: Hint) -> Change:
    """Programs change documents and databases in place, so here the bytes tell no more."""
    if hint == Hint.NEW_DATE:
        return Change(Kind.EDITED, "it was written anew")
    what = "other bytes" if has_its_size else "another size"
    return _doubt(f"it has {what} under its old date", hint)


def _doubt(reason: str, hint: Hint) -> Change:
    """Where the bytes do not tell, only proof that it cannot be an edit allows a repair."""
    if hint == Hint.UNTOUCHED:
        return Change(Kind.DAMAGED, "its bytes have changed, though no program wrote to it")
    return Change(Kind.UNEXPLAINED, reason)
