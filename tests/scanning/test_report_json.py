"""The report's JSON is spelled as the standard library spells it, and reads back whole."""

import json
import os
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from axdup.catalogue import report_file
from axdup.catalogue.scans import Findings, GroupRow, ScanStore
from axdup.model import json_text, path_text
from axdup.model.report import Group, Member, Report, Skipped, Stats
from axdup.scanning import report_json
from tests.support.helpers import ODD_NAMES

LOOKS_LIKE_THE_LAYOUT = '],\n "skipped": [\n "groups": ['

names = st.sampled_from([*ODD_NAMES, LOOKS_LIKE_THE_LAYOUT, "\x7f", "😀"]) | st.binary(
    min_size=1, max_size=6
).filter(lambda raw: b"/" not in raw and b"\0" not in raw).map(os.fsdecode)
paths = names.map(lambda name: f"/photos/x{name}")
sizes = st.integers(0, 2**62)
copies = st.builds(Member, paths, sizes, st.booleans(), link_of=st.none() | paths)
versions = st.builds(
    Member,
    paths,
    sizes,
    st.booleans(),
    digest=st.just("cd"),
    kind=st.just("exact"),
    score=st.integers(0, 1000).map(lambda thousandths: thousandths / 1000),
    width=sizes,
    height=sizes,
)


def tuples_of(items, most):
    return st.lists(items, max_size=most).map(tuple)


groups = st.builds(Group, st.just("exact"), st.just("ab"), sizes, tuples_of(copies | versions, 3))
reports = st.builds(
    Report,
    roots=tuples_of(paths, 2),
    references=tuples_of(paths, 2),
    stats=st.builds(Stats, sizes, sizes, sizes),
    groups=tuples_of(groups, 4),
    skipped=tuples_of(st.builds(Skipped, paths, names), 2),
)


def saved(report, folder):
    path = folder / "report.json"
    text = "".join(report_json.render(report))
    path.write_text(text, "ascii")
    return path


@given(st.lists(st.text() | names | sizes | st.booleans() | st.none()))
def test_values_are_spelled_as_the_standard_library_spells_them(values):
    assert json_text.encode({"values": values}) == json.dumps({"values": values})


@given(reports, st.integers(0, 5))
def test_a_report_reads_back_whole_or_as_far_as_asked(tmp_path, report, count):
    path = saved(report, tmp_path)
    assert report_file.load(path) == report
    with ScanStore(str(tmp_path)) as store:
        stored = store.record_unlisted(findings(report, map(row_of, report.groups)))
        assert store.report(stored) == report
        assert store.report(stored, count) == replace(report, groups=report.groups[:count])


def row_of(group):
    return GroupRow(group.kind, group.digest, group.reclaimable_bytes, json_text.encode(group), "")


def findings(report, groups):
    return Findings(report=report, groups=list(groups), headline="", listing="")


def test_the_start_of_a_report_is_read_without_parsing_the_rest(tmp_path):
    group = Group("exact", "a", 1, (Member("/a", 1, True),))
    rows = row_of(group), row_of(group)._replace(json="not JSON")
    with ScanStore(str(tmp_path)) as store:
        stored = store.record_unlisted(findings(Report(("/",), Stats(2, 2, 2), (), ()), rows))
        assert store.report(stored, 1).groups == (group,)
        with pytest.raises(ValueError, match="JSON"):
            store.report(stored)


@given(st.lists(st.text("/./.aé\0", max_size=5), max_size=2))
def test_the_quick_check_of_paths_agrees_with_reading_each(texts):
    def is_as_read(text):
        try:
            return text != "/" and path_text.read(text) == text
        except ValueError:
            return False

    for some in texts, [f"/{text}" for text in texts]:
        assert path_text.need_no_reading(some) == all(map(is_as_read, some))
