"""The answer of `axdup verify`, in words and as JSON."""

from collections.abc import Iterator, Sequence

from axdup.backups.verify import Damaged, Verification
from axdup.display import counted, paragraphs, quote, size
from axdup.model import json_text
from axdup.model.report import skipped_lines

_MOST_LISTED = 20  # of the files that are edited or gone; JSON has all


def render_json(result: Verification) -> Iterator[str]:
    return json_text.document(
        "axdup-verify",
        damaged=result.damaged,
        unexplained=result.unexplained,
        changed=json_text.paths(result.changed),
        gone=json_text.paths(result.gone),
        skipped=result.skipped,
        away=list(result.away),
        operations=result.operations,
        left=result.left,
        applied=result.applied,
        warnings=list(result.warnings),
        stats=result.stats,
    )


def render_text(result: Verification) -> Iterator[str]:
    return paragraphs(
        (f"Warning: {warning}\n" for warning in result.warnings),
        _damaged_lines("Damaged", result.damaged),
        _damaged_lines("Unexplained", result.unexplained),
        _listed("Edited", result.changed),
        _listed("Gone", result.gone),
        skipped_lines(result.skipped),
        (f"repair  {quote(x.path)}  from {quote(x.keeper)}\n" for x in result.operations),
        (f"Not repaired: {quote(item.path)}: {item.reason}\n" for item in result.left),
        _summary(result),
    )


def _damaged_lines(title: str, damaged: Sequence[Damaged]) -> Iterator[str]:
    if damaged:
        yield f"{title} ({len(damaged):,}):\n"
    for file in damaged:
        away = "" if file.online else ", which is away"
        yield f"  {quote(file.path)} on {quote(file.drive)}{away}: {file.reason}\n"
        for copy in file.good[:_MOST_LISTED]:
            away = "" if copy.online else f", which is away (as of {(copy.as_of or '')[:10]})"
            yield f"    good copy: {quote(copy.path)} on {quote(copy.drive)}{away}\n"
        if not file.good:
            yield "    no drive has a good copy\n"


def _listed(title: str, paths: Sequence[str]) -> Iterator[str]:
    if paths:
        yield f"{title} ({len(paths):,}):\n"
        yield from (f"  {quote(path)}\n" for path in paths[:_MOST_LISTED])
    if len(paths) > _MOST_LISTED:
        yield f"  and {len(paths) - _MOST_LISTED:,} more; --format json lists all\n"


def _summary(result: Verification) -> Iterator[str]:
    stats = result.stats
    yield f"Read {size(stats.bytes_read)}. {counted(stats.files, 'file is', 'files are')} right"
    for word, files in ("damaged", result.damaged), ("unexplained", result.unexplained):
        if files:
            yield f", and {len(files):,} {word}"
    yield ".\n"
    if stats.remaining:
        yield f"Time ran out with {counted(stats.remaining, 'file')} left for the next run.\n"
    if result.away:
        yield f"Away, and so not checked: {', '.join(map(quote, result.away))}.\n"
    if result.changed or result.gone:
        yield "If you made those changes, `axdup drives update NAME` takes them in.\n"
    if result.unexplained:
        yield (
            "Look at each unexplained file. If you edited it, run"
            " `axdup drives update NAME --accept PATH`. If not, put a good copy in its place.\n"
        )
    repairs = counted(len(result.operations), "file")
    if result.applied:
        yield f"Repaired {repairs}. The damaged bytes are in quarantine until `axdup purge`.\n"
    elif result.operations:
        yield f"Would repair {repairs}. Nothing was changed. Add --apply to do it.\n"
    elif not result.left and any(file.good for file in result.damaged):
        yield "`axdup verify --repair` shows what can be mended.\n"
