"""Find and judge the versions of the members of zip and tar files, a batch at a time.

Decoders need files, so members are unpacked into the state folder: first for their fingerprints,
and then those with a likely version, to be compared. All that this finds is stored by digest.
So afterwards an empty file beside its sidecars stands in for a member.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from typing import Any, TypeAlias

from axdup.catalogue.state_folder import State
from axdup.comparing.compare_scan import Compared
from axdup.comparing.scanned_files import File
from axdup.fs.errors import Refused
from axdup.match import matchers, steps
from axdup.match.contents import Row, contents_of
from axdup.match.judge_version import Judge, judges_in
from axdup.model.companions import is_sidecar, may_have_tags
from axdup.model.families import Families
from axdup.model.inventory import Inventory
from axdup.model.paths import nearest
from axdup.model.report import Group
from axdup.model.settings import Settings
from axdup.model.source_files import SourceFile
from axdup.packs.open_packs import OpenPacks, reading_order
from axdup.runners.processes import Pool

Judges: TypeAlias = Callable[[], Judge]

BATCH_BYTES = 256 * 2**20
_MOST_RIVALS = 17  # of a group, with which each member is compared


@contextmanager
def with_judges(
    state: State, settings: Settings, compared: Compared, members: Sequence[SourceFile]
) -> Iterator[tuple[Compared, Judges | None]]:
    """The scan with the members' versions too, and what judges versions, if it has any."""
    if not (settings.similar or settings.videos) or not (compared.groups or members):
        yield compared, None
        return
    with ExitStack() as stack:
        judges = stack.enter_context(judges_in(state, videos=settings.videos))
        if not members:
            yield compared, judges
            return
        stand_ins = _StandIns(members, stack.enter_context(state.scratch()))
        files = [x for x in compared.every_file() if x.content != x.first_link and not x.lost]
        with state.explaining(), stand_ins.packs:
            search = _Search(stand_ins, files, settings, compared.scanned.companions)
            groups = search.groups(str(state.workdir), judges)
        digests = {member.digest for group in groups for member in group.files}
        compared = compared.including(file for file in files if file.content in digests)
        compared = replace(compared, groups=(*compared.groups, *groups))
        yield compared, lambda: judges().with_stand_ins(stand_ins.for_judge)


class _StandIns:
    """A folder for each family. All packs count as one tree, as they do for an import."""

    def __init__(self, members: Sequence[SourceFile], scratch: str) -> None:
        self.packs, self.members = OpenPacks(), members
        self.paths: dict[str, str] = {}  # by the member's own
        self.for_judge: dict[str, tuple[str, str]] = {}  # that, with its digest
        self._families: dict[str, list[SourceFile]] = defaultdict(list)  # by folder
        names = [os.path.join(member.folder, member.name) for member in members]
        families, numbers, repeats = Families.among(set(names)), dict[object, int](), Counter[str]()
        for member, name in zip(members, names, strict=True):
            repeats[name] += 1  # two packs may each have that name
            family = member.folder, min(families.of(name)), repeats[name]
            folder = os.path.join(scratch, str(numbers.setdefault(family, len(numbers))))
            self.paths[member.path] = os.path.join(folder, member.name)
            self._families[folder].append(member)

    def companions(self) -> dict[str, tuple[int, tuple[str, ...]]]:
        """As an inventory has them."""
        return {
            self.paths[member.path]: (
                member.mtime_ns,
                tuple(os.path.splitext(x.name)[1][1:] for x in family if x != member),
            )
            for family in self._families.values()
            if len(family) > 1
            for member in family
        }

    def lay_out(self, digests: set[str]) -> None:
        """The families that have one of these contents. Only their sidecars get their bytes."""
        sidecars: list[SourceFile] = []
        for folder, family in self._families.items():
            if any(member.digest in digests for member in family):
                for member in family:
                    with suppress(OSError):  # such as a name that is too long
                        os.makedirs(folder, exist_ok=True)
                        open(self.paths[member.path], "wb").close()
                        self.for_judge[member.path] = self.paths[member.path], member.digest or ""
                sidecars += (x for x in family if is_sidecar(x.name) and may_have_tags(x.name))
        self._unpack(sidecars)

    @contextmanager
    def unpacked(self, members: Sequence[SourceFile]) -> Iterator[None]:
        self._unpack(members)
        yield
        for member in members:
            with suppress(OSError):
                os.truncate(self.paths[member.path], 0)

    def _unpack(self, members: Iterable[SourceFile]) -> None:
        """One that fails is nobody's version, and so is imported or missed."""
        for member in sorted(members, key=lambda member: reading_order(member.packed)):
            assert member.packed
            with suppress(Refused):
                self.packs.unpack(member.packed, self.paths[member.path])


