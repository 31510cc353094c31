"""The steps that every matcher of versions takes: fingerprint, propose, verify and group.

Each step hands a function and its batches to a runner. What the functions learn goes into the
matcher's store, so nothing is decoded or verified twice.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, TypeVar

from axdup.fs import progress
from axdup.match.best_version import Item, Keepers, Store
from axdup.match.contents import Row, contents_of
from axdup.match.versions import Leads, Notes, Verify, gather, may_be_versions
from axdup.model.inventory import Inventory
from axdup.model.keeper import Chooser, Content
from axdup.model.pictures import Failure
from axdup.model.report import Group, Member, Skipped

_BATCH_BYTES = 32 * 2**20  # so that a few large files still keep every core busy

_Batch = TypeVar("_Batch")
_Result = TypeVar("_Result")
_Work = TypeVar("_Work")


class Runner(Protocol):
    """`map` is one, and so is a `runners.processes.Pool`."""

    def __call__(
        self, function: Callable[[_Batch], _Result], batches: Sequence[_Batch], /
    ) -> Iterable[_Result]: ...


@dataclass(frozen=True)
class Matched:
    groups: tuple[Group, ...]
    skipped: tuple[Skipped, ...]
    reusable: bool  # whether the same files would give the same answer again


class Bursts(NamedTuple):
    groups: list[Group]
    leads: Leads  # those that may still be versions
    notes: Notes


@dataclass(frozen=True)
class Matcher(ABC, Generic[Item, Store]):
    """What is particular to one kind of version. It is sent to the runner's workers."""

    workdir: str  # where its store is
    chooser: Chooser

    UNIT: ClassVar[str]  # for progress
    FINGERPRINTING: ClassVar[str]
    BATCH: ClassVar[int]  # enough items to be worth another process

    @abstractmethod
    def store(self) -> Store: ...

    @abstractmethod
    def is_wanted(self, path: str) -> bool: ...

    @abstractmethod
    def lacking(self, store: Store, contents: Sequence[Content]) -> list[Content]:
        """Those that need `fingerprint`."""

    @abstractmethod
    def fingerprint(self, store: Store, content: Content) -> Failure | None:
        """Stores what it finds."""

    @abstractmethod
    def ranked(self, store: Store, contents: Iterable[Content]) -> list[Item]:
        """Those that can be matched, the likeliest keeper first."""

    @abstractmethod
    def propose(self, store: Store, items: Sequence[Item], turn: int, runner: Runner) -> Leads:
        """`turn` is the number of the round."""

    def bursts(self, items: Sequence[Item], leads: Leads, runner: Runner) -> Bursts:
        """Only pictures have any."""
        return Bursts([], leads, Notes())

    @abstractmethod
    def verifier(self, store: Store, notes: Notes) -> Verify: ...

    @abstractmethod
    def keepers(self, store: Store, notes: Notes) -> Keepers[Item, Store, Any]: ...


@dataclass(frozen=True)
class Sets(Generic[Item]):
    """What one step hands to the next. Each item is in one set, and most are alone in theirs."""

    items: list[Item]  # the likeliest keeper first
    sets: list[list[int]]  # of their numbers, in order. A set's first item stands for all of it
    notes: Notes
    bursts: tuple[Group, ...] = ()

    @property
    def reusable(self) -> bool:
        return self.notes.reusable

    def firsts(self) -> list[Item]:
        return [self.items[numbers[0]] for numbers in self.sets]

    def contents(self) -> list[Content]:
        """Of the firsts, with the families of the whole set, so that companions stay apart."""
        contents = [item.content for item in self.firsts()]
        for place, (_, *others) in enumerate(self.sets):
            if families := [self.items[number].content.families for number in others]:
                first = contents[place]
                contents[place] = first._replace(families=first.families.union(*families))
        return contents


def fingerprint(
    matcher: Matcher[Item, Any], rows: Iterable[Row], inventory: Inventory, runner: Runner
) -> Sets[Item]:
    contents = list(contents_of(rows, inventory, matcher.chooser, matcher.is_wanted))
    with matcher.store() as store:
        # Largest first, so that the workers finish together.
        lacking = sorted(matcher.lacking(store, contents), key=lambda content: -content.size)
        progress.stage(matcher.FINGERPRINTING, len(lacking), matcher.UNIT)
        parts = in_batches(
            runner, _fingerprint_batch, matcher, lacking, lambda content: content.size
        )
        passing = {digest: why for part in parts for digest, why in part.items()}
        failures = store.failures() | passing
        items = matcher.ranked(store, (one for one in contents if one.digest not in failures))
    skipped = {Skipped(x.copy.path, failures[x.digest]) for x in contents if x.digest in failures}
    notes = Notes(skipped, reusable=not passing, decoded=len(lacking))
    return Sets(items, [[number] for number in range(len(items))], notes)


def _fingerprint_batch(matcher: Matcher[Any, Any], contents: list[Content]) -> dict[str, str]:
    with matcher.store() as store:
        failures = {content.digest: matcher.fingerprint(store, content) for content in contents}
    return {digest: why.reason for digest, why in failures.items() if why and not why.lasting}


