"""The findings of `axdup folders`, in each format."""

import json
import math
from collections.abc import Iterator

from axdup.formats import as_json, as_table, as_text
from axdup.model.display import counted, quote, size
from axdup.model.report import Run
from axdup.query.contents import Contents
from axdup.query.folders import Finding


def render(
    findings: list[Finding], contents: Contents, style: str, run: Run, show: as_table.Show
) -> Iterator[str]:
    whole = [finding for finding in findings if finding.relation != "overlap"]
    if style == "json":
        items = (
            {**vars(f), **as_json.path_fields(f.path), **as_json.path_fields(f.other, "other")}
            for f in findings
        )
        yield from as_json.other_report(
            contents.roots,
            list({item.first: item.size for item in contents.items}.values()),
            {"folders": map(json.dumps, items)},
            contents.skipped,
            run,
            reclaimable=sum(finding.reclaimable_bytes for finding in whole),
        )
    elif style == "csv":
        cells = as_table.path_cells
        yield from as_table.table(
            ("relation", "share", "bytes", "path", "path_base64", "other", "other_base64"),
            (
                (f.relation, f.share, f.bytes, *cells(f.path, show), *cells(f.other, show))
                for f in findings
            ),
        )
    elif style == "fdupes":  # whose readers take a group for interchangeable
        pairs = ([f.other, f.path] for f in findings if f.relation == "identical")
        yield from as_table.render_fdupes(pairs, show)
    else:
        for f in findings:
            overlap = f"overlaps, by {math.floor(f.share * 100)}%,"
            words = {"identical": "is identical to", "contained": "is contained in"}
            yield f"{size(f.bytes):>10}  {quote(f.path)}\n"
            yield f"{'':10}  {words.get(f.relation, overlap)} {quote(f.other)}\n\n"
        yield _summary(whole, len(findings) - len(whole))
        yield from as_text.skipped_lines(contents.skipped)


def _summary(whole: list[Finding], overlaps: int) -> str:
    if not whole and not overlaps:
        return "No folder repeats another.\n"
    total = sum(finding.bytes for finding in whole)
    freed = sum(finding.reclaimable_bytes for finding in whole)
    text = (
        f"Wholly found in another: {counted(len(whole), 'folder')},"
        f" {size(total)}."
        f" Overlapping, and not safe to remove: {overlaps:,}.\n"
    )
    if freed != total:
        text += (
            f"Removing the former frees {size(freed)}: the rest is hard links or shared blocks.\n"
        )
    return text
