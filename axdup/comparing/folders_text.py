"""The answer of `axdup folders`, in each format."""

import math
from collections.abc import Iterator

from axdup.comparing.repeated_folders import FoldersReport, RepeatedFolder
from axdup.display import command_line, counted, quote, size
from axdup.model import json_text
from axdup.model.report import skipped_lines
from axdup.scanning import report_table
from axdup.scanning.report_table import Show, path_cells


def render(report: FoldersReport, style: str, show: Show) -> Iterator[str]:
    if style == "json":
        return _json(report)
    if style == "csv":
        header = ("relation", "share", "bytes", "path", "path_base64", "other", "other_base64")
        return report_table.table(header, (_row(folder, show) for folder in report.folders))
    if style == "fdupes":
        identical = (folder for folder in report.folders if folder.relation == "identical")
        return report_table.path_lists(([folder.other, folder.path] for folder in identical), show)
    return _text(report)


def _json(report: FoldersReport) -> Iterator[str]:
    fields = json_text.pick(report, "roots", "stats", "folders", "skipped", "run")
    return json_text.document(json_text.REPORT, **fields)


def _row(folder: RepeatedFolder, show: Show) -> tuple[object, ...]:
    path, other = path_cells(folder.path, show), path_cells(folder.other, show)
    return folder.relation, folder.share, folder.bytes, *path, *other


def _text(report: FoldersReport) -> Iterator[str]:
    for folder in report.folders:
        yield f"{size(folder.bytes):>10}  {quote(folder.path)}\n"
        yield f"{'':10}  {_relation(folder)} {quote(folder.other)}\n\n"
    yield from _summary(report)
    yield from skipped_lines(report.skipped)


def _relation(folder: RepeatedFolder) -> str:
    if folder.relation == "identical":
        return "is identical to"
    if folder.relation == "contained":
        return "is contained in"
    return f"overlaps, by {math.floor(folder.share * 100)}%,"


def _summary(report: FoldersReport) -> Iterator[str]:
    if not report.folders:
        yield "No folder repeats another.\n"
        return
    whole = [folder for folder in report.folders if folder.relation != "overlap"]
    total = sum(folder.bytes for folder in whole)
    freed = report.stats.reclaimable_bytes
    yield f"Wholly found in another: {counted(len(whole), 'folder')}, {size(total)}."
    yield f" Overlapping, and not safe to remove: {len(report.folders) - len(whole):,}.\n"
    if freed != total:
        yield f"Removing the former frees {size(freed)}: the rest is hard links or shared blocks.\n"
    if whole:
        command = command_line(["axdup", "retire", whole[0].path, "--in", whole[0].other])
        which = "the largest" if len(whole) > 1 else "it"
        yield f"To quarantine {which} with its system files: {command}\n"
