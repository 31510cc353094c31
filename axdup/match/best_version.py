"""The keeper policy among versions: the one for copies, with the merits of their kind added."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Generic, NamedTuple, Protocol, TypeAlias, TypeVar

from axdup.model.assets import Assets
from axdup.model.keeper import Chooser, Content

Merit: TypeAlias = tuple[str, float | str]  # the reason that it gives; the lowest value wins


class _Contending(Protocol):
    @property
    def content(self) -> Content: ...

    @property
    def assets(self) -> Assets: ...


_Contender = TypeVar("_Contender", bound=_Contending)


class Decision(NamedTuple):
    is_first: bool  # whether the first of the two wins
    reason: str
    place: int  # of that reason among all; a later one means a closer contest


class PairChooser(ABC, Generic[_Contender]):
    """Versions are weighed in pairs, since much of the evidence only exists for a pair."""

    def __init__(self, chooser: Chooser) -> None:
        self._chooser = chooser

    @abstractmethod
    def merits(self, own: _Contender, rival: _Contender) -> list[Merit]:
        """Those of its kind, in order of weight."""

    def best(self, contenders: Sequence[_Contender], *, by_rules: bool = True) -> _Contender:
        best, *others = contenders
        for other in others:
            if not self.decide(best, other, by_rules=by_rules).is_first:
                best = other
        return best

    def decide(self, one: _Contender, other: _Contender, *, by_rules: bool = True) -> Decision:
        ours, theirs = (
            self._all_merits(one, other, by_rules),
            self._all_merits(other, one, by_rules),
        )
        for place, (our, their) in enumerate(zip(ours, theirs, strict=True)):
            if our != their:
                reason, _ = our
                return Decision(our < their, reason, place)
        raise AssertionError("Two contents have one path")

    def reason(self, keeper: _Contender, others: Iterable[_Contender]) -> str:
        """What sets it apart from its closest rival."""
        decisions = (self.decide(keeper, other) for other in others)
        closest = max(decisions, key=lambda decision: (decision.is_first, decision.place))
        return closest.reason if closest.is_first else "the best of these"

    def _all_merits(self, own: _Contender, rival: _Contender, by_rules: bool) -> list[Merit]:
        return [
            ("not damaged", bool(own.assets.condition.damage)),
            *(self._chooser.firm_merits(own.content.copy) if by_rules else ()),
            *self.merits(own, rival),
            *self._chooser.guessed_merits(own.content.copy),
        ]
