"""The line sorter against naive oracles, with both kernels."""

import io
import os
import random
import re
import subprocess
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from axdup.lines import merge, ordering
from axdup.lines.budget import Budget
from axdup.lines.dedup import kernel_for
from axdup.lines.sorter import Sorter

both = pytest.mark.parametrize("fast", [False, True], ids=["lean", "vectorised"])

pieces = [b"\0", b"\t", b"\r", b"a", b"b", b"\xff", b"\xef\xbb\xbf", b"https://x.org/", b"\0" * 9]
line = st.lists(st.sampled_from(pieces), max_size=6).map(b"".join)
files = st.lists(st.lists(line, max_size=80).map(b"\n".join), min_size=1, max_size=3)


def sort(folder, contents, fast, working, raw=True, patterns=()):
    paths = [str(folder / str(number)) for number in range(len(contents))]
    for path, data in zip(paths, contents, strict=True):
        with open(path, "wb") as file:
            file.write(data)
    budget = Budget.dividing(working, 2 if fast else 1, fast)
    out = io.BytesIO()
    with closing(Sorter(kernel_for(budget, patterns), budget, str(folder), raw)) as sorter:
        sorter.read(paths, None)
        assert sorter.write(out.write) == out.getvalue().count(b"\n")
    return out.getvalue(), paths


@both
@settings(max_examples=120)
@given(files, st.sampled_from([1, 600, 5000, 10**6]), st.sampled_from([2, 6, 2048]))
def test_raw_output_equals_gnu_sort(tmp_path_factory, fast, contents, working, large_tie):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ordering, "_LARGE_TIE", large_tie)
        patch.setattr(ordering, "_SMALL_TIE", 2)
        output, paths = sort(tmp_path_factory.mktemp("lines"), contents, fast, working)
    environment = {**os.environ, "LC_ALL": "C"}
    assert output == subprocess.check_output(["sort", "-u", *paths], env=environment)


@both
@settings(max_examples=60)
@given(files, st.sampled_from([1, 600, 10**6]), st.sampled_from([(), ("a$", "^b\t"), ("^$",)]))
def test_crlf_bom_and_patterns_at_any_budget(tmp_path_factory, fast, contents, working, patterns):
    expected = set()
    for data in contents:
        lines = data.removeprefix(b"\xef\xbb\xbf").split(b"\n")
        expected.update(x.removesuffix(b"\r") for x in (lines if lines[-1] else lines[:-1]))
    kept = [x for x in expected if not any(re.search(p.encode(), x) for p in patterns)]
    output, _ = sort(tmp_path_factory.mktemp("lines"), contents, fast, working, False, patterns)
    assert output == b"".join(x + b"\n" for x in sorted(kept))


def test_many_lines_with_nested_prefixes(tmp_path):
    rng = random.Random(0)
    parts = [*pieces, b"photos/2024/", b"photos/2025/", b"0123456789" * 3]
    lines = [b"".join(rng.choices(parts, k=rng.randrange(9))) for _ in range(200_000)]
    output, _ = sort(tmp_path, [b"\n".join(lines) + b"\n"], True, 10**8)
    assert output == b"".join(line + b"\n" for line in sorted(set(lines)))


@both
def test_a_small_budget_merges_in_several_levels(tmp_path, monkeypatch, fast):
    widths = []
    groups = merge.groups
    monkeypatch.setattr(merge, "groups", lambda r, b: widths.append(len(r)) or groups(r, b))
    lines = [b"%d\n" % (n * 7919 % 2003) for n in range(4000)]
    assert sort(tmp_path, [b"".join(lines)], fast, 3000)[0] == b"".join(sorted(set(lines)))
    assert widths[-4] > widths[-3] > widths[-2] > widths[-1]


@both
@pytest.mark.parametrize(
    ("pattern", "kept"),
    [
        ("^.$", [b"ab", "åland".encode(), b"\xe2\x82"]),
        ("(?i)ÅLAND", [b"ab", "é".encode(), b"\xe2\x82", b"\xff"]),
        ("^..$", ["åland".encode(), "é".encode(), b"\xff"]),
        ("x*", []),
    ],
)
def test_patterns_work_on_characters_as_in_go(tmp_path, fast, pattern, kept):
    data = "ab\nåland\né\n".encode() + b"\xff\n\xe2\x82"
    assert sort(tmp_path, [data], fast, 10**6, patterns=[pattern])[0].splitlines() == kept


@both
def test_lines_of_several_megabytes_stay_whole_when_spilling(tmp_path, fast):
    lines = [b"a" * 12_000_000 + b"%d\n" % (n % 2) for n in range(3)] + [b"a\n", b"b\n"]
    assert sort(tmp_path, [b"".join(lines)], fast, 10**6)[0] == b"".join(sorted(set(lines)))


@both
def test_a_result_that_fits_is_not_spilled(tmp_path, monkeypatch, fast):
    monkeypatch.setattr("tempfile.TemporaryFile", None)
    data = b"".join(b"%05d\n" % n for n in range(1000))
    assert sort(tmp_path, [data * 300], fast, 200_000)[0] == data


def test_lines_that_differ_only_after_a_long_prefix_all_stay(tmp_path):
    for length in range(4090, 4125):
        lines = [b"a" * length + end for end in (b"2\n", b"1\n", b"2\n")]
        assert sort(tmp_path, [b"".join(lines)], True, 10**7)[0] == lines[1] + lines[0]
