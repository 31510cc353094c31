"""Group the plain duplicates as columns, since most duplicates are plain.

Their files lie in one kind of place, where any of them may go, and nothing ties them to others.
So the first by rank stays and the rest go. Or else one library lists them all, and all stay.
`grouping.find_copies` gives the same rows more slowly, and takes all other groups.
"""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from json.encoder import encode_basestring_ascii as as_json

import numpy as np

from axdup.catalogue.scans import GroupRow
from axdup.display import quote, quote_all, size
from axdup.model import json_text, path_text
from axdup.model.files import Files, Mask, Numbers
from axdup.model.inventory import Inventory
from axdup.model.keeper import Chooser, Copy, Rank, telling_names
from axdup.model.listed import Listed
from axdup.model.places import LISTED, LISTED_TWICE, Place

_FILES_AT_ONCE = 50_000  # as Python objects


def find_plain(
    files: Files, inventory: Inventory, keep: Sequence[str]
) -> tuple[list[GroupRow], Mask]:
    """Among the duplicates: the rows of the plain groups, and the files that are left."""
    chooser, tied = Chooser(inventory.places(), keep), inventory.tied_paths()
    first_bytes = files.rows["digest"].astype("V2").view(np.uint16)
    parts = len(files) // _FILES_AT_ONCE + 1
    ranker = _Ranker(files, chooser, inventory.landmarks.listed)
    rows, left = list[GroupRow](), np.ones(len(files), np.bool_)
    for part in range(parts):
        batch = _Batch(files, np.flatnonzero(first_bytes % parts == part), ranker, tied)
        rows += batch.rows(ranker.reason)
        left[batch.numbers] = False
    return rows, left


class _Ranker:
    """Asks the chooser once for each folder, and again only for a file whose name may matter."""

    def __init__(
        self, files: Files, chooser: Chooser, listed: Mapping[str, Mapping[str, Listed]]
    ) -> None:
        self._files, self._chooser, self._listed = files, chooser, listed
        self.places: dict[Place, int] = {}
        self._of_folder = functools.cache(lambda n: self._of(files.folders[n].prefix, 0))
        self.reason = functools.lru_cache(1024)(chooser.reason_by_standing)

    def _of(self, path: str, mtime_ns: int) -> tuple[int, Rank]:
        place = self._chooser.places.of(path)
        is_alike = not place.why_fixed or (place.why_fixed == LISTED and place.item)
        is_plain = is_alike and not place.is_special
        number = self.places.setdefault(place, len(self.places)) if is_plain else -1
        return number, self._chooser.standing(Copy(path, mtime_ns))

    def rank(self, numbers: Numbers, paths: list[str]) -> tuple[Numbers, Numbers, list[Rank]]:
        """Each file's place, or -1 if that is not plain, and its standing in the sorted list."""
        rows = self._files.rows[numbers]
        folders, answer_of = np.unique(rows["folder"], return_inverse=True)
        answers = list(map(self._of_folder, folders.tolist()))
        telling = set(range(len(paths)) if self._chooser.rules else telling_names(paths))
        for first, *others in self._listed_alike(paths, telling):
            answer_of[[first, *others]] = len(answers)
            answers.append(self._of(paths[first], 0))
        for at in telling:
            answer_of[at] = len(answers)
            answers.append(self._of(paths[at], int(rows["mtime_ns"][at])))
        standings = sorted({standing for _, standing in answers})
        order = {standing: at for at, standing in enumerate(standings)}
        columns = np.array([(place, order[standing]) for place, standing in answers], np.intp)
        places, ranks = columns.reshape(-1, 2)[answer_of].T
        return places, ranks, standings

    def _listed_alike(self, paths: list[str], but: set[int]) -> Iterable[list[int]]:
        """The numbers of those that lie in one folder, and of which a library says the same."""
        alike = defaultdict(list)
        for at, path in enumerate(paths) if self._listed else ():
            folder, _, name = path.rpartition("/")
            if at not in but and (listed := self._listed.get(folder or "/", {}).get(name)):
                alike[folder, listed].append(at)
        return alike.values()


