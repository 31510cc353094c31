"""From proposed pairs to groups of versions, for any matcher that can verify a pair.

Contents go by their place in a list that has the best keeper first.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from axdup.model.keeper import Content
from axdup.model.pictures import Match

# For each content, the better ones that it may be a version of, best first.
Leads: TypeAlias = dict[int, list[int]]
Verify: TypeAlias = Callable[[Content, Content], Match | None]


def with_twins(leads: Leads, keys: Iterable[Hashable | None]) -> Leads:
    """Each content also gets the best one with its key as a lead. None equals no other key."""
    leads = dict(leads)
    firsts: dict[Hashable, int] = {}
    for number, key in enumerate(keys):
        if key is not None and (first := firsts.setdefault(key, number)) != number:
            leads[number] = sorted({*leads.get(number, ()), first})
    return leads


class Version(NamedTuple):
    number: int
    match: Match  # with its keeper


class Grouper:
    """Every member of a group is verified against its keeper, so resemblance never chains."""

    def __init__(self, contents: Sequence[Content], leads: Leads, verify: Verify) -> None:
        self._contents, self._leads, self._verify = contents, leads, verify

    def first_match(self, number: int) -> int | None:
        """The best lead that matches. This is most of the verifying, and can run in parallel."""
        return next((lead for lead in self._leads[number] if self._match(lead, number)), None)

    def groups(self, first_matches: Mapping[int, int]) -> dict[int, list[Version]]:
        """Each keeper's other versions, best first."""
        keeper_of: dict[int, int] = {}
        versions: dict[int, list[Version]] = defaultdict(list)
        families: dict[int, set[str]] = defaultdict(set)
        for number, first_match in sorted(first_matches.items()):
            own_families = self._contents[number].families
            leads = [lead for lead in self._leads[number] if lead >= first_match]
            # A lead that has joined a group stands for its keeper.
            for keeper in sorted({keeper_of.get(lead, lead) for lead in leads}):
                if own_families & families[keeper]:
                    continue
                if match := self._match(keeper, number):
                    keeper_of[number] = keeper
                    versions[keeper].append(Version(number, match))
                    families[keeper] |= own_families
                    break
        return versions

    def _match(self, better: int, worse: int) -> Match | None:
        one, other = self._contents[better], self._contents[worse]
        if one.families & other.families:
            return None  # a RAW and the JPEG beside it are companions
        return self._verify(one, other)
