"""The line sorter against naive oracles, with both kernels."""

import os
import random
import re
import subprocess
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from axdup.lines import dedup, merge
from axdup.lines.budget import Budget
from axdup.lines.kernel import IS_COMPILED
from axdup.lines.options import LineOptions
from axdup.lines.output import Destination

both = pytest.mark.parametrize("fast", [False, True], ids=["plain", "compiled"])

pieces = [b"\0", b"\t", b"\r", b"a", b"b", b"\xff", b"\xef\xbb\xbf", b"https://x.org/", b"\0" * 9]
line = st.lists(st.sampled_from(pieces), max_size=6).map(b"".join)
file = st.lists(line, max_size=80).map(b"\n".join)
files = st.lists(file, min_size=1, max_size=3)


def saved(folder, name, contents):
    paths = [folder / f"{name}{number}" for number in range(len(contents))]
    for path, data in zip(paths, contents, strict=True):
        path.write_bytes(data)
    return tuple(map(str, paths))


def sort(folder, contents, fast, working, raw=True, unwanted=(), **options):
    if fast and not IS_COMPILED:
        assert not os.environ.get("CI"), "CI must have a C compiler"
        pytest.skip("needs a C compiler at install")
    paths, out = saved(folder, "in", contents), folder / "out"
    options = LineOptions(
        raw=raw, tmp_dir=str(folder), not_in=saved(folder, "not", unwanted), **options
    )
    budget = Budget.dividing(working, 2 if fast else 1, fast)
    counts = dedup.run(paths, Destination(str(out), force=True), options, [].append, budget)
    assert counts.written == out.read_bytes().count(options.layout.end)
    return out.read_bytes(), paths


def lines_of(contents, end):
    for data in contents:
        lines = data.split(end)
        yield from lines if lines[-1] else lines[:-1]


def naively(contents, unwanted, keep_order, count, key, delimiter, zero_terminated):
    end = b"\0" if zero_terminated else b"\n"

    def key_of(line):
        return [*line.split((delimiter or "\t").encode()), *[b""] * key][key - 1] if key else line

    firsts, times = {}, Counter()
    for line in lines_of(contents, end):
        firsts.setdefault(key_of(line), line)
        times[key_of(line)] += 1
    for line in lines_of(unwanted, end):
        firsts.pop(key_of(line), None)
    keys = firsts if keep_order else sorted(firsts)
    return b"".join((b"%7d " % times[k] if count else b"") + firsts[k] + end for k in keys)


@st.composite
def options(draw):
    key = draw(st.sampled_from([None, None, 1, 2, 3]))
    return dict(
        keep_order=draw(st.booleans()),
        count=draw(st.booleans()),
        key=key,
        delimiter=draw(st.sampled_from([None, "a", "\ufeff"])) if key else None,
        zero_terminated=draw(st.booleans()),
    )


@both
@settings(max_examples=30)
@given(files, st.sampled_from([1, 600, 5000, 10**6]))
def test_raw_output_equals_gnu_sort(tmp_path_factory, fast, contents, working):
    output, paths = sort(tmp_path_factory.mktemp("lines"), contents, fast, working)
    environment = {**os.environ, "LC_ALL": "C"}
    assert output == subprocess.check_output(["sort", "-u", *paths], env=environment)


@both
@settings(max_examples=80)
@given(files, st.lists(file, max_size=2), options(), st.sampled_from([1, 600, 5000, 10**6]))
def test_any_options_at_any_budget(tmp_path_factory, fast, contents, unwanted, asked, working):
    folder = tmp_path_factory.mktemp("lines")
    output, _ = sort(folder, contents, fast, working, unwanted=unwanted, **asked)
    assert output == naively(contents, unwanted, **asked)


@both
@settings(max_examples=30)
@given(files, st.sampled_from([1, 600, 10**6]), st.sampled_from([(), ("a$", "^b\t"), ("^$",)]))
def test_crlf_bom_and_patterns_at_any_budget(tmp_path_factory, fast, contents, working, patterns):
    texts = [data.removeprefix(b"\xef\xbb\xbf") for data in contents]
    expected = {x.removesuffix(b"\r") for x in lines_of(texts, b"\n")}
    kept = [x for x in expected if not any(re.search(p.encode(), x) for p in patterns)]
    folder = tmp_path_factory.mktemp("lines")
    output, _ = sort(folder, contents, fast, working, raw=False, patterns=patterns)
    assert output == b"".join(x + b"\n" for x in sorted(kept))


