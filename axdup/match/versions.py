"""From proposed pairs to groups of versions, for any matcher that can verify a pair.

Contents go by their place in a list that has the best keeper first.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self, TypeAlias

from axdup.model.keeper import Content
from axdup.model.pictures import Failure
from axdup.model.report import Skipped

# For each content, the better ones that it may be a version of, best first.
Leads: TypeAlias = dict[int, list[int]]
Verify: TypeAlias = Callable[[Content, Content], object]  # gives a match, or None


@dataclass
class Notes:
    """What the steps met on their way."""

    skipped: set[Skipped] = field(default_factory=set)
    reusable: bool = True  # False after a failure that may pass, such as an unreadable file
    decoded: int = 0  # contents that had no stored fingerprint
    verified: int = 0  # pairs that had no stored verdict

    def skip(self, content: Content, failure: Failure) -> None:
        self.skipped.add(Skipped(content.copy.path, failure.reason))
        self.reusable &= failure.lasting

    def skip_for_now(self, content: Content, failure: Failure) -> None:
        """For a look that a group can do without, and that is worth noting only if it may pass."""
        if not failure.lasting:
            self.skip(content, failure)

    def add(self, other: Self) -> None:
        self.skipped |= other.skipped
        self.reusable &= other.reusable
        self.decoded += other.decoded
        self.verified += other.verified


def with_twins(leads: Leads, keys: Iterable[Hashable | None]) -> Leads:
    """Each content also gets the best one with its key as a lead. None equals no other key."""
    leads = dict(leads)
    firsts: dict[Hashable, int] = {}
    for number, key in enumerate(keys):
        if key is not None and (first := firsts.setdefault(key, number)) != number:
            leads[number] = sorted({*leads.get(number, ()), first})
    return leads


def may_be_versions(one: Content, other: Content) -> bool:
    """A RAW and the JPEG beside it are companions."""
    return one.families.isdisjoint(other.families)


def gather(
    contents: Sequence[Content], leads: Leads, first_matches: Mapping[int, int], verify: Verify
) -> dict[int, list[int]]:
    """Each keeper's other versions, best first. `first_matches` has the best lead that matches.

    Every member is verified against its keeper, so resemblance never chains.
    """
    keeper_of: dict[int, int] = {}
    versions: dict[int, list[int]] = defaultdict(list)
    families: dict[int, set[str]] = defaultdict(set)
    for number, first_match in sorted(first_matches.items()):
        content = contents[number]
        # A lead that has joined a group stands for its keeper.
        keepers = {keeper_of.get(lead, lead) for lead in leads[number] if lead >= first_match}
        for keeper in sorted(keepers):
            if content.families & families[keeper]:
                continue
            if may_be_versions(contents[keeper], content) and verify(contents[keeper], content):
                keeper_of[number] = keeper
                versions[keeper].append(number)
                families[keeper] |= content.families
                break
    return versions
