"""From proposed pairs to groups of versions, for any matcher that can verify a pair.

Contents go by their place in a list that has the best keeper first.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Protocol, TypeAlias, TypeVar

from axdup.model.keeper import Content

# For each content, the better ones that it may be a version of, best first.
Leads: TypeAlias = dict[int, list[int]]
Verify: TypeAlias = Callable[[Content, Content], object]  # gives a match, or None

_ROUNDS = 4  # of regrouping, which bounds the work where thousands look alike


class HasContent(Protocol):
    @property
    def content(self) -> Content: ...


_Member = TypeVar("_Member", bound=HasContent)
_Match = TypeVar("_Match")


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


def around_keepers(
    members: Sequence[_Member],
    choose: Callable[[Sequence[_Member]], _Member | None],
    verify: Callable[[Content, Content], _Match | None],
) -> Iterator[tuple[_Member, list[tuple[_Member, _Match]]]]:
    """Mostly one keeper with its versions. Members that do not match it get another keeper."""
    for _ in range(_ROUNDS):
        if len(members) < 2 or not (keeper := choose(members)):
            return
        matches = [(x, verify(keeper.content, x.content)) for x in members if x is not keeper]
        if versions := [(other, match) for other, match in matches if match]:
            yield keeper, versions
        members = [other for other, match in matches if not match]
