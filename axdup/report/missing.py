"""Which files of a source have no copy in an archive."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from axdup.display import counted, quote, size
from axdup.paths import nearest
from axdup.report import as_json, as_table, as_text
from axdup.report.contents import Contents, Item
from axdup.report.model import Run


@dataclass(frozen=True)
class Missing:
    contents: Contents
    checked: list[Item]
    missing: list[Item]
    unchecked: int  # files and folders of the source that could not be read
    left_out: list[str]  # trash, quarantine and state folders in the source
    filtered: bool


def find(
    contents: Contents, sources: Collection[str], suffixes: tuple[str, ...], filtered: bool
) -> Missing:
    by_folder: dict[str, bool] = {}

    def in_source(path: str) -> bool:
        folder = path.rpartition("/")[0] or "/"
        if folder not in by_folder:
            by_folder[folder] = nearest(folder, contents.roots) in sources
        return by_folder[folder]

    source = [item for item in contents.items if in_source(item.path)]
    own = {item.first for item in source}  # a file is never its own backup, under any name
    archived = {item.content for item in contents.items if item.first not in own}
    checked = [item for item in source if item.path.lower().endswith(suffixes)]
    missing = [item for item in checked if item.size and item.content not in archived]
    unchecked = sum(nearest(item.path, contents.roots) in sources for item in contents.skipped)
    left_out = [path for path in contents.left_out if nearest(path, contents.roots) in sources]
    return Missing(contents, checked, missing, unchecked, left_out, filtered)


def verdict(result: Missing) -> str:
    files = counted(len(result.checked), "file")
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
    if not result.checked:
        return "Nothing was checked: the source has no matching files."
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
                "missing": (
                    json.dumps({**as_json.path_fields(item.path), "size": item.size})
                    for item in missing
                ),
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
        yield from (f"{size(item.size):>10}  {quote(item.path)}\n" for item in missing)
        yield from as_text.skipped_lines(skipped)
        yield ("\n" if missing or skipped else "") + verdict(result) + "\n"
