"""Pairs and levels of folders, against a naive look at each path."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from axdup.catalogue.state_folder import State
from axdup.model.paths import is_within, nearest
from axdup.model.report import Report, Stats
from axdup.review.folder_pairs import largest_pairs, pair_named
from axdup.review.folder_tree import level_of
from axdup.review.review import Review
from axdup.review.selection import Filters, selected
from axdup.review.totals import Totals
from tests.support.helpers import write
from tests.support.unscanned import copies

# "a b" sorts between "a" and "a/b" as text, and begins as "a" does.
FOLDERS = st.lists(st.sampled_from(["a", "a b", "b"]), max_size=3).map(lambda names: Path(*names))


def review_of(root, layouts, roots=("",)):
    """A group for each list of folders, with its keeper in the first."""
    groups = []
    for number, folders in enumerate(layouts):
        names = [f"{Path(folder, f'{number}.txt')}" for folder in folders]
        write(root, dict.fromkeys(names, b"%03d" % number))
        groups.append(copies(root, *names))
    report = Report(tuple(str(root / r) for r in roots), Stats(0, 0, 0), tuple(groups), ())
    return Review(report, State(root.parent))


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """The examples share a state folder, which is slow to make."""
    return tmp_path_factory.mktemp("pairs")


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.lists(FOLDERS, min_size=2, max_size=4, unique=True), min_size=1, max_size=6))
def test_a_pair_at_any_depth_has_just_the_groups_with_a_file_on_both_sides(home, layouts):
    review = review_of(Path(tempfile.mkdtemp(dir=home)), layouts * 2)
    totals, seen = Totals(review), set()
    totals.count()

    def check(inside, expected):
        covered = set()
        for pair, _, size in largest_pairs(review, totals, inside):
            covered.update(pair.numbers.tolist())
            if pair.key in seen:
                continue
            seen.add(pair.key)
            sides = pair.key.split("\n")
            numbers = [
                number
                for number, group in enumerate(review.groups)
                if {nearest(file.path, sides) for file in group.files} >= set(sides)
            ]
            assert selected(review, Filters(pair=pair.key)) == numbers
            files = [file for n in numbers for file in review.groups[n].files]
            assert size == sum(f.size for f in files if not f.keep and nearest(f.path, sides))
            # What "Keep these" goes by.
            for file in files:
                side, shown = nearest(file.path, sides), nearest(file.path, pair.folders)
                assert shown == (side and pair.folders[sides.index(side)])
            if pair.opens:
                check(pair.key, None)
        assert expected is None or covered == expected

    check("", set(range(len(review.groups))))


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.sets(FOLDERS.map(lambda folder: str("/p" / folder)), min_size=1))
def test_each_level_shares_out_its_folders(folders):
    def check(inside, expected):
        level = level_of(folders, inside, ["/p"])
        found = [folder for branch in level.branches for folder in branch.holding]
        assert sorted(found) == sorted(expected - {level.folder})
        for branch in level.branches:
            assert set(branch.holding) == {f for f in folders if is_within(f, branch.folder)}
            check(branch.folder, set(branch.holding))

    check("", folders)


def pairs(review, root, inside=""):
    found = (standing.pair for standing in largest_pairs(review, None, inside))
    return {tuple(str(Path(f).relative_to(root)) for f in p.folders): p for p in found}


def test_scanned_folders_stand_against_each_other_wherever_they_lie(root):
    roots = "home/Photos", "home/Sent", "media/Old"
    layouts = [[f"{a}/{n}", f"media/Old/x{n}"] for a in roots[:2] for n in range(3)]
    found = pairs(review_of(root, layouts, roots), root)
    assert list(found) == [("home/Photos", "media/Old"), ("home/Sent", "media/Old")]


def test_a_backup_within_its_album_is_one_pair_although_an_event_was_renamed(root):
    layouts = [[f"{year}/May", f"backup/{year}/May"] for year in (2019, 2020, 2021)]
    review = review_of(root, [*layouts, *[["2019/June", "backup/2019/Trip"]] * 2])
    ((folders, pair),) = pairs(review, root).items()
    assert (folders, len(pair.numbers)) == ((".", "backup"), 5)
    assert next(iter(pairs(review, root, pair.key))) == ("2019", "backup/2019")
    assert pair_named(review, f"{root}\n{root}") is None


def test_a_group_of_many_copies_makes_a_pair_for_each_and_not_for_each_two(root):
    assert len(pairs(review_of(root, [list(map(str, range(200)))] * 2), root)) == 199