def propose(matcher: Matcher[Item, Any], found: Sets[Item], turn: int, runner: Runner) -> Leads:
    """For each set, by its place, the earlier ones that it may belong to."""
    with matcher.store() as store:
        return matcher.propose(store, found.firsts(), turn, runner)


def verify(
    matcher: Matcher[Item, Any],
    found: Sets[Item],
    leads: Leads,
    runner: Runner,
    *,
    bursts: bool = False,
) -> Sets[Item]:
    """Joins each set to the best earlier one that it matches. `bursts` sets those apart first."""
    firsts, contents, notes = found.firsts(), found.contents(), Notes()
    notes.add(found.notes)
    apart = list(found.bursts)
    if bursts:
        groups, leads, noted = matcher.bursts(firsts, leads, runner)
        apart += groups
        notes.add(noted)
    tries = []
    for number, better in sorted(leads.items()):
        possible = (lead for lead in better if may_be_versions(contents[lead], contents[number]))
        tries.append((number, firsts[number], {lead: firsts[lead] for lead in possible}))
    progress.stage("Comparing", len(tries), matcher.UNIT)
    first_matches: dict[int, int] = {}
    for part, noted in in_batches(
        runner, _verify_batch, matcher, tries, lambda t: t[1].content.size
    ):
        first_matches |= part
        notes.add(noted)

    sets = dict(enumerate(found.sets))
    with matcher.store() as store:
        joining = gather(contents, leads, first_matches, matcher.verifier(store, notes))
    for first, others in joining.items():
        sets[first] = sorted([*sets[first], *(n for other in others for n in sets.pop(other))])
    return Sets(found.items, list(sets.values()), notes, tuple(apart))


def _verify_batch(
    matcher: Matcher[Item, Any], tries: list[tuple[int, Item, dict[int, Item]]]
) -> tuple[dict[int, int], Notes]:
    """The first lead that matches each item. This is most of the verifying."""
    first_matches, notes = {}, Notes()
    with matcher.store() as store:
        # What fails in a study is noted when the group is settled, if it still fails.
        matches, keepers = matcher.verifier(store, notes), matcher.keepers(store, Notes())
        for number, item, leads in tries:
            for lead, better in leads.items():
                if matches(better.content, item.content):
                    first_matches[number] = lead
                    keepers.study(better, item)
                    break
    return first_matches, notes


def group(matcher: Matcher[Item, Any], found: Sets[Item], runner: Runner) -> Matched:
    """Chooses each set's keeper, and says how the others relate to it."""
    sets = [[found.items[n] for n in numbers] for numbers in found.sets if len(numbers) > 1]
    progress.stage("Choosing", len(sets), " keepers")
    groups, notes = list[Group](), Notes()
    notes.add(found.notes)
    for part, noted in in_batches(runner, _group_batch, matcher, sets, lambda s: s[0].content.size):
        groups += part
        notes.add(noted)
    groups += _of_keepers(found.bursts, groups)
    return Matched(tuple(groups), tuple(sorted(notes.skipped)), notes.reusable)


def _of_keepers(bursts: Iterable[Group], versions: Iterable[Group]) -> list[Group]:
    """A frame that has versions is stood for by their keeper, and that in one burst only."""
    keepers = {
        x.digest: group.files[0] for group in versions for x in group.files if x.kind != "similar"
    }
    found, taken = [], set[str | None]()
    for burst in bursts:
        files: dict[str | None, Member] = {}
        for frame in burst.files:
            keeper = keepers.get(frame.digest, frame)
            if keeper.digest not in taken:
                standing = replace(
                    keeper, keep=frame.keep, reason=frame.reason, kind=frame.kind, score=None
                )
                files.setdefault(keeper.digest, standing)
        if len(files) > 1 and (first := next(iter(files.values()))).keep and first.digest:
            taken.update(files)
            found.append(replace(burst, digest=first.digest, files=tuple(files.values())))
    return found


def _group_batch(matcher: Matcher[Item, Any], sets: list[list[Item]]) -> tuple[list[Group], Notes]:
    notes = Notes()
    with matcher.store() as store:
        keepers = matcher.keepers(store, notes)
        return [found for items in sets for found in keepers.groups(items)], notes


def in_batches(
    runner: Runner,
    function: Callable[[Matcher[Item, Any], list[_Work]], _Result],
    matcher: Matcher[Item, Any],
    work: Iterable[_Work],
    size_of: Callable[[_Work], int],
) -> Iterator[_Result]:
    batches: list[list[_Work]] = []
    room = 0
    for piece in work:
        if room <= 0 or len(batches[-1]) == matcher.BATCH:
            batches.append([])
            room = _BATCH_BYTES
        batches[-1].append(piece)
        room -= size_of(piece)
    return run_batches(runner, partial(function, matcher), batches)


def run_batches(
    runner: Runner, function: Callable[[list[_Work]], _Result], batches: Sequence[list[_Work]]
) -> Iterator[_Result]:
    for batch, result in zip(batches, runner(function, batches), strict=True):
        progress.advance(len(batch))
        yield result
