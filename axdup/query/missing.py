"""Which files of a source have no copy in an archive."""

import functools
import json
import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from axdup.formats import as_json, as_table, as_text
from axdup.fs.aliases import Aliases, Relation
from axdup.fs.volumes import disk_of
from axdup.model.display import counted, quote, size
from axdup.model.errors import AxdupError
from axdup.model.filters import is_litter, is_system_file, is_system_folder
from axdup.model.paths import nearest, with_parents
from axdup.model.report import Run
from axdup.query.contents import Contents, Item

_Backup = Literal["none", "snapshot", "unsure", "same disk", "other disk"]  # the best last
_RANKS: tuple[_Backup, ...] = ("none", "snapshot", "unsure", "same disk", "other disk")
_REASONS = {
    "snapshot": "Its only copy is in a snapshot or trash folder",
    "unsure": "Its copy may be the file itself, seen through a second mount",
}


@dataclass(frozen=True)
class Missing:
    contents: Contents
    checked: list[Item]
    missing: list[Item]
    backups: dict[str, _Backup]  # the best that the archive has of each content
    unchecked: int  # files and folders of the source that could not be read
    left_out: list[str]  # trash, quarantine and state in the source
    filtered: bool

    @property
    def safe(self) -> bool:
        return not (self.missing or self.contents.skipped or self.left_out or self.filtered)

    def count(self, backup: _Backup) -> int:
        return sum(self.backups.get(item.content) == backup for item in self.checked)


def find(
    contents: Contents, sources: Collection[str], suffixes: tuple[str, ...], filtered: bool
) -> Missing:
    @functools.cache
    def in_source(path: str) -> bool:
        return nearest(path, contents.roots) in sources

    source = [item for item in contents.items if in_source(_folder_of(item))]
    checked = [item for item in source if item.path.lower().endswith(suffixes)]
    unchecked = sum(in_source(item.path) for item in contents.skipped)
    if not checked and not unchecked:
        raise AxdupError("Nothing was checked: the source has no matching files.")
    backups = _backups(source, contents.items)
    found = ("same disk", "other disk")
    missing = [item for item in checked if item.size and backups[item.content] not in found]
    left_out = [path for path in contents.left_out if in_source(path)]
    for folder in filter(in_source, contents.partial):
        left_out += _system_files_in(folder)
    return Missing(contents, checked, missing, backups, unchecked, left_out, filtered)


def _folder_of(item: Item) -> str:
    return item.path.rpartition("/")[0] or "/"


def _system_files_in(folder: str) -> list[str]:
    with suppress(OSError):  # then it is among the skipped
        names = (n for n in os.listdir(folder) if is_system_file(n) and not is_litter(n))
        return [os.path.join(folder, name) for name in sorted(names)]
    return []


def _backups(source: Sequence[Item], everything: Sequence[Item]) -> dict[str, _Backup]:
    originals: dict[str, list[Item]] = defaultdict(list)
    for item in source:
        if item.size:
            originals[item.content].append(item)
    own = {item.first for item in source}  # a file is never its own backup, under any name
    backups: dict[str, _Backup] = dict.fromkeys(originals, "none")
    with Aliases() as aliases:
        judge = _Judge(aliases)
        for item in everything:
            if backups.get(item.content, "other disk") != "other disk" and item.first not in own:
                worth = judge.worth(item, originals[item.content])
                backups[item.content] = max(backups[item.content], worth, key=_RANKS.index)
    return backups


class _Judge:
    def __init__(self, aliases: Aliases) -> None:
        self._aliases = aliases
        self._disk_of = functools.cache(disk_of)
        self._is_transient = functools.cache(_is_transient)

    def worth(self, copy: Item, originals: Sequence[Item]) -> _Backup:
        """As a backup of the source's files with its content."""
        if self._is_transient(os.path.dirname(self._aliases.origin(copy.path))):
            return "snapshot"
        relayed = self._aliases.is_relayed
        relations = {
            self._aliases.relation(copy.path, original.path)
            for original in originals
            if relayed(copy.path) or relayed(original.path)  # else the walk has told them apart
        }
        if Relation.SAME in relations:
            return "none"
        if Relation.UNKNOWN in relations:
            return "unsure"
        disk = self._disk_of(_folder_of(copy))
        apart = any(self._disk_of(_folder_of(original)) != disk for original in originals)
        return "other disk" if apart else "same disk"


def _is_transient(folder: str) -> bool:
    return any(map(is_system_folder, with_parents(folder)))


def verdict(result: Missing) -> str:
    text = _finding(result)
    if not result.missing and (count := result.count("same disk")):
        which = "them" if count == len(result.checked) else f"{count:,} of them"
        text += (
            f" But the archive has {which} only on the same disk as the source,"
            " so one failure of that disk would take both."
        )
    return text


def _finding(result: Missing) -> str:
    files = counted(len(result.checked), "file")
    unsure = result.count("unsure")
    if unsure and unsure == len(result.missing):
        return (
            f"Not safe to wipe: for {unsure:,} of {files}, axdup cannot tell the archive's copy"
            " from the file itself, seen through a second mount."
        )
    if result.missing:
        lost = size(sum(item.size for item in result.missing))
        count = f"{len(result.missing):,} of {files}"
        text = f"Not safe to wipe: no copy in the archive of {count} ({lost})."
        if result.contents.skipped:
            text += f" {len(result.contents.skipped):,} more could not be read."
        return text
    if result.unchecked:
        unread = counted(result.unchecked, "item")
        return f"Not safe to wipe: {unread} of the source could not be read."
    if result.filtered:
        return (
            f"The {files} that the filters let through are in the archive. Others were not checked."
        )
    if result.left_out:
        folders = ", ".join(map(quote, result.left_out))
        return f"A copy of each of {files} was found. Not checked: {folders}"
    if result.contents.skipped:
        return f"A copy of each of {files} was found, but part of the archive could not be read."
    return f"All backed up: each of {files} has a copy in the archive."


def render(result: Missing, style: str, run: Run, show: as_table.Show) -> Iterator[str]:
    missing, skipped = result.missing, result.contents.skipped
    if style == "json":
        yield from as_json.other_report(
            result.contents.roots,
            [item.size for item in result.checked],
            {
                "missing": (_as_json(item, result) for item in missing),
                "safe": result.safe,
                "verdict": verdict(result),
            },
            skipped,
            run,
        )
    elif style == "csv":
        rows = ((item.size, *as_table.path_cells(item.path, show)) for item in missing)
        yield from as_table.table(("size", "path", "path_base64"), rows)
    elif style == "fdupes":
        yield from as_table.render_fdupes(([item.path] for item in missing), show)
    else:
        for item in missing:
            why = _REASONS.get(result.backups[item.content])
            yield f"{size(item.size):>10}  {quote(item.path)}{f'  ({why})' if why else ''}\n"
        yield from as_text.skipped_lines(skipped)
        yield ("\n" if missing or skipped else "") + verdict(result) + "\n"


def _as_json(item: Item, result: Missing) -> str:
    fields = {**as_json.path_fields(item.path), "size": item.size}
    if why := _REASONS.get(result.backups[item.content]):
        fields["reason"] = why
    return json.dumps(fields)