@pytest.mark.parametrize("working", [10**6, 10**8])
@pytest.mark.parametrize(("keep_order", "key"), [(False, None), (True, None), (True, 2)])
def test_many_lines_with_nested_prefixes_and_repeats(tmp_path, working, keep_order, key):
    rng = random.Random(0)
    parts = [*pieces, b"photos/2024/", b"photos/2025/", b"0123456789" * 3]
    lines = [b"".join(rng.choices(parts, k=rng.randrange(9))) for _ in range(150_000)]
    contents, unwanted = [b"\n".join(lines) + b"\n"], [b"\n".join(lines[::1000])]
    asked = dict(keep_order=keep_order, count=True, key=key, delimiter=None, zero_terminated=False)
    output, _ = sort(tmp_path, contents, True, working, unwanted=unwanted, **asked)
    assert output == naively(contents, unwanted, **asked)


def test_a_count_of_eight_digits_is_written_as_uniq_writes_it(tmp_path):
    output, _ = sort(tmp_path, [b"\n" * 10_000_001 + b"a\n"], True, 10**8, count=True)
    assert output == b"10000001 \n      1 a\n"


@both
def test_a_small_budget_merges_in_several_levels(tmp_path, monkeypatch, fast):
    widths = []
    groups = merge.groups
    monkeypatch.setattr(merge, "groups", lambda r, b: widths.append(len(r)) or groups(r, b))
    lines = [b"%d\n" % (n * 7919 % 2003) for n in range(4000)]
    assert sort(tmp_path, [b"".join(lines)], fast, 3000)[0] == b"".join(sorted(set(lines)))
    assert widths[-4] > widths[-3] > widths[-2] > widths[-1]


@pytest.mark.parametrize("arrow", [False, True])
@pytest.mark.parametrize(
    ("pattern", "kept"),
    [
        ("^.$", [b"ab", "åland".encode(), b"\xe2\x82"]),
        ("(?i)ÅLAND", [b"ab", "é".encode(), b"\xe2\x82", b"\xff"]),
        ("^..$", ["åland".encode(), "é".encode(), b"\xff"]),
        ("x*", []),
    ],
)
def test_patterns_work_on_characters_as_in_go(tmp_path, monkeypatch, arrow, pattern, kept):
    monkeypatch.setattr(dedup, "affords_arrow", lambda *_: arrow)
    data = "ab\nåland\né\n".encode() + b"\xff\n\xe2\x82"
    output, _ = sort(tmp_path, [data], True, 10**6, patterns=(pattern, "never"))
    assert output.splitlines() == kept


@both
@pytest.mark.parametrize("keep_order", [False, True])
def test_lines_of_several_megabytes_stay_whole_when_spilling(tmp_path, fast, keep_order):
    lines = [b"a" * 12_000_000 + b"%d\n" % (n % 2) for n in range(3)] + [b"a\n", b"b\n"]
    output, _ = sort(tmp_path, [b"".join(lines)], fast, 10**6, keep_order=keep_order)
    assert output == b"".join(dict.fromkeys(lines if keep_order else sorted(lines)))


@both
def test_a_result_that_fits_is_not_spilled(tmp_path, monkeypatch, fast):
    monkeypatch.setattr("tempfile.TemporaryFile", None)
    data = b"".join(b"%05d\n" % n for n in range(1000))
    assert sort(tmp_path, [data * 300], fast, 200_000)[0] == data


def test_lines_that_nest_thousands_deep_are_sorted(tmp_path):
    lines = [b"a" * 8 * depth + b"b\n" for depth in range(2000)]
    assert sort(tmp_path, [b"".join(lines * 2)], True, 10**9)[0] == b"".join(reversed(lines))


@pytest.mark.parametrize("short_share", [0, 0.8])
def test_many_runs_are_merged_in_wider_ranges_unless_too_many_lines_would_fit(
    tmp_path, monkeypatch, short_share
):
    rng, working, seen, ranges = random.Random(0), 8_000_000, [], merge.ranges
    lines = [
        b"%05x" % rng.getrandbits(19) if rng.random() < short_share else b"z%099d" % number
        for number in rng.sample(range(10**9), 500_000 if short_share else 150_000)
    ]

    def watched(*arguments):
        for block in ranges(*arguments):
            seen.append((len(block), block.count(b"\n")))
            yield block

    monkeypatch.setattr(merge, "ranges", watched)
    output, _ = sort(tmp_path, [b"\n".join([b"", *lines])], True, working)
    assert output.splitlines() == sorted({b"", *lines})
    budget = Budget.dividing(working, 2, True)
    assert max(count for _, count in seen) <= 1.25 * budget.block_lines
    assert short_share or max(size for size, _ in seen) > 2 * budget.range
