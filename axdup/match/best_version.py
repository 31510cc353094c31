"""Settle each set of versions: its keeper, and what the others hold and lack beside it.

The keeper policy is the one for copies, with the merits of their kind added.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Generic, NamedTuple, TypeAlias, TypeVar

from axdup.catalogue.derived_store import DerivedStore
from axdup.match.versions import Notes
from axdup.model.assets import Assets
from axdup.model.keeper import Chooser, Content
from axdup.model.pictures import Failure, Match, Picture
from axdup.model.report import Group, Member
from axdup.model.videos import Video, VideoMatch

Merit: TypeAlias = tuple[str, float | str]  # the reason that it gives; the lowest value wins
Item = TypeVar("Item", bound=Picture | Video)
Store = TypeVar("Store", bound=DerivedStore)
_Match = TypeVar("_Match", bound=Match | VideoMatch)

UNREAD = Assets(unreadable_tags=True)  # those of a file that could not be examined
_ROUNDS = 4  # of regrouping, which bounds the work where thousands look alike


class Decision(NamedTuple):
    is_first: bool  # whether the first of the two wins
    reason: str
    place: int  # of that reason among all; a later one means a closer contest


@dataclass
class Keepers(ABC, Generic[Item, Store, _Match]):
    """Versions are weighed in pairs, since much of the evidence only exists for a pair."""

    _store: Store
    _chooser: Chooser
    _verify: Callable[[Content, Content], _Match | None]
    _notes: Notes

    KINDS: ClassVar[tuple[str, ...]]  # of match, the strongest first

    @abstractmethod
    def examined(self, items: Sequence[Item]) -> list[Item]:
        """With their assets, in the order in which they contend."""

    @abstractmethod
    def merits(self, own: Item, rival: Item) -> list[Merit]:
        """Those of its kind, in order of weight."""

    @abstractmethod
    def members(self, keeper: Item, versions: list[tuple[Item, _Match]]) -> Iterator[Member]:
        """The keeper first."""

    def study(self, better: Item, worse: Item) -> None:
        """A chance to store what `groups` will ask, while a pair that matched is in the cache."""

    def keeper(self, items: Sequence[Item]) -> Item | None:
        return self.best(items)

    def groups(self, items: Sequence[Item]) -> Iterator[Group]:
        """Mostly one for a set. Members that do not match its keeper get another keeper."""
        items = self.examined(items)
        for _ in range(_ROUNDS):
            if len(items) < 2 or not (keeper := self.keeper(items)):
                return
            found = [(x, self._verify(keeper.content, x.content)) for x in items if x is not keeper]
            if versions := [(other, match) for other, match in found if match]:
                files = tuple(map(self._with_library, self.members(keeper, versions)))
                kind = max((match.kind for _, match in versions), key=self.KINDS.index)
                freed = sum(file.size for file in files if not file.keep)
                yield Group(kind, keeper.content.digest, freed, files)
            items = [other for other, match in found if not match]

    def _with_library(self, file: Member) -> Member:
        return replace(file, library=self._chooser.places.of(file.path).listed_by)

    def _or_unread(self, content: Content, assets: Assets | Failure) -> Assets:
        if isinstance(assets, Failure):
            self._notes.skip_for_now(content, assets)
            return UNREAD
        return assets

    def best(self, items: Sequence[Item], *, by_rules: bool = True) -> Item:
        best, *others = items
        for other in others:
            if not self.decide(best, other, by_rules=by_rules).is_first:
                best = other
        return best

    def decide(self, one: Item, other: Item, *, by_rules: bool = True) -> Decision:
        ours, theirs = (
            self._all_merits(one, other, by_rules),
            self._all_merits(other, one, by_rules),
        )
        for place, (our, their) in enumerate(zip(ours, theirs, strict=True)):
            if our != their:
                reason, _ = our
                return Decision(our < their, reason, place)
        raise AssertionError("Two contents have one path")

    def reason(self, keeper: Item, others: Iterable[Item]) -> str:
        """What sets it apart from its closest rival."""
        decisions = (self.decide(keeper, other) for other in others)
        closest = max(decisions, key=lambda decision: (decision.is_first, decision.place))
        return closest.reason if closest.is_first else "the best of these"

    def _all_merits(self, own: Item, rival: Item, by_rules: bool) -> list[Merit]:
        return [
            ("not damaged", bool(own.assets.condition.damage)),
            *(self._chooser.firm_merits(own.content.copy) if by_rules else ()),
            *self.merits(own, rival),
            *self._chooser.guessed_merits(own.content.copy),
        ]


def member(item: Picture | Video, match: Match | VideoMatch, why_kept: str | None) -> Member:
    return Member(
        path=item.content.copy.path,
        size=item.content.size,
        keep=why_kept is not None,
        reason=why_kept,
        digest=item.content.digest,
        kind=match.kind,
        score=match.score,
        width=item.traits.width,
        height=item.traits.height,
        damaged=item.assets.condition.damage or None,
    )
