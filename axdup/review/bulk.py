"""One choice for many groups. It is proposed first, and then applied as one step of the log.

Nobody looks at each version, so none is dropped outright. The lesser ones are left to the rule
of `clean --versions`, and a clean judges each of them from the files.
"""

import marshal
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeAlias

from blake3 import blake3

from axdup.cleaning.review_decisions import Outcome, name_of
from axdup.cleaning.rule_candidates import why_the_report_leaves
from axdup.display import quote
from axdup.model.errors import AxdupError
from axdup.model.paths import nearest
from axdup.model.review import Decision, Step
from axdup.model.rule import COVERED
from axdup.model.videos import SAME_STREAMS
from axdup.review.choices import Changes, Choices
from axdup.review.review import Review

# Why a group is left as it is.
BY_HAND = "you chose by hand"
DISTINCT = "you marked them as not duplicates"
_CHOSEN = "you chose already"
_SAME = "nothing would change"
_OUTSIDE = "no file lies in this folder"
_INSIDE = "all files lie in this folder"
_UNSOUND = "the file in this folder is gone, or has changed"
_NEEDS_A_LOOK = "each version is better, holds something, is only similar or a clip, or must stay"


# By group, the files that were looked at for a keeper, and the first that was sound.
_LookedAt: TypeAlias = dict[int, tuple[list[int], int | None]]


class _Left(Exception):
    """The message says why."""


@dataclass
class Proposal:
    changes: Changes = field(default_factory=dict)
    left: Counter[str] = field(default_factory=Counter)  # groups, by the reason
    overridden: int = 0  # groups that only `override` lets change
    looked_at: _LookedAt = field(default_factory=dict)

    outcomes: Sequence[Outcome] | None = None  # of all groups afterwards, if a preview has them

    @cached_property
    def key(self) -> str:
        """The same only for proposals that do the same."""
        changes = [
            (n, one and tuple(vars(one).values())) for n, one in sorted(self.changes.items())
        ]
        # Version 2 writes equal values alike, whether or not they are one object.
        return blake3(marshal.dumps((changes, self.overridden), 2)).hexdigest()


