"""Which differences between two versions' assets count."""

from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from axdup.model.assets import (
    Area,
    Assets,
    Face,
    Moment,
    Place,
    Tags,
    holds,
    merged,
    same_moment,
    tags_held,
    with_sidecars,
)


def at(clock):
    return Moment(datetime.fromisoformat(f"2020-01-02T{clock}"), is_local=not clock.endswith("Z"))


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("12:00:00.25", "12:00:00", True),
        ("12:00:00.25", "12:00:00.35", False),  # a burst
        ("12:00:00", "12:00:01", False),
        ("12:00:00", "13:00:00", False),
        ("12:00:00", "12:00:00+02:00", True),
        ("12:00:00+02:00", "10:00:00Z", True),
        ("12:00:00+02:00", "11:00:00Z", False),
        ("12:00:00.5", "06:15:00Z", True),  # in some zone
        ("12:00:00", "06:16:00Z", False),
    ],
)
def test_times_are_equal_as_far_as_both_tell(one, other, is_same):
    assert same_moment(at(one), at(other)) == same_moment(at(other), at(one)) == is_same


def test_rounding_and_spelling_are_no_asset():
    face = Face("Ann", Area(0.5, 0.5, 0.2, 0.2))
    ours = Tags(place=Place(48.85837, 2.29448), keywords=("ann",), faces=(Face("Ann"),))
    theirs = Tags(place=Place(48.8584, 2.2945, 30), keywords=("People|Ann",), faces=(face,))
    assert tags_held(ours, theirs) == ()
    assert tags_held(theirs, ours) == ("keywords", "faces")
    assert tags_held(Tags(place=Place(48.859, 2.2945), rating=2), theirs) == ("place", "rating")


def test_a_value_that_a_sidecar_overrules_is_not_lost():
    plain = Assets(tags=Tags(rating=2), embedded=Tags(rating=2))
    rated = with_sidecars(plain, [Tags(rating=5)])
    assert (holds(plain, rated), holds(rated, plain)) == ((), ("rating",))
    assert holds(with_sidecars(plain, [None]), plain) == ("unreadable tags",)


TAGS = st.builds(
    Tags,
    taken=st.sampled_from([None, at("12:00:00"), at("13:00:00")]),
    place=st.sampled_from([None, Place(1, 2), Place(1, 3)]),
    rating=st.sampled_from([None, -1, 3]),
    caption=st.sampled_from(["", "a", "b"]),
    keywords=st.sets(st.sampled_from("abc")).map(sorted).map(tuple),
)


@given(TAGS, TAGS)
def test_a_tag_is_held_if_it_is_set_and_differs(ours, theirs):
    fields = {"taken": "date", "place": "place", "rating": "rating", "caption": "caption"}
    expected = {
        n for f, n in fields.items() if getattr(ours, f) not in (None, "", getattr(theirs, f))
    }
    if set(ours.keywords) - set(theirs.keywords):
        expected.add("keywords")
    assert set(tags_held(ours, theirs)) == expected
    assert tags_held(ours, merged(theirs, ours)) == ()
