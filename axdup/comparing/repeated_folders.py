"""Folders that are identical to another, contained in one, or mostly overlap one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, TypeAlias

from axdup.catalogue.disk_landmarks import places_now
from axdup.catalogue.state_folder import as_state
from axdup.comparing.compare_scan import scan_to_compare
from axdup.comparing.folder_tree import FolderPolicy, FolderTree, span_of
from axdup.comparing.scanned_files import File, ScannedFiles, bytes_of
from axdup.model import json_text
from axdup.model.arguments import StrPath, as_paths, as_strings
from axdup.model.filetypes import ANY_EXTENSION
from axdup.model.inventory import Entanglement
from axdup.model.keeper import Chooser, unmatched_warnings
from axdup.model.paths import is_within
from axdup.model.places import Places
from axdup.model.report import Run, Skipped, Stats
from axdup.model.settings import DEFAULT_READERS, ScanOptions
from axdup.model.space import Storage, freed_by
from axdup.scanning.scan_settings import make_settings

FolderRelation: TypeAlias = Literal["identical", "contained", "overlap"]


_OVERLAP = 0.5  # of a folder's bytes


@dataclass(frozen=True, kw_only=True)
class RepeatedFolder:
    """A folder at `path` whose files are also in an `other`.

    `relation`: "identical", "contained" or "overlap". One that only overlaps is not safe to remove.
    `bytes`, `share`: how much of it is also in the other, and that as a fraction. A file with
        several hard links counts once.
    `reclaimable_bytes`: what it frees if all the identical and contained folders go.
    """

    path: str
    other: str
    relation: FolderRelation
    share: float
    bytes: int
    reclaimable_bytes: int = 0

    def _json(self) -> json_text.Fields:
        return dict(vars(self))  # even those at their default


@dataclass(frozen=True, kw_only=True)
class FoldersReport:
    """The folders that repeat others.

    `folders`: largest first. All the identical and contained ones can go together with nothing
        lost.
    `roots`, `stats`, `skipped`, `run`, `possibly_corrupt`, `warnings`: as in a `Report`.
    """

    folders: tuple[RepeatedFolder, ...]
    skipped: tuple[Skipped, ...]
    roots: tuple[str, ...]
    stats: Stats
    run: Run
    possibly_corrupt: tuple[str, ...]
    warnings: tuple[str, ...]


def folders(
    paths: StrPath | Iterable[StrPath],
    *,
    references: StrPath | Iterable[StrPath] = (),
    keep: Iterable[str] = (),
    extensions: Iterable[str] = (),
    all_files: bool = False,
    exclude: Iterable[str] = (),
    min_size: int = 0,
    rehash: bool = False,
    ignore_inodes: bool = False,
    readers: int = DEFAULT_READERS,
    state: StrPath | None = None,
) -> FoldersReport:
    """Find identical, contained and overlapping folders, as `axdup folders` does.

    Looks at every file type, and changes nothing.
    """
    options = ScanOptions(
        references=as_paths(references),
        keep=as_paths(keep),
        extensions=as_strings(extensions),
        all_files=all_files,
        exclude=as_paths(exclude),
        min_size=min_size,
        rehash=rehash,
        ignore_inodes=ignore_inodes,
        readers=readers,
    )
    state = as_state(state)
    settings = make_settings(as_paths(paths), options, default_extensions=ANY_EXTENSION)
    with state.locked():
        # The rules choose between folders here, and would only slow the scan.
        compared = scan_to_compare(state, replace(settings, keep=()), every_file=True)
        libraries = compared.libraries()
        places = places_now(settings.roots, settings.references, str(state.workdir), libraries)
        answer = partial(find, chooser=Chooser(places, settings.keep))
        scanned, found = compared.reads.confirm(compared.scanned, answer, _rests_on)
    return FoldersReport(
        folders=tuple(found),
        skipped=scanned.skipped,
        roots=scanned.roots,
        stats=Stats(
            files=len({file.first_link for file in scanned.files}),
            bytes=bytes_of(scanned.files),
            reclaimable_bytes=sum(folder.reclaimable_bytes for folder in found),
        ),
        run=compared.run,
        possibly_corrupt=compared.possibly_corrupt,
        warnings=tuple(unmatched_warnings(settings.keep, scanned.names_by_folder)),
    )


def find(scanned: ScannedFiles, chooser: Chooser | None = None) -> list[RepeatedFolder]:
    """Largest first. All the identical and contained `path`s can go together with nothing lost."""
    policy = FolderPolicy(scanned, chooser or Chooser(Places(scanned.roots)))
    tree = FolderTree(scanned, policy)
    candidates = tree.largest_first(_OVERLAP)
    whole = _take_whole(tree, policy, candidates)
    found = _with_savings(whole, tree, scanned.entanglement) + _overlaps(tree, policy, candidates)
    return sorted(found, key=lambda folder: (-folder.bytes, folder.path))


def _rests_on(scanned: ScannedFiles, found: list[RepeatedFolder]) -> Iterator[str]:
    """The files of each folder that can go, and their copies in the other."""
    paths = [file.path for file in scanned.files]

    def files_in(folder: str) -> list[File]:
        return scanned.files[slice(*span_of(folder, paths))]

    contents: dict[str, set[str]] = defaultdict(set)  # by the folder that is to have them
    for folder in found:
        if folder.relation != "overlap":
            for file in files_in(folder.path):
                contents[folder.other].add(file.content)
                yield file.path
    for other, wanted in contents.items():
        yield from (file.path for file in files_in(other) if file.content in wanted)


def _take_whole(
    tree: FolderTree, policy: FolderPolicy, candidates: list[str]
) -> list[RepeatedFolder]:
    """Each leaves the tree when it is found, so that no other can go in its favour."""
    found = []
    for folder in candidates:
        if folder in tree.incomplete or tree.is_gone(folder) or tree.repeated_share(folder) < 1:
            continue
        if policy.holds_protected(folder) or not (other := tree.best_other(folder, 1)):
            continue
        is_identical = other not in tree.incomplete and tree.are_identical(folder, other)
        found.append(
            RepeatedFolder(
                path=folder,
                other=other,
                relation="identical" if is_identical else "contained",
                share=1.0,
                bytes=bytes_of(tree.files_in(folder)),
            )
        )
        tree.remove(folder)
    return found


def _with_savings(
    found: list[RepeatedFolder], tree: FolderTree, entanglement: Entanglement
) -> list[RepeatedFolder]:
    known = {path: storage for path, storage in entanglement.storage.items() if storage}
    to_remove = [file for folder in found for file in tree.files_in(folder.path)]
    for file in to_remove:
        links = entanglement.link_counts.get(file.first_link, 1)
        known.setdefault(file.path, Storage(file.size, file.first_link, links))
    freed = freed_by([file.path for file in to_remove], known)

    def freed_in(folder: str) -> int:
        return sum(freed.get(file.path, 0) for file in tree.files_in(folder))

    return [replace(folder, reclaimable_bytes=freed_in(folder.path)) for folder in found]


def _overlaps(
    tree: FolderTree, policy: FolderPolicy, candidates: list[str]
) -> list[RepeatedFolder]:
    """Among what is left, so that no whole folder is told again as an overlap of its parents."""
    found: dict[tuple[str, str], RepeatedFolder] = {}
    partners: dict[str, set[str]] = defaultdict(set)  # of each folder in `found`, on either side
    for folder in candidates:
        if tree.is_gone(folder) or policy.is_protected(folder):
            continue
        if not (other := tree.best_other(folder, _OVERLAP)):
            continue
        overlap = _overlap(tree, folder, other)
        if overlap.share < _OVERLAP:
            continue
        mirrored = found.get((other, folder))
        if mirrored and mirrored.share < overlap.share:
            del found[other, folder]
            partners[folder].remove(other)
            partners[other].remove(folder)
        told = (partner for above in tree.upwards(folder) for partner in partners.get(above, ()))
        if not any(is_within(other, partner) for partner in told):
            found[folder, other] = overlap
            partners[folder].add(other)
            partners[other].add(folder)
    return list(found.values())


def _overlap(tree: FolderTree, folder: str, other: str) -> RepeatedFolder:
    theirs = {file.content for file in tree.files_in(other)}
    ours = tree.files_in(folder)
    shared = bytes_of(file for file in ours if file.content in theirs)
    return RepeatedFolder(
        path=folder, other=other, relation="overlap", share=shared / bytes_of(ours), bytes=shared
    )