class Bulk:
    def __init__(
        self,
        review: Review,
        action: str,
        folder: str = "",
        *,
        override: bool = False,
        over: str = "",
    ) -> None:
        """With `override`, choices made by hand and "not duplicates" change too.

        `folder` is preferred `over` another one, even if that lies within it.
        """
        actions = {
            "accept": (self._accept, "Accept the suggestions"),
            "prefer": (self._prefer, f"Prefer {quote(folder)}"),
            "distinct": (self._distinct, "Not duplicates"),
            "reset": (self._reset, "Reset"),
        }
        if action not in actions:
            raise AxdupError(f"There is no such action. Use {', '.join(actions)}.")
        if action == "prefer" and not folder:
            raise AxdupError("There is no folder to prefer.")
        self._decide, self._description = actions[action]
        self._review, self._choices = review, Choices(review)
        self._action, self._folder, self._override = action, folder, override
        self._looked_at: _LookedAt = {}
        self._sides = [folder, over] if over else [folder]

    def propose(self, numbers: Iterable[int]) -> Proposal:
        self._looked_at = {}
        proposal = Proposal(looked_at=self._looked_at)
        for number in numbers:
            earlier = self._review.decisions.about(self._review.groups[number])
            try:
                decision = self._decide(number)
                if decision and not earlier:
                    proposal.changes[number] = decision
                    continue
                if [replace(d, in_bulk=True) for d in earlier] == ([decision] if decision else []):
                    raise _Left(_SAME)
                if why := self._why_it_stands(earlier):
                    if not self._override:
                        raise _Left(why)
                    proposal.overridden += 1
                elif self._action == "accept" and not self._is_open(number, earlier):
                    raise _Left(_CHOSEN)
                proposal.changes[number] = decision
            except _Left as why:
                proposal.left[str(why)] += 1
        return proposal

    def files_are_as_seen(self, proposal: Proposal) -> bool:
        first_sound = self._choices.first_sound
        looks = proposal.looked_at.items()
        return all(first_sound(number, places) == sound for number, (places, sound) in looks)

    def apply(self, proposal: Proposal) -> Step | None:
        changes, outcomes = proposal.changes, proposal.outcomes
        return self._choices.save(changes, self._description, in_bulk=True, outcomes=outcomes)

    def _why_it_stands(self, earlier: list[Decision]) -> str | None:
        if any(not decision.in_bulk for decision in earlier):
            return BY_HAND
        if self._action != "reset" and any(decision.distinct for decision in earlier):
            return DISTINCT
        return None

    def _is_open(self, number: int, earlier: list[Decision]) -> bool:
        """As when a version has joined since the suggestion was accepted."""
        accepted = all(decision.accepted for decision in earlier)
        return accepted and self._review.outcomes[number].status == "open"

    def _reset(self, _number: int) -> Decision | None:
        return None

    def _distinct(self, number: int) -> Decision | None:
        group = self._review.groups[number]
        return Decision([name_of(group, f) for f in group.files], [], True, in_bulk=True)

    def _accept(self, number: int) -> Decision | None:
        group = self._review.groups[number]
        if group.kind == "exact":
            kept = [file.path for file in group.files if file.keep]
            if not kept:
                raise _Left(_SAME)
            dropped = [file.path for file in group.files if not file.keep]
            return Decision(kept, dropped, in_bulk=True, accepted=True)
        lesser = [place for place in self._review.places(number) if self._is_lesser(number, place)]
        if not lesser:
            raise _Left(_NEEDS_A_LOOK)
        return replace(self._of_versions(number, [0], lesser), accepted=True)

    def _prefer(self, number: int) -> Decision | None:
        review, choices = self._review, self._choices
        inside = choices.keeper_first(number, self._inside(number))
        sound = choices.first_sound(number, inside)
        self._looked_at[number] = inside, sound
        if sound is None:
            raise _Left(_UNSOUND)
        if review.groups[number].kind == "exact":
            decision = choices.keeping(number, [sound], (), [sound])
            decision.in_bulk = True
            return decision
        outside = [place for place in review.places(number) if place not in inside]
        lesser = [place for place in outside if self._is_lesser(number, place)]
        keeper = 0
        if 0 in outside and self._equals_the_best(number, sound) and self._may_go(number, 0):
            keeper, lesser = sound, [0, *lesser]
        kept = list(dict.fromkeys([keeper, *sorted(inside)]))
        decision = self._of_versions(number, kept, lesser)
        return decision if keeper in inside else replace(decision, unchosen=decision.kept[:1])

    def _inside(self, number: int) -> list[int]:
        """The files in the folder. If it holds them all, those that lie directly in it."""
        review, folder = self._review, self._folder
        places = review.places(number)
        inside = []
        for place in places:
            for path in review.paths_of(number, place):
                if path.startswith(folder) and nearest(path, self._sides) == folder:
                    inside.append(place)
                    break
        if not inside:
            raise _Left(_OUTSIDE)
        if inside == places:
            inside = [
                n for n in places if folder in map(os.path.dirname, review.paths_of(number, n))
            ]
        if inside in ([], places):
            raise _Left(_INSIDE)
        return inside

    def _of_versions(self, number: int, kept: list[int], lesser: list[int]) -> Decision:
        """Any other version stays undecided, and so waits for a look."""
        digests = [file.digest or "" for file in self._review.groups[number].files]
        by_rule = [digests[place] for place in lesser]
        return Decision([digests[place] for place in kept], [], in_bulk=True, by_rule=by_rule)

    def _is_lesser(self, number: int, place: int) -> bool:
        file = self._review.groups[number].files[place]
        if place == 0 or file.holds or file.damaged or why_the_report_leaves(file, COVERED):
            return False
        return self._may_go(number, place)

    def _may_go(self, number: int, place: int) -> bool:
        review = self._review
        if review.decisions.are_about_copies(review.groups[number].files[place].digest or ""):
            return False
        return not review.why_fixed(review.path(number, place))

    def _equals_the_best(self, number: int, place: int) -> bool:
        file = self._review.groups[number].files[place]
        return file.kind in ("same-pixels", SAME_STREAMS) and not (file.lacks or file.damaged)
