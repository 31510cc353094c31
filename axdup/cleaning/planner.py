"""What a clean would do. Making the plan changes nothing."""

import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from axdup.cleaning.borders import left_by_place, with_named_places_opened
from axdup.cleaning.file_facts import Facts
from axdup.display import quote
from axdup.fs.errors import Refused, explain, reason
from axdup.match.judge_version import Judge
from axdup.model.attributes import lacking
from axdup.model.carrying import may_be_reframed
from axdup.model.companions import is_sidecar
from axdup.model.filetypes import is_picture, is_raw, is_video
from axdup.model.keeper import reason_in_words
from axdup.model.paths import name_key, nearest
from axdup.model.places import Places
from axdup.model.plan import REMOVING, DetailedPlan, Digests, PlannedOperation, Stays
from axdup.model.report import Group, Member, Report, Skipped
from axdup.model.space import Storage

if TYPE_CHECKING:  # a scan plans too, and need not load what carrying takes
    from axdup.cleaning.carry_plan import Carrier

_FROM_CAMERAS = ".jpg", ".jpeg", ".heic", ".heif", ".hif"


class Dropped(NamedTuple):
    """A version of a photo that a person chose to be rid of, or that is put to the rule."""

    version: Member
    kept: Sequence[Member]  # the keeper first
    by_rule: bool = False
    related: bool = False  # it is another picture than those, such as a frame of their burst


class Rule(NamedTuple):
    """`clean --similar` and `clean --videos`"""

    kinds: Collection[str]
    judge: Judge
    accepted: Collection[str] = ()  # digests that a review left to the rule, whatever their kind


class _Reason(NamedTuple):
    """Why a file may go although its keeper is no copy of it."""

    digests: Digests
    by_rule: bool
    related: bool
    reframed: bool  # a spot in it may be another spot in its keeper


def is_in_scope(path: str, only: Collection[str]) -> bool:
    return not only or nearest(path, only) is not None


def _largest_first(group: Group) -> tuple[int, str]:
    return -sum(file.size for file in group.files[1:]), group.digest


