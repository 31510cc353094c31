"""Plan to bring to a keeper's side what only a copy or a lesser version has, so that it can go.

A companion moves in two operations: it is copied, and then it goes as any other copy does.
Each unit has all the additions that it needs, since an earlier unit may fail.
"""

import functools
import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from blake3 import blake3

from axdup.change.joined_sidecars import read_xmp
from axdup.cleaning.file_facts import Facts
from axdup.cleaning.planner import as_companion
from axdup.display import quote
from axdup.fs.errors import Refused
from axdup.fs.opened import status_at
from axdup.match.judge_version import Judge
from axdup.media.metadata.new_sidecar import hides, tags_in, with_own_tags, worth_repeating
from axdup.media.metadata.write_xmp import CannotMerge, document_of, for_all_programs, merged
from axdup.media.own_tags import size_of
from axdup.media.read_assets import read_sidecar
from axdup.model import assets, carrying
from axdup.model.assets import Assets, Tags
from axdup.model.companions import may_have_tags
from axdup.model.paths import name_key
from axdup.model.pictures import Failure
from axdup.model.places import IN_A_BACKUP, Places
from axdup.model.plan import Digests, PlannedOperation, Stays, Unit


class _Sidecar(NamedTuple):
    """All that the plan has brought to one XMP sidecar so far."""

    xmp: bytes
    tags: Tags


class _Held(NamedTuple):
    """What a version has that its keeper lacks."""

    tags: Tags = Tags()
    unwritten: Tags = Tags()  # what is neither planned already nor in the version's own XMP
    version: Assets = Assets()
    keeper: Assets = Assets()  # with what is planned, and the version's sidecars that are no XMP


class Carrier:
    """One for each plan, so it can remember what it has planned beside each keeper."""

    def __init__(self, facts: Facts, places: Places, judge: Judge | None) -> None:
        """Only a plan for exact copies needs no judge."""
        self._facts, self._places, self._judge = facts, places, judge
        self._copies: dict[str, str] = {}  # for each new file, its source
        self._sidecars: dict[str, _Sidecar] = {}

    def completed(
        self, unit: Unit, removal: PlannedOperation, orphans: Sequence[str], *, reframed: bool
    ) -> Unit:
        """The unit with all it takes for its removal to lose nothing. Raises Stays if nothing can.

        `orphans` are the file's companions that have no equal beside the keeper. Each gets a
        removal too. It is asked last, so what it returns is always planned.
        """
        for path in orphans:
            if not carrying.can_move(path, removal.path):
                raise Stays(f"{as_companion(path)} has no equal beside the keeper")
        if not orphans and not removal.reviewed:
            return unit
        try:
            unit, sidecars = self._with_sidecars(unit, removal, orphans, reframed)
        except CannotMerge as why:
            raise Stays(f"Its tags cannot be carried, since {why}") from None
        joined = {planned.path for planned in unit}
        for path in orphans:
            if path not in joined:
                unit = unit + self._move(path, removal, unit)

        removals = [planned for planned in unit if not planned.carries]
        sources = tuple(planned.path for planned in removals)
        additions = [planned._replace(sources=sources) for planned in unit if planned.carries]
        if additions:
            self._require_writable(removal.keeper)
        self._sidecars |= sidecars
        self._copies |= {new.to: new.path for new in additions if new.to and new.action == "copy"}
        return additions + removals

    def _require_writable(self, keeper: str) -> None:
        place = self._places.of(keeper)
        if why := IN_A_BACKUP if place.backup else place.why_closed or place.why_transient:
            raise Stays(f"Nothing can be carried to its keeper, which is {why}")

    def _with_sidecars(
        self, unit: Unit, removal: PlannedOperation, orphans: Sequence[str], reframed: bool
    ) -> tuple[Unit, dict[str, _Sidecar]]:
        """Plans for the keeper's XMP sidecar, unless the copy's own can simply be moved."""
        documents = {p: read_xmp(p) for p in orphans if carrying.is_xmp_of(p, removal.path)}
        own = self._sidecars_of(removal.keeper)
        target = own[0] if own else carrying.new_xmp_names(removal.keeper)[0]
        earlier = self._sidecars.get(target)
        planned_tags = earlier.tags if earlier else Tags()
        held = _Held()
        if removal.reviewed:
            version = self._assets(removal.path, removal.reviewed.copy, "It")
            keeper = self._assets(removal.keeper, removal.reviewed.keeper, "Its keeper")
            held = _held_by(version, keeper, orphans, list(documents), planned_tags)
        if reframed and carrying.has_positions(held.tags):
            raise Stays("Its face regions or edits may not fit its keeper's framing")
        if not documents and held.tags == Tags():
            return unit, {}
        tags = assets.merged(planned_tags, held.tags)

        inside = worth_repeating(held.keeper.embedded, removal.keeper)
        if not own and held.unwritten == Tags() and not _hide(documents, inside):
            _require_carried(held, documents.values())
            moved = {_place_for(p, removal): _Sidecar(xmp, tags) for p, xmp in documents.items()}
            return unit, moved
        if held.tags == Tags() and all(self._is_copied(path, removal) for path in documents):
            return unit, {}

        parts = [*documents.values(), document_of(held.unwritten)]
        xmp = functools.reduce(merged, [earlier.xmp, *parts] if earlier else parts)
        if not own:
            xmp = with_own_tags(xmp, inside)
        elif held.unwritten.faces and not any(said.faces for said in held.keeper.sidecars):
            xmp = with_own_tags(xmp, Tags(faces=inside.faces))  # which the new ones would hide
        if not own or held.unwritten != Tags():
            size = functools.partial(_size_of, removal.keeper)
            xmp = for_all_programs(xmp, tags_in(xmp).keywords, size)
        self._require_agreement(xmp, own)
        _require_carried(held, [merged(read_xmp(target), xmp) if status_at(target) else xmp])
        writes = not status_at(target) or _adds_to(target, xmp)
        if writes:  # and then a copy of the keeper's sidecar no longer equals it
            for path in (planned.path for planned in unit if planned.keeper == target):
                documents[path] = read_xmp(path)
                if documents[path] != read_xmp(target):
                    raise Refused(f"{as_companion(path)} no longer equals the keeper's")
        unit = [planned for planned in unit if planned.path not in documents]
        unit += [self._joined(path, document, removal) for path, document in documents.items()]
        if writes:
            unit.append(_addition("write", removal.path, len(xmp), target, removal, xmp))
        return unit, {target: _Sidecar(xmp, tags)}

    def _assets(self, path: str, digest: str, who: str) -> Assets:
        assert self._judge
        found = self._judge.assets(path, digest)
        if isinstance(found, Failure):
            raise Stays(f"{who} cannot be read for its tags and edits: {found.reason}")
        return found

    def _sidecars_of(self, keeper: str) -> list[str]:
        """With those that are planned. "1.jpg.xmp" comes before "1.xmp"."""
        names = {p for p in carrying.xmp_names(keeper) if p in self._sidecars}
        names.update(p for p in self._facts.family(keeper) if carrying.is_xmp_of(p, keeper))
        return sorted(names, key=lambda path: (-len(path), path))

    def _require_agreement(self, xmp: bytes, sidecars: Sequence[str]) -> None:
        for path in sidecars:
            if path in self._sidecars:
                merged(self._sidecars[path].xmp, xmp)
            if status_at(path):
                merged(read_xmp(path), xmp)

    def _joined(self, sidecar: str, document: bytes, removal: PlannedOperation) -> PlannedOperation:
        """No other file has its bytes, so it goes to quarantine as a version does."""
        keeper = removal.reviewed.keeper if removal.reviewed else self._facts.digest(removal.keeper)
        if not keeper:
            raise Refused(f"Its keeper {quote(removal.keeper)} cannot be read")
        digests = Digests(blake3(document).hexdigest(), keeper)
        return PlannedOperation(
            "quarantine", sidecar, removal.keeper, len(document), removal.root, digests, joined=True
        )

    def _is_copied(self, path: str, removal: PlannedOperation) -> bool:
        """Whether an earlier unit brings the same bytes to the same place."""
        source = self._copies.get(_place_for(path, removal))
        return source is not None and self._facts.are_equal(path, source)

    def _move(self, path: str, removal: PlannedOperation, unit: Unit) -> Unit:
        place, size = _place_for(path, removal), os.lstat(path).st_size
        taken = [*self._facts.family(removal.keeper), *(item.to for item in unit if item.to)]
        is_promised = place in self._copies and not self._is_copied(path, removal)
        if is_promised or name_key(place) in map(name_key, taken) or status_at(place):
            raise Stays(f"{as_companion(path)} differs from the keeper's")
        return [
            _addition("copy", path, size, place, removal),
            PlannedOperation(removal.action, path, place, size, removal.root),
        ]


