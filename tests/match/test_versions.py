"""Grouping for any matcher. This one's contents are numbers, and its verdicts are a table."""

from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from axdup.match.versions import gather, may_be_versions
from axdup.model.keeper import Content, Copy
from axdup.model.pictures import Match

COUNT = 7
PAIRS = list(combinations(range(COUNT), 2))


def grouped(proposed, matching, families):
    contents = [Content(str(n), 1, Copy(f"/{n}", 0), families[n]) for n in range(COUNT)]
    leads = {n: sorted(better for better, worse in proposed if worse == n) for n in range(COUNT)}

    def verify(better, worse):
        return Match("near", 1.0) if (int(better.digest), int(worse.digest)) in matching else None

    def first_match(n):
        possible = (lead for lead in leads[n] if may_be_versions(contents[lead], contents[n]))
        return next((lead for lead in possible if verify(contents[lead], contents[n])), None)

    firsts = {n: lead for n in leads if (lead := first_match(n)) is not None}
    return gather(contents, leads, firsts, verify)


@given(st.sets(st.sampled_from(PAIRS)))
def test_with_every_pair_proposed_each_joins_the_best_keeper_that_it_matches(matching):
    expected = {}
    for number in range(COUNT):
        keepers = [keeper for keeper in expected if (keeper, number) in matching]
        if keepers:
            expected[keepers[0]].append(number)
        else:
            expected[number] = []
    expected = {keeper: versions for keeper, versions in expected.items() if versions}
    assert grouped(PAIRS, matching, [frozenset()] * COUNT) == expected


@given(
    st.sets(st.sampled_from(PAIRS)),
    st.sets(st.sampled_from(PAIRS)),
    st.lists(st.frozensets(st.sampled_from("abc"), max_size=1), min_size=COUNT, max_size=COUNT),
)
def test_groups_are_apart_verified_and_hold_no_two_companions(proposed, different, families):
    matching = set(PAIRS) - different
    seen = []
    for keeper, versions in grouped(proposed, matching, families).items():
        assert all((keeper, version) in matching for version in versions)
        for one, other in combinations([keeper, *versions], 2):
            assert not families[one] & families[other]
        seen += [keeper, *versions]
    assert len(seen) == len(set(seen))