@dataclass
class Planner:
    """Makes one plan."""

    report: Report
    action: str
    pinned: Mapping[str, str]  # the files that must not be removed, with the reason
    places: Places
    facts: Facts
    only: Collection[str] = ()  # no file outside these paths is changed
    by_hand: Collection[str] = ()  # the exact copies that a person chose to be rid of
    picked: Collection[str] = ()  # the contents that a person kept by hand, in any group
    rule: Rule | None = None  # a version that is dropped `by_rule` goes only if this lets it
    carrier: "Carrier | None" = None

    def __post_init__(self) -> None:
        report = with_named_places_opened(self.report, self.places, self.only)
        self._groups = exact = [group for group in report.groups if group.kind == "exact"]
        self._plan = DetailedPlan(self.action, roots=report.roots, warnings=report.warnings)
        self._plan.copies, self._plan.pinned = _paths_by_digest(exact), self.pinned
        self._reported_ns = report._written_ns
        self._copies = {group.digest: group.files for group in exact}
        self._digests = {file.path: group.digest for group in exact for file in group.files}
        self._kept = {file.path for group in exact for file in group.files if file.keep}
        self._going: set[str] = set()
        self._relied_on: set[str] = set()  # as the keeper of something that goes

    def plan(self, dropped: Sequence[Dropped] = ()) -> DetailedPlan:
        planned = set()
        # Versions first: one whose keeper had gone would be left behind for good.
        for item in sorted(dropped, key=lambda item: item.related):
            if item.version.digest not in planned and self._add_version(*item):
                planned.add(item.version.digest)
        # The report's order follows from what is freed here, so it must not bear on that.
        for group in sorted(self._groups, key=_largest_first):
            if group.digest not in planned:
                self._add(group)
        return self._finish()

    def _add(self, group: Group) -> None:
        keepers = [file.path for file in group.files if file.keep]
        for file in group.files:
            if not file.keep:
                self._try(file, keepers, None)
        for item in left_by_place(group, self.places):
            if self._is_in_scope(item.path) and self._exists(item.path):
                self._plan.staying.append(item)

    def _add_version(
        self, version: Member, kept: Sequence[Member], by_rule: bool, related: bool
    ) -> bool:
        """Its exact copies go with it. If one of them must stay, they are plain copies: False."""
        digests = Digests(copy=version.digest or "", keeper=kept[0].digest or "")
        keepers = self._kept_copies(kept[0])
        copies = self._copies.get(digests.copy, (version,))
        own = self._kept_copies(version)
        if not all(map(self._is_in_scope, own)):
            return False
        if digests.copy in self.picked:
            why = "You kept it in another group"
            self._plan.staying += [Skipped(path, why) for path in own if self._exists(path)]
            return False
        # The keeper is checked at the moment of the move.
        for other in kept[1:]:
            if all(self.facts.digest(path) != other.digest for path in self._kept_copies(other)):
                why = f"{quote(other.path)}, which you kept, has changed since the review"
                self._plan.skipped.append(Skipped(version.path, why))
                return False
        kept_files = [file for file in copies if file.keep and not file.link_of]
        if len(kept_files) > 1 and self._exists(kept_files[0].path):
            first, second, *_ = kept_files
            why = f"It is kept with its exact duplicate {quote(second.path)}"
            if second.reason:
                why += f": {quote(reason_in_words(second.reason))}"
            self._plan.staying.append(Skipped(first.path, why))
            return False
        released = self._kept.intersection(own) if len(kept_files) == 1 else set()
        self._kept -= released
        # The rule lets no crop go, and knows that better than the report does.
        reframed = not by_rule and any(map(may_be_reframed, (version, kept[0])))
        for file in sorted(copies, key=lambda file: file.path not in own):
            self._try(file, keepers, _Reason(digests, by_rule, related, reframed))
            if file.path in own and file.path not in self._going and self._exists(file.path):
                self._kept |= released
                return False
        return True

    def _finish(self) -> DetailedPlan:
        plan = self._plan
        if self.carrier:
            # A sidecar is added to only after its copies have been compared with it.
            plan.units.sort(key=lambda unit: any(operation.xmp for operation in unit))
        # What could not go by itself may have gone since, with its photo or in another group.
        plan.staying = [x for x in dict.fromkeys(plan.staying) if x.path not in self._going]
        operations = plan.operations
        paths = [operation.path for operation in operations if not operation.carries]
        sharing = {self._digests.get(path, "") for path in paths if plan.storage[path].shared}
        for path in (path for digest in sharing for path in plan.copies.get(digest, ())):
            with suppress(OSError, Refused):
                plan.storage.setdefault(path, self._file(path))
        for path, freed in plan.freed_by(operations).items():
            plan.frees[plan.counts_with.get(path, path)] += freed
        plan.freed = plan.frees.total()
        return plan

    def _is_in_scope(self, path: str) -> bool:
        return is_in_scope(path, self.only)

    def _exists(self, path: str) -> bool:
        try:
            self.facts.storage(path)
        except OSError:
            return False
        return True

    def _file(self, path: str) -> Storage:
        if not (storage := self.facts.storage(path)):
            raise Refused(f"{quote(path)} is now a symlink")
        return storage

    def _kept_copies(self, version: Member) -> list[str]:
        copies = self._copies.get(version.digest or "", ())
        return [file.path for file in copies if file.keep] or [version.path]

    def _try(self, file: Member, keepers: Sequence[str], version: _Reason | None) -> None:
        try:
            if file.path not in self._going and self._is_in_scope(file.path):
                self._add_copy(file, keepers, version)
        except Stays as why:
            self._plan.staying.append(Skipped(file.path, str(why)))
        except (Refused, OSError) as error:
            self._plan.skipped.append(Skipped(file.path, explain(error)))

    def _add_copy(self, file: Member, keepers: Sequence[str], version: _Reason | None) -> None:
        action = "quarantine" if version else self._plan.action
        try:
            storage = self.facts.storage(file.path)
        except FileNotFoundError:
            return None  # cleaned already
        if not storage:
            return None
        if storage.size != file.size:
            raise Refused("It has changed since the scan")
        if not keepers:
            raise Refused("The report keeps no file of its group")
        # The first keeper, or another whose companions cover this copy's.
        objections = []
        for keeper in self._allowed(file.path, keepers, version):
            try:
                if version and version.related and keeper in self._going:
                    raise Stays("You removed its keeper in another group")
                pairs, orphans = self._pairs(file.path, keeper, action)
                if version and version.by_rule:
                    self._judge(file.path, keeper, version.digests)
                else:
                    self._require_unedited(file, keeper, version.digests if version else None)
                return self._accept(file.path, pairs, orphans, action, version)
            except Stays as why:
                objections.append(why)
        raise objections[0]

    def _allowed(self, path: str, keepers: Sequence[str], version: _Reason | None) -> list[str]:
        """Those that the places let the file go for, lasting ones first. Raises Stays if none."""
        places = self.places
        by_hand = not version.by_rule if version else path in self.by_hand
        keepers = sorted(keepers, key=lambda keeper: bool(places.of(keeper).why_transient))
        lifted = {one: by_hand or places.is_named(path, one, self.only) for one in keepers}
        objections = {one: places.objection(path, one, lifted=lifted[one]) for one in keepers}
        for keeper, why in objections.items():
            # If each of two mirrors lost the copy that the other keeps, a sync would leave none.
            if why and places.may_be_mirrors(path, keeper):
                raise Stays(why)
        if all(objections.values()):
            raise Stays(objections[keepers[0]])
        return [keeper for keeper, why in objections.items() if not why]

    def _require_unedited(self, file: Member, keeper: str, reviewed: Digests | None) -> None:
        """Foresees what the executor would refuse. Only files newer than the report are read."""
        facts, paths = self.facts, (file.path, keeper)
        since = self._reported_ns
        newer = [path for path in paths if since is not None and facts.is_newer(path, since)]
        if reviewed:
            for who, path, digest in zip(("It", "Its keeper"), paths, reviewed, strict=True):
                if path in newer and facts.digest(path) != digest:
                    raise Refused(f"{who} has changed since the review")
        elif self._file(keeper).size != file.size or (newer and not facts.are_equal(*paths)):
            raise Refused("It no longer equals its keeper")

    def _judge(self, path: str, keeper: str, digests: Digests) -> None:
        assert self.rule
        kinds, judge, accepted = self.rule
        if why := self.places.of(keeper).why_transient:
            raise Stays(f"Its keeper {quote(keeper)} is {why}")
        if judge.digest(path) != digests.copy:
            raise Refused("It has changed since the scan")
        if judge.digest(keeper) != digests.keeper:
            raise Refused(f"Its keeper {quote(keeper)} has changed since the scan")
        judgement = judge.judge(path, keeper)
        if why := judgement.objection if self.carrier else judgement.why_it_stays:
            raise Stays(why)
        if judgement.kind not in kinds and digests.copy not in accepted:
            what = "streams" if is_video(path) else "pixels"
            raise Stays(f"Its {what} differ from its keeper's")

    def _pairs(
        self, path: str, keeper: str, action: str
    ) -> tuple[list[tuple[str, str]], list[str]]:
        """The copy and each companion, with its equal beside the keeper; and those with none."""
        try:
            self._file(keeper)
        except OSError as error:
            raise Refused(f"Its keeper {quote(keeper)}: {reason(error)}") from None
        if keeper in self._going:
            raise Stays("Its keeper belongs to another file that goes")
        pairs, orphans = [], []
        for member in self.facts.family(path):
            who = "It" if member == path else as_companion(member)
            pin = self.pinned.get(member) if action in REMOVING else None
            if why := self.places.of(member).why_fixed_in_full or pin:
                raise Stays(f"{who} is {why}")
            if member == path and path in self._relied_on:
                raise Stays("It is the keeper of another file that goes")
            if member in self._kept or member in self._relied_on:
                raise Stays(f"{who} is kept")
            if not self._is_in_scope(member):
                raise Stays(f"{who} is outside --only")
            is_above = len(os.path.dirname(member)) < len(os.path.dirname(path))
            if is_above and not nearest(member, self._plan.roots):
                raise Stays(f"{who} is outside the scanned folders")
            equals = [keeper] if member == path else self._equals(member, keeper)
            if equals:
                if tags := lacking(*map(self.facts.attributes, (member, equals[0]))):
                    raise Stays(f"{who} has tags that its keeper lacks, in {tags}")
                pairs.append((member, equals[0]))
            else:
                orphans.append(member)
        if {member for member, _ in pairs} & {equal for _, equal in pairs}:
            raise Stays("It belongs with its keeper, as a sidecar, RAW file or clip does")
        return pairs, orphans

    def _equals(self, path: str, keeper: str) -> list[str]:
        digest = self._digests.get(path)
        return [
            other
            for other in self.facts.family(keeper)
            if other not in self._going
            and (
                (digest and digest == self._digests.get(other)) or self.facts.are_equal(path, other)
            )
        ]

    def _accept(
        self,
        copy: str,
        pairs: list[tuple[str, str]],
        orphans: list[str],
        action: str,
        version: _Reason | None,
    ) -> None:
        # Nothing is carried to another picture: the tags and companions go with their own.
        related = version if version and version.related else None
        carrier = self.carrier if action in REMOVING and not related else None
        for path in orphans:
            if related:
                self._require_part_of(copy, path, orphans)
            elif not carrier or os.path.dirname(path) != os.path.dirname(copy):
                raise Stays(f"{as_companion(path)} has no equal beside the keeper")
        files = {path: self._file(path) for pair in pairs for path in pair}
        files |= {path: self._file(path) for path in orphans}
        linked = {path for path, keeper in pairs if files[path].identity == files[keeper].identity}
        if linked and len(linked) < len(pairs) + len(orphans) and action in REMOVING:
            raise Stays("It, or a file that goes with it, is a hard link to its keeper")
        unit = []
        for path, keeper in sorted(pairs, key=lambda pair: is_sidecar(pair[0])):
            if path in linked:
                continue
            # A link leaves every name in place. Linked sidecars would be edited together.
            if action not in REMOVING and len(pairs) > 1 and is_sidecar(path):
                continue
            root = nearest(path, self._plan.roots) or os.path.dirname(path)
            operation = PlannedOperation(
                action=action,
                path=path,
                keeper=keeper,
                size=files[path].size,
                root=root,
            )
            if version and path == copy:
                operation = operation._replace(
                    reviewed=version.digests, by_rule=version.by_rule, related=version.related
                )
            unit.append(operation)
            if action == "reflink":  # which frees the blocks under all of a file's names
                files[path] = files[path]._replace(links=1)
        if related and unit:
            removal = next(operation for operation in unit if operation.path == copy)
            for path in sorted(orphans, key=is_sidecar):
                digests = related.digests._replace(copy=self.facts.digest(path) or "")
                unit.append(removal._replace(path=path, size=files[path].size, reviewed=digests))
        if carrier and unit:
            removal = next(operation for operation in unit if operation.path == copy)
            reframed = bool(version and version.reframed)
            unit = carrier.completed(unit, removal, orphans, reframed=reframed)
        for operation in unit:
            if operation.path not in self._digests:
                self._plan.counts_with[operation.path] = copy
        self._plan.storage.update(files)
        self._going.update((path for path, _ in pairs), orphans)
        self._relied_on.update(keeper for _, keeper in pairs)
        if unit:
            self._plan.units.append(unit)

    def _require_part_of(self, picture: str, companion: str, leaving: Sequence[str]) -> None:
        """Whether a choice against a picture can be taken as one against this companion too."""
        stems = {name_key(os.path.splitext(path)[0]) for path in (picture, companion)}
        # Only a RAW file and the picture that the camera wrote with it are surely one shot.
        developed = [path for path in (picture, *leaving) if is_picture(path) and not is_raw(path)]
        is_from_camera = len(developed) == 1 and companion.lower().endswith(_FROM_CAMERAS)
        is_further = companion in developed and not is_from_camera
        if is_further or (is_picture(companion) and len(stems) > 1):
            raise Stays(f"{as_companion(companion)} may be an edit, which you have not seen")
        if not (digest := self.facts.digest(companion)):
            raise Refused(f"{as_companion(companion)} cannot be read")
        if digest in self.picked:
            raise Stays(f"{as_companion(companion)} is kept")


def as_companion(path: str) -> str:
    kinds = (is_raw, "RAW file"), (is_video, "clip"), (is_picture, "photo")
    noun = next((noun for is_one, noun in kinds if is_one(path)), "sidecar")
    return f"Its {noun} {quote(os.path.basename(path))}"


def _paths_by_digest(groups: Sequence[Group]) -> dict[str, tuple[str, ...]]:
    """An edited report may have one content in several groups."""
    paths: dict[str, tuple[str, ...]] = {}
    for group in groups:
        paths[group.digest] = (*paths.get(group.digest, ()), *(file.path for file in group.files))
    return paths