def _addition(
    action: str, path: str, size: int, to: str, removal: PlannedOperation, xmp: bytes = b""
) -> PlannedOperation:
    return PlannedOperation(action, path, removal.keeper, size, removal.root, to=to, xmp=xmp)


def _place_for(path: str, removal: PlannedOperation) -> str:
    if place := carrying.place_beside(removal.keeper, path, removal.path):
        return place
    raise Stays(f"{as_companion(path)} cannot be named after the keeper")


def _adds_to(sidecar: str, xmp: bytes) -> bool:
    existing = read_xmp(sidecar)
    if merged(existing, xmp) == existing:
        return False
    if os.lstat(sidecar).st_nlink > 1:
        raise Stays(f"Its keeper's sidecar {quote(sidecar)} has another hard link")
    return True


def _held_by(
    version: Assets, keeper: Assets, orphans: Sequence[str], documents: Sequence[str], planned: Tags
) -> _Held:
    names = assets.holds(version, keeper)
    if stuck := assets.cannot_be_carried(version, keeper):
        raise Stays(f"It has what no sidecar can carry: {', '.join(stuck)}")
    held, there = carrying.only(version.tags, names), assets.merged(keeper.tags, planned)
    if conflicts := carrying.conflicts(held, there):
        raise Stays(f"Its values conflict with its keeper's: {', '.join(conflicts)}")
    if version.orientation != keeper.orientation and any(face.area for face in held.faces):
        raise Stays("Its face regions would not fit its keeper, which is stored another way up")
    for path in documents:
        there = assets.merged(there, read_sidecar(path) or Tags())
    moving = (read_sidecar(p) for p in orphans if may_have_tags(p) and p not in documents)
    after = assets.with_sidecars(keeper, [planned, *moving])
    return _Held(held, carrying.to_write(held, there), version, after)


def _require_carried(held: _Held, documents: Iterable[bytes]) -> None:
    """What will lie beside the keeper is read back, and put to the rule."""
    if held.tags == Tags():
        return
    sidecars = list(map(tags_in, documents))
    if left := assets.holds(held.version, assets.with_sidecars(held.keeper, sidecars)):
        raise Stays(f"It has what no sidecar can carry: {', '.join(left)}")


def _hide(documents: Iterable[str], inside: Tags) -> bool:
    """Whether these sidecars, moved as they are, would hide the tags inside the keeper."""
    return any(hides(read_sidecar(path) or Tags(), inside) for path in documents)


def _size_of(photo: str) -> tuple[int, int] | None:
    with open(photo, "rb") as file:
        return size_of(file, photo)
