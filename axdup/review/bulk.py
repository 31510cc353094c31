"""One choice for many groups. It is proposed first, and then applied as one step of the log.

Nobody looks at each version, so none is dropped outright. The lesser ones are left to the rule
of `clean --similar`, and a clean judges each of them from the files.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from blake3 import blake3
from msgspec.structs import replace

from axdup.cleaning.review_decisions import name_of
from axdup.display import quote
from axdup.model.errors import BadRequest
from axdup.model.paths import nearest
from axdup.model.report import RELATED_KINDS
from axdup.model.review import Decision, Step, as_json
from axdup.model.videos import SAME_STREAMS
from axdup.review.bulk_preview import Preview
from axdup.review.choices import Changes, Choices
from axdup.review.piles import is_lesser
from axdup.review.preferred_files import PreferredFiles
from axdup.review.review import Review

# Why a group is left as it is.
BY_HAND = "you chose by hand"
DISTINCT = "you marked them as not duplicates"
_AS_A_VERSION = "you chose by hand among the photo's versions"
_CHOSEN = "you chose already"
_SAME = "nothing would change"
_OTHER_PICTURES = "they are different pictures, among which only you can choose"
_NEEDS_A_LOOK = "each version is better, has more, is only similar or a clip, or must stay"


class _Left(Exception):
    """The message says why."""


@dataclass
class Proposal:
    changes: Changes = field(default_factory=dict)
    left: Counter[str] = field(default_factory=Counter)  # groups, by the reason
    overridden: int = 0  # groups that only `override` lets change
    preferred: PreferredFiles | None = None
    preview: Preview | None = None  # once it has been shown

    @cached_property
    def key(self) -> str:
        """The same only for proposals that do the same."""
        numbers = sorted(self.changes)
        decisions = list(map(self.changes.__getitem__, numbers))
        return blake3(as_json((numbers, decisions, self.overridden))).hexdigest()

    def files_are_as_seen(self) -> bool:
        return not self.preferred or self.preferred.are_as_seen()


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
            raise BadRequest(f"There is no such action. Use {', '.join(actions)}.")
        if action == "prefer" and not folder:
            raise BadRequest("There is no folder to prefer.")
        self._decide, self._description = actions[action]
        self._review, self._choices = review, Choices(review)
        self._action, self._folder, self._override = action, folder, override
        self._over = over

    def propose(self, numbers: Sequence[int]) -> Proposal:
        proposal = Proposal()
        if self._action == "prefer":
            numbers = [*numbers, *self._copies_of_versions(numbers)] if self._over else numbers
            self._preferred = PreferredFiles(self._review, numbers, self._folder, self._over)
            proposal.preferred = self._preferred
        for number in numbers:
            earlier = self._review.decisions.about(self._review.groups[number])
            try:
                is_related = self._review.groups[number].kind in RELATED_KINDS
                if is_related and self._action in ("accept", "prefer"):
                    raise _Left(_OTHER_PICTURES)
                decision = self._decide(number)
                if decision and self._overrides_a_version(number, decision):
                    raise _Left(_AS_A_VERSION)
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

    def apply(self, proposal: Proposal) -> Step | None:
        after = proposal.preview.after if proposal.preview else None
        after = after or self._review.supposing(proposal.changes)
        return self._review.save_as(after, self._description)

    def _copies_of_versions(self, numbers: Sequence[int]) -> list[int]:
        """For one side of a pair to keep a version, its file must outlast its exact copies too."""
        review, listed, sides = self._review, set(numbers), (self._folder, self._over)
        return [
            copies
            for spot, copies in review.versions_with_copies()
            if spot.number in listed
            and copies not in listed
            and any(nearest(path, sides) == self._folder for path in review.paths_of(*spot))
        ]

    def _overrides_a_version(self, number: int, decision: Decision) -> bool:
        """Whether a decision on exact copies goes against what was chosen among their versions."""
        review, group = self._review, self._review.groups[number]
        by_hand = review.decisions.by_hand_among_versions(group.digest)
        if not by_hand or group.kind != "exact" or decision.accepted:
            return False
        if group.digest in by_hand.dropped:
            return decision.distinct
        shown = review.path(number, review.outcomes[number].keeper)
        return group.digest in by_hand.chosen and shown in decision.dropped

    def _why_it_stands(self, earlier: list[Decision]) -> str | None:
        if any(not decision.in_bulk for decision in earlier):
            return BY_HAND
        if self._action != "reset" and any(decision.distinct for decision in earlier):
            return DISTINCT
        return None

    def _is_open(self, number: int, earlier: list[Decision]) -> bool:
        """As when the kept copy has moved, or a version has joined an accepted group."""
        is_exact = self._review.groups[number].kind == "exact"
        accepted = all(decision.accepted for decision in earlier)
        return (is_exact or accepted) and self._review.outcomes[number].status == "open"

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
        review, sound = self._review, self._preferred.keeper(number)
        if isinstance(sound, str):
            raise _Left(sound)
        group = review.groups[number]
        if group.kind == "exact" and review.decisions.about(group):
            return replace(self._choices.keeping(number, [sound], (), [sound]), in_bulk=True)
        if group.kind == "exact":  # with no earlier choice to take anything over from
            others = [file.path for file in group.files]
            return Decision((others.pop(sound),), others, in_bulk=True)
        inside = self._preferred.inside(number)
        outside = [place for place in review.places(number) if place not in inside]
        lesser = [place for place in outside if self._is_lesser(number, place)]
        keeper = 0
        if 0 in outside and self._equals_the_best(number, sound) and self._may_go(number, 0):
            keeper, lesser = sound, [0, *lesser]
        kept = list(dict.fromkeys([keeper, *sorted(inside)]))
        decision = self._of_versions(number, kept, lesser)
        return decision if keeper in inside else replace(decision, unchosen=decision.kept[:1])

    def _of_versions(self, number: int, kept: list[int], lesser: list[int]) -> Decision:
        """Any other version stays undecided, and so waits for a look."""
        digests = [file.digest or "" for file in self._review.groups[number].files]
        by_rule = [digests[place] for place in lesser]
        return Decision([digests[place] for place in kept], [], in_bulk=True, by_rule=by_rule)

    def _is_lesser(self, number: int, place: int) -> bool:
        file = self._review.groups[number].files[place]
        return place != 0 and is_lesser(file) and self._may_go(number, place)

    def _may_go(self, number: int, place: int) -> bool:
        review = self._review
        if review.decisions.come_before_the_rule(review.groups[number].files[place].digest or ""):
            return False
        return not review.why_fixed(review.path(number, place))

    def _equals_the_best(self, number: int, place: int) -> bool:
        file = self._review.groups[number].files[place]
        return file.kind in ("same-pixels", SAME_STREAMS) and not (file.lacks or file.damaged)
