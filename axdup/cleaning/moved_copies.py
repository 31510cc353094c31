"""Which exact copies a decision keeps, although files may have moved since it was made."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from axdup.model.review import Decision


class Kept(NamedTuple):
    paths: list[str]  # the keeper first
    is_sure: bool  # or else more of them stay than were chosen, since any may be a moved one


def kept_copies(decision: Decision, paths: Sequence[str]) -> Kept:
    """`paths` has the copies that there are now."""
    kept = [path for path in decision.kept if path in paths]
    if len(kept) == len(decision.kept):
        return Kept(kept, True)
    known = set(decision.names)
    new = [path for path in paths if path not in known]
    gone = [path for path in decision.kept if path not in kept]
    dropped = _where_dropped_ones_went(gone, set(decision.dropped).difference(paths), set(new))
    new = [path for path in new if path not in dropped]
    return Kept(kept + new, len(new) <= len(gone))


def _where_dropped_ones_went(kept: list[str], dropped: Collection[str], new: set[str]) -> set[str]:
    """If one renamed folder explains better than any other where a kept copy went with them."""
    explained = []
    for renaming in {_renaming(old, path) for old in kept for path in new}:
        moved = {_renamed(path, *renaming) for path in dropped}
        explained.append(moved & new)
    most = max(map(len, explained), default=0)
    best = [moved for moved in explained if len(moved) == most]
    return best[0] if len(best) == 1 else set()


def _renaming(old: str, new: str) -> tuple[str, str]:
    """The two paths, without the names that both end in."""
    old_names, new_names = old.split("/"), new.split("/")
    while old_names[-1] and old_names[-1] == new_names[-1]:
        del old_names[-1], new_names[-1]
    return "/".join(old_names), "/".join(new_names)


def _renamed(path: str, old: str, new: str) -> str:
    return new + path.removeprefix(old) if path.startswith(f"{old}/") else path
