"""The choices that a person can make in a review. Each is saved at once.

`seen` has the places of the files that the person was shown.
"""

import os
from collections.abc import Collection, Iterable, Sequence
from typing import TypeAlias

from msgspec.structs import replace

from axdup.cleaning.review_decisions import name_of
from axdup.display import quote
from axdup.model.errors import AxdupError
from axdup.model.paths import nearest
from axdup.model.report import BURST
from axdup.model.review import Decision, Step
from axdup.review.review import Review
from axdup.undoing.set_aside import SetAsideFile

Changes: TypeAlias = dict[int, Decision | None]  # by group; None takes its decision back


class Choices:
    """Each returns its step of the log, or None if it changed nothing."""

    def __init__(self, review: Review) -> None:
        self._review = review

    def keep_only(self, number: int, place: int, seen: Collection[int]) -> Step | None:
        review = self._review
        changes: Changes = {number: self.decision(number, [place], seen, chosen=[place])}
        if review.groups[number].kind == "exact":
            changes |= self._revived(number)
            # Companions move as one, so keepers in two folders would leave both in place.
            for other, its_place in review.companion_spots(number, place):
                if not review.is_settled(other) and not review.trouble(other, its_place):
                    changes.setdefault(other, self.decision(other, [its_place], (), chosen=()))
        return self.save(changes, f"Keep only {self._name(number, place)}")

    def keep_frame(self, number: int, place: int, seen: Collection[int]) -> Step | None:
        """It stays with those that were picked before. The rest go, unless all are wanted."""
        review, group = self._review, self._review.groups[number]
        if group.kind != BURST:
            return self.keep_only(number, place, seen)
        picked, going = review.decisions.picked_by_hand([group]), review.outcomes[number].going
        staying = [
            other
            for other in review.places(number)
            if other == place
            or (other not in going and (group.whole or group.files[other].digest in picked))
        ]
        # One that is not as it was stays undecided, or it would hold up the others.
        troubled = {other for other in staying if review.trouble(number, other)}
        if place in troubled:
            raise AxdupError("This file is no longer as the scan saw it.")
        kept = [other for other in staying if other not in troubled]
        decision = self.decision(number, kept, {*seen} - troubled, chosen=[place])
        return self.save({number: decision}, f"Keep {self._name(number, place)}")

    def toggle(self, number: int, place: int, seen: Collection[int]) -> Step | None:
        """Keep a file that was to go, or the reverse."""
        name, outcome = self._name(number, place), self._review.outcomes[number]
        if self._review.goes_as_version(number, place):
            return self.save(self._revived(number), f"Keep {name} too")
        if self._is_left_to_the_rule(number) and place not in outcome.going:
            # A choice by hand among its copies comes before the rule.
            staying = [n for n in self._review.places(number) if n not in outcome.going]
            decision = self.decision(number, self.keeper_first(number, staying), (), chosen=[place])
            return self.save({number: decision}, f"Keep {name} too")
        was_to_go = place in self._going(number, place)
        changes: Changes = {number: self._toggled(number, place, seen)}
        return self.save(changes, f"Keep {name} too" if was_to_go else f"Remove {name}")

    def mark_distinct(self, number: int) -> Step | None:
        group = self._review.groups[number]
        names = [name_of(group, file) for file in group.files]
        decision = Decision(names, distinct=True, shown=self._shown(number, range(len(names))))
        return self.save({number: decision}, f"Not duplicates: {self._name(number, 0)}")

    def reset(self, number: int) -> Step | None:
        review = self._review
        changes: Changes = {number: None}
        if review.groups[number].kind == "exact":
            for spot in review.companion_spots(number, review.outcomes[number].keeper):
                if not review.is_settled(spot.number):
                    changes[spot.number] = None
        return self.save(changes, f"Reset {self._name(number, 0)}")

    def keep_brought_back(self, family: Sequence[SetAsideFile]) -> Step | None:
        """Or the next clean would take it again. A scan since the clean does not list it."""
        review = self._review
        # In a burst, it may be the RAW file that stood for the photo.
        file = max(family, key=lambda x: bool(review.decisions.against_related(x.digest or "")))
        is_version = file.cause == "version"
        if not file.digest:
            return None
        staying = [file.kept] if file.kept and not is_version else []
        if (number := review.number_of(f"copies-{file.digest}")) is not None:
            going = review.outcomes[number].going
            paths = (review.path(number, n) for n in review.places(number) if n not in going)
            staying = list(filter(os.path.lexists, paths))
        best = file.kept_digest if is_version else None
        description = f"Keep {_short_name(file.path)} too"
        step = review.decisions.keep_too(file.digest, file.path, staying, best, description)
        review.follow_all()
        return step

    def set_carrying(self, wanted: bool) -> Step | None:
        """Whether every clean does as with `--carry`."""
        if step := self._review.decisions.set_carrying(wanted):
            self._review.follow_all()
        return step

    def take_back(self, step: int | None = None) -> Step:
        """By default the last."""
        return self._followed(self._review.decisions.take_back(step))

    def redo(self) -> Step:
        return self._followed(self._review.decisions.redo())

    def cleaned_from(self, step: Step) -> int:
        """How many files of its groups a clean has removed. To take it back returns none."""
        review, paths = self._review, set[str]()
        for number in self._groups_of(step) if review.cleaned else ():
            for place in review.places(number):
                paths.update(review.content(number, place).paths)
        return len(paths & review.cleaned)

    def _followed(self, step: Step) -> Step:
        if step.groups:
            self._review.follow(self._groups_of(step))
        else:  # it is about carrying
            self._review.follow_all()
        return step

    def _groups_of(self, step: Step) -> list[int]:
        changed_by = self._review.decisions.changed_by
        return [n for n, group in enumerate(self._review.groups) if changed_by(step.id, group)]

    def _shown(self, number: int, places: Iterable[int]) -> dict[str, Decision]:
        """To pick a version is to pick the one of its exact copies that stands for it."""
        review, shown = self._review, dict[str, Decision]()
        for place in places if review.groups[number].kind != "exact" else ():
            path, (digest, paths) = review.path(number, place), review.content(number, place)
            shown[digest] = Decision([path], [other for other in paths if other != path])
        return shown

    def _name(self, number: int, place: int) -> str:
        return _short_name(self._review.path(number, place))

    def _is_left_to_the_rule(self, number: int) -> bool:
        """Whether these are the exact copies of a version that the rule may take."""
        review, group = self._review, self._review.groups[number]
        versions = review.number_of(f"versions-{group.digest}")
        if group.kind != "exact" or versions is None:
            return False
        files = review.groups[versions].files
        return any(files[n].digest == group.digest for n in review.outcomes[versions].by_rule)

    def _revived(self, number: int) -> Changes:
        """To keep a copy of a dropped version is to keep that version."""
        spots = self._review.dropped_at(number)
        return {spot.number: self._toggled(spot.number, spot.place, ()) for spot in spots}

    def _going(self, number: int, place: int) -> frozenset[int]:
        """With this file too, if it is a picture that was dropped in another group."""
        review = self._review
        if review.groups[number].kind != "exact" and review.is_dropped(number, place):
            return review.against(number) | {place}
        return review.against(number)

    def _toggled(self, number: int, place: int, seen: Collection[int]) -> Decision:
        review = self._review
        group, outcome = review.groups[number], review.outcomes[number]
        going = self._going(number, place)
        if place not in going and (why := review.why_fixed(review.path(number, place))):
            raise AxdupError(f"This file is {why}, and is never changed.")
        earlier = review.decisions.get(group) or Decision(())
        kept = []
        for other in self.keeper_first(number, review.places(number)):
            if other == place or other in going:
                continue
            # A version stays undecided if nobody has looked at it, or it is not as it was.
            was_seen = other in seen or group.files[other].digest in earlier.kept
            if group.kind == "exact" or (was_seen and not review.trouble(number, other)):
                kept.append(other)
        if place in going:
            kept.append(place)
        # To keep a copy "too" is to choose it and those that stay already.
        chosen = kept if place in going and group.kind == "exact" else [place]
        decision = self.decision(number, kept, [place], chosen=chosen)
        if not outcome.by_rule or decision.kept[0] != earlier.kept[0]:
            return decision
        # The others are still left to the rule, as long as they have the same keeper.
        others = sorted(outcome.by_rule - {place})
        return replace(decision, by_rule=tuple(name_of(group, group.files[n]) for n in others))

    def decision(
        self, number: int, kept: list[int], seen: Iterable[int], *, chosen: Iterable[int]
    ) -> Decision:
        """All other exact copies go. Of versions, only those that the person has seen.

        `chosen` has the files that the person has just picked.
        """
        keeper = self.first_sound(number, kept)
        if keeper is None:
            raise AxdupError("One file must stay, and it must be there as the scan saw it.")
        kept = [keeper, *(place for place in kept if place != keeper)]
        return self.keeping(number, kept, seen, chosen)

    def keeping(
        self, number: int, kept: Sequence[int], seen: Iterable[int], chosen: Iterable[int]
    ) -> Decision:
        """As `decision`, where the first of `kept` is known to be sound."""
        review = self._review
        group = review.groups[number]
        names = [name_of(group, file) for file in group.files]
        judged: Iterable[int] = range(len(names))
        if group.kind != "exact":
            judged = sorted({*seen, *review.outcomes[number].going})
        dropped = [names[place] for place in judged if place not in kept]
        kept_names, picked = [names[place] for place in kept], {names[place] for place in chosen}
        if earlier := review.decisions.get(group):
            picked |= earlier.chosen
            if group.kind == "exact":  # what was kept in a review of other folders stays kept
                kept_names += [p for p in earlier.kept if not nearest(p, review.report.roots)]
        unchosen = [name for name in kept_names if name not in picked]
        shown = self._shown(number, (place for place in kept if names[place] in picked))
        return Decision(kept_names, dropped, unchosen=unchosen, shown=shown)

    def keeper_first(self, number: int, places: Iterable[int]) -> list[int]:
        keeper = self._review.outcomes[number].keeper
        return sorted(places, key=lambda place: place != keeper)

    def first_sound(self, number: int, places: Iterable[int]) -> int | None:
        for place in places:
            if not self._review.trouble(number, place):
                return place
        return None

    def save(self, changes: Changes, description: str) -> Step | None:
        review = self._review
        decided = ((review.groups[number], decision) for number, decision in changes.items())
        step = review.decisions.save(decided, description)
        review.follow(changes)
        return step


def _short_name(path: str) -> str:
    folder, name = os.path.split(path)
    return quote(os.path.join(os.path.basename(folder), name))
