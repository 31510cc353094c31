"""The best file gets the name: a sound one before a damaged one, an original before a copy."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cache

from axdup.comparing.scanned_files import File
from axdup.display import quote
from axdup.importing.check_files import Checked, check_files, checking, head_of_uncut_jpeg
from axdup.importing.import_plan import ImportPlan, Present
from axdup.importing.import_planner import Stock
from axdup.importing.import_scan import ImportScan
from axdup.importing.sound_copies import SoundCopies, SoundCopy
from axdup.model.filetypes import is_picture, is_raw, is_video
from axdup.model.paths import is_within, name_key
from axdup.model.report import Skipped
from axdup.model.source_files import SOUND_COPY, SourceFile


class BestFiles(ExitStack):
    """Checks each new content once, however often the import is planned.

    Damage cannot change the plan for a JPEG that has its end, and shares neither its name nor its
    size. Those are most, and they are checked while the import goes on.
    """

    def __init__(self, scan: ImportScan, scratch: str) -> None:
        super().__init__()
        self.scan, self._scratch = scan, scratch
        self._archived = cache(lambda: _archived_media(scan, scan.compared.every_file()))
        self._checked: dict[str, Checked] = {}  # by path, as the next is
        self._sound: dict[str, SoundCopy] = {}
        self._pending: dict[str, list[SourceFile]] = {}  # each with its copies
        self._answers: list[Callable[[], dict[str, Checked]]] = []
        self._check_new(scan.stock)
        if wanted := {copy.file.path for copy in self._sound.values()}:
            # With the archive's sound copies, which the scan had no reason to keep.
            found = [file for file in self._archived() if file.path in wanted]
            self.scan = replace(scan, compared=scan.compared.including(found))

    def ranked(self, stock: Stock, archive: Sequence[File]) -> Stock:
        """A damaged file then counts as a copy of its sound one, so that its names are kept."""
        self._check_new(stock)
        contents, decayed = dict(stock.contents), {file.path for file in archive if file.lost}
        for path in self._sound.keys() & contents.keys():
            if (sound := self._soundest(path)) in contents and sound not in decayed:
                contents[path] = stock.contents[sound]
        return replace(
            stock,
            contents=contents,
            damaged={path for path in self._checked if self._fault(path)},
            originality={path: checked.originality for path, checked in self._checked.items()},
        )

    def settle(self, plan: ImportPlan, stock: Stock) -> None:
        """A damaged file never stands in for its sound copy. `stock` is not the `ranked` one."""
        own = stock.contents
        for number, family in enumerate(plan.families):
            new_files = list(family)
            for place, new_file in enumerate(family):
                # Its family came first, as where each copy of a Live Photo has one damaged half.
                if new_file.source.path in self._sound:
                    sound = own.get(self._soundest(new_file.source.path))
                    if item := next((x for x in plan.present if own[x.source.path] == sound), None):
                        plan.present[plan.present.index(item)] = Present(new_file.source, item.at)
                        new_files[place] = new_file._replace(source=item.source)
            plan.families[number] = tuple(new_files)
        there = dict(own) | {item.to: own[item.source.path] for item in plan.new_files}
        plan.present = [
            item._replace(kind=SOUND_COPY)
            if item.source.path in self._sound
            and item.kind == "exact"
            and there[item.at] != own[item.source.path]
            else item
            for item in plan.present
        ]

    def wait(self) -> None:
        """Until every file is checked."""
        while self._answers:
            for path, checked in self._answers.pop()().items():
                self._checked |= {file.path: checked for file in self._pending.pop(path)}

    def damaged(self, plan: ImportPlan) -> tuple[Skipped, ...]:
        self.wait()
        return tuple(sorted(self._told(plan)))

    def _told(self, plan: ImportPlan) -> Iterator[Skipped]:
        placed = [Present(item.source, item.to) for item in plan.new_files if not item.xmp]
        for source, at, kind in (*placed, *plan.present):
            if fault := self._fault(source.path):
                fate = "No sound copy of it was found, so the archive gets it as it is"
                if kind != "exact":
                    fate = f"It is left out for the sound {quote(at)}"
                yield Skipped(source.path, f"{fault[0].upper()}{fault[1:]}. {fate}")

    def _fault(self, path: str) -> str:
        own = self._checked.get(path, Checked()).damage.fault
        return own or (self._sound[path].fault if path in self._sound else "")

    def _soundest(self, path: str) -> str:
        """What passed for sound may itself be cut from a longer file."""
        seen = set()
        while path in self._sound and path not in seen:
            seen.add(path)
            path = self._sound[path].file.path
        return path

    def _check_new(self, stock: Stock) -> None:
        archived, copies = {stock.contents[path] for path in stock.archived}, defaultdict(list)
        for file in stock.sources:
            if file.size and _is_media(file.name) and stock.contents[file.path] not in archived:
                copies[stock.contents[file.path]].append(file)
        new = [files for files in copies.values() if files[0].path not in self._checked]
        if not new:
            return
        firsts = [files[0] for files in new]
        contested = _contested(new)
        sizes = Counter(file.size for file in firsts)
        alike = _archived_media(self.scan, self.scan.compared.of_sizes(list(sizes)))
        sizes.update(file.size for file in alike)
        checked, later = {}, []
        for files in new:
            file = files[0]
            is_alone = file.path not in contested and sizes[file.size] == 1
            if is_alone and (head := head_of_uncut_jpeg(file)) is not None:
                checked[file.path], self._pending[file.path] = Checked(head=head), files
                later.append(file)
        checked |= check_files(
            [x for x in firsts if x.path not in checked], contested, self._scratch
        )
        search = SoundCopies(firsts, checked, self._archived_files, self._check_one)
        self._checked |= {file.path: checked[files[0].path] for files in new for file in files}
        for files in new:
            if sound := search.of(files[0]):
                self._sound |= {file.path: sound for file in files}
        if later:
            self._answers.append(self.enter_context(checking(later)))

    def _check_one(self, file: SourceFile) -> Checked:
        if file.path in self._checked and file.path not in self._pending:
            return self._checked[file.path]
        return check_files([file], (), self._scratch)[file.path]

    def _archived_files(self) -> list[SourceFile]:
        return [SourceFile(file.path, "", file.size, file.mtime_ns) for file in self._archived()]


def _is_media(name: str) -> bool:
    return is_picture(name) or is_video(name)


def _archived_media(scan: ImportScan, files: Sequence[File]) -> list[File]:
    """As for any copy, neither a hard link to a source nor a file in a cache counts."""
    own, places = {file.first_link for file in scan.in_folders}, scan.compared.places
    return [
        file
        for file in files
        if is_within(file.path, scan.archive) and _is_media(file.path) and not file.lost
        if file.first_link not in own and not places.of_folder(file.folder).why_transient
    ]


def _contested(contents: Sequence[Sequence[SourceFile]]) -> set[str]:
    """The first path of each content that has a name which another could claim."""
    claims = defaultdict(set)
    for files in contents:
        for name in {file.name for file in files}:
            stem = name_key(os.path.splitext(name)[0])
            claims[stem, is_video(name), is_raw(name)].add(files[0].path)
    return {path for paths in claims.values() if len(paths) > 1 for path in paths}