class _Search:
    def __init__(
        self,
        stand_ins: _StandIns,
        files: Sequence[File],
        settings: Settings,
        companions: Mapping[str, tuple[int, tuple[str, ...]]],
    ) -> None:
        self._stand_ins, self._names = stand_ins, matchers.wanted_by(settings)
        known = {**companions, **stand_ins.companions()}
        self._inventory = Inventory((), (), "", 0, 0, {}, known, [], [], [])
        self._rows = {
            x.content: (x.content, os.fsencode(x.path), x.size, x.mtime_ns) for x in files
        }
        archived = {x.content for x in files if not nearest(x.path, settings.references)}
        self._wanted = {x.digest or "" for x in stand_ins.members} - archived
        self._packed: dict[str, SourceFile] = {}  # by digest, where no file on disk has that
        for member in stand_ins.members:
            if member.digest and member.digest not in self._rows:
                path = os.fsencode(stand_ins.paths[member.path])
                self._rows[member.digest] = member.digest, path, member.size, member.mtime_ns
                self._packed[member.digest] = member

    def groups(self, workdir: str, judges: Judges) -> list[Group]:
        found: list[Group] = []
        with closing(Pool(matchers.modules_of(self._names))) as pool:
            for name in self._names:
                matcher = matchers.load(name, self._inventory, (), workdir)
                self._fingerprint(matcher, pool)
                clusters = self._clusters(matcher, pool)
                self._stand_ins.lay_out({digest for cluster in clusters for digest in cluster})
                for batch in self._batches(clusters):
                    with self._unpacked(batch):
                        rows = self._rows_of(batch)
                        matched = matchers.match(name, rows, self._inventory, (), workdir, pool)
                        judges().study(list(self._pairs(matched.groups)))
                    found += matched.groups
        return found

    def _fingerprint(self, matcher: steps.Matcher[Any, Any], pool: Pool) -> None:
        rows = self._rows_of(self._packed)
        contents = list(contents_of(rows, self._inventory, matcher.chooser, matcher.is_wanted))
        with matcher.store() as store:
            lacking = matcher.lacking(store, contents)
        for batch in self._batches([[content.digest] for content in lacking]):
            with self._unpacked(batch):
                steps.fingerprint(matcher, self._rows_of(batch), self._inventory, pool)

    def _clusters(self, matcher: steps.Matcher[Any, Any], pool: Pool) -> list[list[str]]:
        """The digests that may be versions of each other, where a member is among them."""
        found = steps.fingerprint(matcher, self._rows_of(self._rows), self._inventory, pool)
        clusters = [[item.content.digest] for item in found.items]
        places = {cluster[0]: number for number, cluster in enumerate(clusters)}
        for number, leads in steps.propose(matcher, found, 0, pool).items():
            for lead in leads:
                one, other = sorted((clusters[number], clusters[lead]), key=len)
                if one is not other:
                    other += one
                    for digest in one:
                        clusters[places[digest]] = other
        distinct = {cluster[0]: cluster for cluster in clusters if len(cluster) > 1}
        return [cluster for cluster in distinct.values() if self._wanted.intersection(cluster)]

    def _batches(self, clusters: Iterable[list[str]]) -> Iterator[list[str]]:
        """In the packs' order. A cluster is parted only if its members overfill a batch."""
        batch, room = list[str](), BATCH_BYTES
        for cluster in sorted(clusters, key=lambda cluster: min(map(self._order, cluster))):
            on_disk = [digest for digest in cluster if digest not in self._packed]
            packed = sorted(filter(self._packed.__contains__, cluster), key=self._order)
            if batch and room < sum(self._packed[digest].size for digest in packed):
                yield batch
                batch, room = [], BATCH_BYTES
            batch += on_disk
            for count, digest in enumerate(packed):
                if room < 0 and count > 1:
                    yield batch
                    batch, room = [*on_disk], BATCH_BYTES
                batch.append(digest)
                room -= self._packed[digest].size
        if batch:
            yield batch

    def _order(self, digest: str) -> tuple[bool, tuple[str, int]]:
        member = self._packed.get(digest)
        return not member, reading_order(member.packed if member else None)

    def _unpacked(self, digests: Iterable[str]) -> AbstractContextManager[None]:
        return self._stand_ins.unpacked([self._packed[x] for x in digests if x in self._packed])

    def _rows_of(self, digests: Iterable[str]) -> list[Row]:
        return [self._rows[digest] for digest in digests]

    def _pairs(self, groups: Iterable[Group]) -> Iterator[tuple[str, str]]:
        """Each way round, since either may be the better."""
        for group in groups:
            for place, one in enumerate(group.files):
                for other in group.files[: min(place, _MOST_RIVALS)]:
                    if one.digest in self._wanted or other.digest in self._wanted:
                        yield from ((one.path, other.path), (other.path, one.path))
