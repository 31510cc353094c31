"""Fields in quotes, against Python's own writer of CSV."""

import csv
import io

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.lines.test_lines_sorting import both, sort


@both
@settings(max_examples=30)
@given(
    st.lists(st.lists(st.text('ab,;|\t" ', max_size=4), min_size=1, max_size=3), max_size=30),
    st.sampled_from(",;|\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.integers(1, 3),
    st.sampled_from([600, 10**6]),
)
def test_the_key_of_a_row_of_csv_is_its_field(
    tmp_path_factory, fast, rows, delimiter, quoting, key, working
):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator="\n").writerows(rows)
    data, firsts = text.getvalue().encode(), {}
    for row, line in zip(rows, data.splitlines(keepends=True), strict=True):
        firsts.setdefault([*row, "", ""][key - 1], line)
    folder = tmp_path_factory.mktemp("lines")
    output, _ = sort(folder, [data], fast, working, raw=False, key=key, delimiter=delimiter)
    assert output == b"".join(firsts[field] for field in sorted(firsts))


@settings(max_examples=30)
@given(st.lists(st.text('a\t"', max_size=8), max_size=40), st.integers(1, 3))
def test_both_kernels_read_stray_quotes_alike(tmp_path_factory, lines, key):
    folder, contents = tmp_path_factory.mktemp("lines"), ["\n".join(lines).encode()]
    plain, fast = (
        sort(folder, contents, fast, 10**6, raw=False, key=key) for fast in (False, True)
    )
    assert plain == fast
