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
    # For each version that was picked by hand, the exact copy that was shown, and its others.
    shown: "dict[str, Decision] | None" = None
    scope: str = ""  # sets it apart from choices about the same contents in other groups

    def __post_init__(self) -> None:
        # So that it equals itself as read from the store, whether it was given lists or tuples.
        self.kept, self.dropped = tuple(self.kept), tuple(self.dropped)
        self.by_rule, self.unchosen = tuple(self.by_rule), tuple(self.unchosen)
        self.shown = self.shown or None

    @property
    def names(self) -> list[str]:
        return [*self.kept, *self.dropped, *self.by_rule]

    @property
    def scoped_names(self) -> list[str]:
        return [self.scope + name for name in self.names]

    @property
    def chosen(self) -> set[str]:
        """The files that the person picked to stay."""
        return set() if self.accepted else set(self.kept).difference(self.unchosen)

    def with_chosen(self, name: str) -> "Decision":
        """By hand, and for one more. Nobody has seen what a choice in bulk dropped."""
        chosen = {*self.chosen, name}
        return Decision(
            kept=list(dict.fromkeys([*self.kept, name])),
            dropped=[] if self.in_bulk else [other for other in self.dropped if other != name],
            distinct=self.distinct,
            by_rule=[other for other in self.by_rule if other != name],
            unchosen=[other for other in self.kept if other not in chosen],
            shown=self.shown,
        )


def as_json(decisions: object) -> bytes:
    """Of anything that holds decisions. Their empty fields are left out."""
    try:
        return msgspec.json.encode(decisions)
    except UnicodeEncodeError:  # only `json` writes and reads a path that is not valid UTF-8
        return json.dumps(msgspec.to_builtins(decisions)).encode()


class Subject(NamedTuple):
    """What a decision is stored under."""

    exact: bool
    digest: str  # the keeper's, after the decision's scope


class Step(NamedTuple):
    """One entry in the log of choices."""

    id: int
    description: str
    in_bulk: bool
    groups: int  # how many it changed
    undone: bool
