"""The groups of a review that a person's filters select, in the order that they asked for."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from axdup.display import quote
from axdup.model.errors import BadRequest
from axdup.model.report import Group
from axdup.review.folder_pairs import pair_named
from axdup.review.folder_tree import tree_of
from axdup.review.path_search import PathSearch, folded
from axdup.review.piles import pile_of
from axdup.review.review import Review

_LEFT = "left"  # the status of a group with a file that was to go, and that a clean leaves


@dataclass(frozen=True)
class Filters:
    """Which groups a person looks at, and in what order. Each is empty unless it is set."""

    kind: str = ""
    status: str = ""
    path: str = ""  # as typed
    folder: str = ""  # a file lies directly in it
    under: str = ""  # a file lies in this folder, at any depth
    pile: str = ""
    pair: str = ""  # of folders
    step: str = ""  # of the log of choices, which changed them
    order: str = ""


def selected(review: Review, filters: Filters) -> list[int]:
    """A value that no group has selects none, so that a bulk choice never reaches too far."""
    groups = review.groups
    if filters.pair:
        pair = pair_named(review, filters.pair)
        numbers = pair.numbers.tolist() if pair else []
    else:
        numbers = list(range(len(groups)))
    for passes in _tests(review, filters):
        numbers = list(filter(passes, numbers))
    if filters.status == _LEFT:  # last, since it takes their plans
        numbers = sorted(_with_a_file_left(review, numbers))
    if filters.order == "path":
        numbers.sort(key=lambda number: _by_path(groups[number]))
    elif filters.order == "count":
        numbers.sort(key=lambda number: -len(review.places(number)))
    elif filters.order == "score":
        numbers.sort(key=lambda number: -_likeness(groups[number]))
    elif filters.order:
        raise BadRequest("The order must be by path, count or score.")
    return numbers


def _tests(review: Review, filters: Filters) -> Iterator[Callable[[int], bool]]:
    """One for each filter that is set, the cheapest first."""
    groups = review.groups
    if filters.kind:
        yield lambda number: groups[number].kind == filters.kind
    if filters.pile:
        yield lambda number: pile_of(groups[number]) == filters.pile
    if filters.status not in ("", _LEFT):
        yield lambda number: _has_status(review, number, filters.status)
    if filters.step:
        yield lambda number: review.decisions.changed_by(filters.step, groups[number])
    if filters.folder:
        yield lambda number: any(_lies_in(filters.folder, path) for path in _paths(review, number))
    if filters.under:
        yield _with_a_file_under(review, filters.under).__contains__
    if filters.path.strip():
        search = PathSearch(filters.path, review.files.folders)
        yield lambda number: any(map(search.finds, _paths(review, number)))


def _has_status(review: Review, number: int, wanted: str) -> bool:
    """A group may be open although some of its versions have been chosen among."""
    if wanted in ("by-hand", "in-bulk"):
        decisions = review.decisions.about(review.groups[number])
        return any(decision.in_bulk == (wanted == "in-bulk") for decision in decisions)
    if wanted == "waiting":
        return bool(review.waiting(number))
    status = review.outcomes[number].status
    return status != "open" if wanted == "decided" else status == wanted


def _with_a_file_left(review: Review, numbers: list[int]) -> Iterator[int]:
    for some in review.savings.batches(numbers):
        for number, plan in zip(some, review.savings.planned(some), strict=True):
            places = review.places(number) if plan.left else []
            if any(review.fate(number, place, plan).name == "stays" for place in places):
                yield number


def _with_a_file_under(review: Review, shown: str) -> set[int]:
    tree = tree_of(review)
    folder = tree.named(shown)
    return set(review.files.group[tree.rows_within(folder)].tolist()) if folder else set()


def _paths(review: Review, number: int) -> Iterator[str]:
    """Those in the report, and those on the page: a version is shown as its copy that is kept."""
    group = review.groups[number]
    for place, file in enumerate(group.files):
        yield file.path
        if group.kind != "exact" and (shown := review.path(number, place)) != file.path:
            yield shown


def _lies_in(folder: str, path: str) -> bool:
    """The page knows a folder by its quoted name."""
    return quote(os.path.dirname(path)) == folder


def _by_path(group: Group) -> str:
    """The suggested keeper's, so that a choice does not move the group. A folder stays together."""
    folder, name = os.path.split(folded(group.files[0].path))
    return folder.replace("/", "\1") + "\0" + name


def _likeness(group: Group) -> float:
    """Of its least alike version. Exact copies come before versions with a full score."""
    if group.kind == "exact":
        return 2
    return min(file.score or 0 for file in group.files[1:])