class _Batch:
    """The plain groups among some duplicates, one after the other, each with its keeper first."""

    def __init__(self, files: Files, numbers: Numbers, ranker: _Ranker, tied: set[str]) -> None:
        paths, rows = files.paths(numbers), files.rows[numbers]
        places, ranks, self._standings = ranker.rank(numbers, paths)
        if tied := tied | path_text.spelled_otherwise(paths):
            places[np.fromiter(map(tied.__contains__, paths), np.bool_, len(paths))] = -1
        _, group = np.unique(rows["digest"].view("S32"), return_inverse=True)
        order = np.lexsort((rows["mtime_ns"], ranks, group))  # ties stay by folder and name
        counts = np.bincount(group)
        first_places = places[order[np.cumsum(counts) - counts]]
        is_plain = counts > 1
        is_plain[group[(places < 0) | (places != first_places[group])]] = False
        order = order[is_plain[group[order]]]

        self.numbers, self._counts = numbers[order], counts[is_plain]
        self._rows, self._ranks = rows[order], ranks[order]
        self._paths = list(map(paths.__getitem__, order.tolist()))
        libraries = [place.listed_by for place in ranker.places]
        self._libraries = [libraries[number] for number in first_places[is_plain].tolist()]

    def rows(self, reason: Callable[[Rank, Rank, bool], str]) -> Iterator[GroupRow]:
        firsts, mtimes = np.cumsum(self._counts) - self._counts, self._rows["mtime_ns"]
        reasons = map(
            reason,
            map(self._standings.__getitem__, self._ranks[firsts].tolist()),
            map(self._standings.__getitem__, self._ranks[firsts + 1].tolist()),
            (mtimes[firsts] != mtimes[firsts + 1]).tolist(),
        )
        digests = map(bytes.hex, self._rows["digest"][firsts].tolist())
        columns = firsts.tolist(), self._counts.tolist(), self._rows["size"][firsts].tolist()
        in_json, in_text = list(map(as_json, self._paths)), quote_all(self._paths)
        groups = zip(*columns, digests, reasons, self._libraries, strict=True)
        for first, count, each, digest, why, library in groups:
            if library:
                both = in_json[first : first + count], in_text[first : first + count]
                yield _listed_row(digest, each, why, library, *both)
                continue
            freed, copies, shown = each * (count - 1), slice(first + 1, first + count), size(each)
            sized = f', "size": {each}, "keep": '
            json_copies = f'{sized}false}}, {{"path": '.join(in_json[copies])
            text_copies = "\n  copy  ".join(in_text[copies])
            json = (
                f'{{"kind": "exact", "digest": "{digest}", "reclaimable_bytes": {freed}, "files": ['
                f'{{"path": {in_json[first]}{sized}true, "reason": {as_json(why)}}}, '
                f'{{"path": {json_copies}{sized}false}}]}}'
            )
            text = (
                f"{count} copies of {shown}, {shown if count == 2 else size(freed)} to reclaim\n"
                f"  keep  {in_text[first]}  ({why})\n  copy  {text_copies}\n"
            )
            yield GroupRow("exact", digest, freed, json, text)


def _listed_row(
    digest: str, each: int, why: str, library: str, in_json: list[str], in_text: list[str]
) -> GroupRow:
    json_end, text_end = _listed_by(library)
    reasons = [why, *[LISTED_TWICE] * (len(in_json) - 1)]
    files = ", ".join(
        f'{{"path": {path}, "size": {each}, "keep": true, "reason": {as_json(reason)}, {json_end}'
        for path, reason in zip(in_json, reasons, strict=True)
    )
    lines = "".join(
        f"  keep  {path}  ({reason}; {text_end})\n"
        for path, reason in zip(in_text, reasons, strict=True)
    )
    json = f'{{"kind": "exact", "digest": "{digest}", "reclaimable_bytes": 0, "files": [{files}]}}'
    text = f"{len(in_text)} copies of {size(each)}, {size(0)} to reclaim\n{lines}"
    return GroupRow("exact", digest, 0, json, text)


@functools.lru_cache(64)
def _listed_by(library: str) -> tuple[str, str]:
    """How a file's JSON ends, and its note in the text."""
    return json_text.encode({"library": library}).removeprefix("{"), f"listed by {quote(library)}"
