"""What a person decides in a review, and what follows from it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias


@dataclass(frozen=True)
class Decision:
    """Exact copies go by their paths, under their digest. Versions of a photo go by digests."""

    kept: Sequence[str]  # the keeper first
    dropped: Sequence[str] = ()
    distinct: bool = False  # "not duplicates"
    in_bulk: bool = False  # made for many groups at once, and not by hand
    by_rule: Sequence[str] = ()  # versions that go only if a clean's judge lets them
    accepted: bool = False  # it only agrees with the scan's suggestion
    unchosen: Sequence[str] = ()  # those of `kept` that stay although nobody picked them

    def __post_init__(self) -> None:
        # So that it equals itself as read from the store, whether it was given lists or tuples.
        for name in "kept", "dropped", "by_rule", "unchosen":
            object.__setattr__(self, name, tuple(getattr(self, name)))

    @property
    def names(self) -> list[str]:
        return [*self.kept, *self.dropped, *self.by_rule]

    @property
    def chosen(self) -> set[str]:
        """The files that the person picked to stay."""
        return set() if self.accepted else set(self.kept).difference(self.unchosen)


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


class Outcome(NamedTuple):
    """Files go by their place in the group."""

    status: Literal["open", "decided", "distinct"]
    keeper: int
    going: frozenset[int]
    by_rule: frozenset[int] = frozenset()  # not among `going`: a clean judges them from the files


@dataclass(frozen=True)
class Filters:
    """Which groups a person looks at, and in what order. Each is empty unless it is set."""

    kind: str = ""
    status: str = ""
    path: str = ""  # as typed
    folder: str = ""  # a file lies directly in it
    pile: str = ""
    pair: str = ""  # of folders
    step: str = ""  # of the log of choices, which changed them
    order: str = ""


class Spot(NamedTuple):
    """Where a file is in a review."""

    number: int  # of its group
    place: int  # in that group


class Content(NamedTuple):
    digest: str
    paths: list[str]  # that had it


class Fate(NamedTuple):
    name: Literal["keeper", "keep", "remove", "stays", "suggested", "undecided"]
    reason: str | None = None


class Saving(NamedTuple):
    """The bytes of one file: `ready` if a clean would take them, or else waiting for a choice."""

    kind: str  # of its group
    path: str
    size: int
    ready: bool


class Reach(NamedTuple):
    """How many groups preferring a folder bears on."""

    folder: str
    exact: int
    versions: int


class PageAddress(NamedTuple):
    port: int
    lasting: str  # for the person
    once: str  # for a browser's command line, which other users can read


Announce: TypeAlias = Callable[[PageAddress], None]
