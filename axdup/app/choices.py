"""The choices that a person can make in a review. Each is saved at once.

`seen` has the places of the files that the person was shown.
"""

from collections.abc import Collection, Iterable
from typing import TypeAlias

from axdup.app.review import Review
from axdup.change.decisions import name_of
from axdup.model.errors import AxdupError
from axdup.model.paths import nearest
from axdup.model.review import Decision
from axdup.model.videos import PART_OF

_Changes: TypeAlias = dict[int, Decision | None]  # by group; None takes its decision back


class Choices:
    def __init__(self, review: Review) -> None:
        self._review = review
        self._before_last: _Changes = {}

    def keep_only(self, number: int, place: int, seen: Collection[int]) -> None:
        review = self._review
        changes: _Changes = {number: self._decision(number, [place], seen)}
        if review.groups[number].kind == "exact":
            changes |= self._revived(number)
            # Companions move as one, so keepers in two folders would leave both in place.
            for other, its_place in review.companion_spots(number, place):
                if not review.is_settled(other) and not review.trouble(other, its_place):
                    changes.setdefault(other, self._decision(other, [its_place], ()))
        self._save(changes)

    def toggle(self, number: int, place: int, seen: Collection[int]) -> None:
        """Keep a file that was to go, or the reverse."""
        if self._review.goes_as_version(number, place):
            self._save(self._revived(number))
        else:
            self._save({number: self._toggled(number, place, seen)})

    def mark_distinct(self, number: int) -> None:
        group = self._review.groups[number]
        names = [name_of(group, file) for file in group.files]
        self._save({number: Decision(names, distinct=True)})

    def reset(self, number: int) -> None:
        review = self._review
        changes: _Changes = {number: None}
        if review.groups[number].kind == "exact":
            for spot in review.companion_spots(number, review.outcomes[number].keeper):
                if not review.is_settled(spot.number):
                    changes[spot.number] = None
        self._save(changes)

    def prefer(self, folder: str, *, versions: bool) -> int:
        """Returns the number of groups that were decided."""
        review = self._review
        changes: _Changes = {}
        for number, inside in review.reached_by(folder).items():
            inside = self._keeper_first(number, inside)
            sound = self._first_sound(number, inside)
            if sound is None:
                continue
            if review.groups[number].kind == "exact":
                changes[number] = self._decision(number, [sound], ())
            elif versions:
                kept = self._keeper_first(number, [*inside, *self._irreplaceable(number, inside)])
                changes[number] = self._decision(number, kept, review.places(number))
        self._save(changes)
        return len(changes)

    def _irreplaceable(self, number: int, preferred: Collection[int]) -> list[int]:
        """The other versions that have something which the preferred ones may lack."""
        files = self._review.groups[number].files
        is_equalled = any(
            not (file.lacks or file.damaged or file.kind == PART_OF)
            for file in (files[place] for place in preferred)
        )
        return [
            place
            for place, file in enumerate(files)
            if place not in preferred
            and (not is_equalled if place == 0 else file.keep or file.holds or file.kind == PART_OF)
        ]

    def take_back(self) -> None:
        if not self._before_last:
            raise AxdupError("There is no choice to take back.")
        self._save(self._before_last)
        self._before_last = {}

    def _revived(self, number: int) -> _Changes:
        """To keep a copy of a dropped version is to keep that version."""
        spot = self._review.dropped_at(number)
        if spot is None:
            return {}
        return {spot.number: self._toggled(spot.number, spot.place, ())}

    def _toggled(self, number: int, place: int, seen: Collection[int]) -> Decision:
        review = self._review
        group, going = review.groups[number], review.outcomes[number].going
        if place not in going and (why := review.protection.of(review.path(number, place))):
            raise AxdupError(f"This file is {why}, and is never changed.")
        earlier = review.decisions.get(group) or Decision(())
        kept = []
        for other in self._keeper_first(number, review.places(number)):
            if other == place or other in going:
                continue
            # A version that nobody has looked at stays undecided.
            if group.kind == "exact" or other in seen or group.files[other].digest in earlier.kept:
                kept.append(other)
        if place in going:
            kept.append(place)
        return self._decision(number, kept, [place])

    def _decision(self, number: int, kept: list[int], seen: Iterable[int]) -> Decision:
        """All other exact copies go. Of versions, only those that the person has seen."""
        review = self._review
        group = review.groups[number]
        keeper = self._first_sound(number, kept)
        if keeper is None:
            raise AxdupError("One file must stay, and it must be there as the scan saw it.")
        kept = [keeper, *(place for place in kept if place != keeper)]
        kept_names = [name_of(group, group.files[place]) for place in kept]
        if group.kind == "exact":
            judged = set(range(len(group.files)))
            # What was kept in a review of other folders stays kept.
            earlier = review.decisions.get(group) or Decision(())
            kept_names += [path for path in earlier.kept if not nearest(path, review.report.roots)]
        else:
            judged = {*seen, *review.outcomes[number].going}
        dropped = sorted(judged.difference(kept))
        return Decision(kept_names, [name_of(group, group.files[place]) for place in dropped])

    def _keeper_first(self, number: int, places: Iterable[int]) -> list[int]:
        keeper = self._review.outcomes[number].keeper
        return sorted(places, key=lambda place: place != keeper)

    def _first_sound(self, number: int, places: Iterable[int]) -> int | None:
        return next((place for place in places if not self._review.trouble(number, place)), None)

    def _save(self, changes: _Changes) -> None:
        review = self._review
        groups, decisions = review.groups, review.decisions
        before = {number: decisions.get(groups[number]) for number in changes}
        decisions.save((groups[number], decision) for number, decision in changes.items())
        self._before_last = before
        for number in changes:
            review.outcomes[number] = decisions.outcome(groups[number])
