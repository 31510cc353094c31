from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from axdup.model.arguments import as_duration, parse_duration
from axdup.model.errors import AxdupError

SECONDS = {"s": 1, "m": 60, "Hours": 3600, "d": 86400, "weeks": 604800, "mo": 2592000}


@pytest.mark.parametrize(
    ("text", "hours"),
    [("90d", 2160), (" 90 Days ", 2160), ("1.5h", 1.5), (".5h", 0.5), ("1h30m", 1.5), ("30m", 0.5),
     ("1 hour, 30 min", 1.5), ("2w", 336), ("6 months", 4320), ("1y", 8760), ("0d", 0)],
)  # fmt: skip
def test_a_duration_is_read_as_people_type_it(text, hours):
    assert parse_duration(text) == timedelta(hours=hours)


@given(
    st.lists(st.tuples(st.integers(0, 999), st.sampled_from([*SECONDS])), min_size=1, max_size=5),
    st.sampled_from(["", " "]),
)
def test_parts_add_up(parts, space):
    text = space.join(f"{number}{space}{unit}" for number, unit in parts)
    assert parse_duration(text).total_seconds() == sum(n * SECONDS[unit] for n, unit in parts)


@pytest.mark.parametrize(
    ("cause", "values"),
    [
        ("has no unit", ["90", "1.5", 90]),
        (
            "not a length of time",
            ["", "d", "-1d", "1h30", "1,5h", "1e9d", "3 moons", "9" * 5000 + "d"],
        ),
        ("minutes or months", ["6M"]),
        ("between 0 and 1000 years", ["1001y", "999999999999y", timedelta(-1), timedelta.max]),
    ],
)
def test_anything_else_is_refused_with_the_cause(cause, values):
    for value in values:
        with pytest.raises(AxdupError, match=cause):
            as_duration(value)
