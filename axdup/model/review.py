"""What a person decides in a review, as it is stored."""

import json
from collections.abc import Sequence
from typing import NamedTuple

import msgspec


class Decision(msgspec.Struct, omit_defaults=True, gc=False):  # a choice in bulk makes many
    """Exact copies go by their paths, under their digest. Versions of a photo go by digests."""

    kept: Sequence[str]  # the keeper first
    dropped: Sequence[str] = ()
    distinct: bool = False  # "not duplicates"
    in_bulk: bool = False  # made for many groups at once, and not by hand
    by_rule: Sequence[str] = ()  # versions that go only if a clean's judge lets them
    accepted: bool = False  # it only agrees with the scan's suggestion
    unchosen: Sequence[str] = ()  # those of `kept` that stay although nobody picked them
    files: Sequence[
        str
    ] = ()  # for the versions that were picked by hand, the paths that were shown

    def __post_init__(self) -> None:
        # So that it equals itself as read from the store, whether it was given lists or tuples.
        self.kept, self.dropped = tuple(self.kept), tuple(self.dropped)
        self.by_rule, self.unchosen = tuple(self.by_rule), tuple(self.unchosen)
        self.files = tuple(self.files)

    @property
    def names(self) -> list[str]:
        return [*self.kept, *self.dropped, *self.by_rule]

    @property
    def chosen(self) -> set[str]:
        """The files that the person picked to stay."""
        return set() if self.accepted else set(self.kept).difference(self.unchosen)


def as_json(decisions: object) -> bytes:
    """Of anything that holds decisions. Their empty fields are left out."""
    try:
        return msgspec.json.encode(decisions)
    except UnicodeEncodeError:  # only `json` writes and reads a path that is not valid UTF-8
        return json.dumps(msgspec.to_builtins(decisions)).encode()


class Subject(NamedTuple):
    """What a decision is stored under."""

    exact: bool
    digest: str  # the keeper's


class Step(NamedTuple):
    """One entry in the log of choices."""

    id: int
    description: str
    in_bulk: bool
    groups: int  # how many it changed
    undone: bool
