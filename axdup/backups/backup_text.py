"""The answer of `axdup backup`, in words and as JSON."""

from collections import Counter
from collections.abc import Iterable, Iterator

from axdup.backups.backup import FOREIGN, BackedUp, BackupPair
from axdup.display import counted, listing, paragraphs, quote, size
from axdup.model import json_text
from axdup.model.cleaning import Operation
from axdup.model.report import Skipped

_PAST = {"copy": "copied", "rename": "renamed", "replace": "replaced", "quarantine": "quarantined"}


def render_json(result: BackedUp) -> Iterator[str]:
    return json_text.document(
        "axdup-plan",
        operations=iter(result.operations),
        **json_text.pick(result, "left", "applied", "reclaimable_bytes"),
        warnings=list(_warnings(result)),
        **json_text.pick(result, "name", "backups", "damaged", "unexplained", "away"),
    )


def render_text(result: BackedUp, *, quiet: bool = False) -> Iterator[str]:
    """With `quiet`, only what is amiss comes before the summary."""
    amiss = {item.path for item in (*result.damaged, *result.unexplained)}
    foreign = (quote(path) for pair in result.backups for path in pair.foreign)
    return paragraphs(
        () if quiet else (_line(x) for pair in result.backups for x in pair.operations),
        () if quiet else [_with_reasons("Left out of every backup", result.left_out)],
        [listing(f"{FOREIGN}, and left there", foreign)],
        [_with_reasons("Not backed up", (x for x in result.skipped if x.path not in amiss))],
        [_with_reasons("Damaged", result.damaged)],
        [_with_reasons("Changed in a way that nothing explains", result.unexplained)],
        (f"Warning: {warning}\n" for warning in _warnings(result)),
        _ending(result),
    )


def _line(operation: Operation) -> str:
    start = f"{operation.action:10}  "
    if operation.action == "quarantine":
        return f"{start}{quote(operation.path)}\n"
    origin = f"{quote(operation.path)} -> " if operation.action == "rename" else ""
    return f"{start}{origin}{quote(operation.to or '')}\n"


def _with_reasons(title: str, items: Iterable[Skipped]) -> str:
    return listing(title, (f"{quote(item.path)}: {item.reason}" for item in items))


def _warnings(result: BackedUp) -> Iterator[str]:
    yield from result.warnings
    for pair in result.backups:
        if pair.same_disk:
            yield (
                f"{quote(pair.backup)} is on the same disk as its archive. If that disk fails,"
                " both are lost."
            )


def _ending(result: BackedUp) -> Iterator[str]:
    yield from (_summary(pair, result) for pair in result.backups)
    if result.away:
        yield f"Not plugged in: {', '.join(map(quote, result.away))}.\n"
    if result.damaged:
        yield "`axdup verify --repair --apply` mends what is damaged from a good copy.\n"
    if result.unexplained:
        yield "`axdup drives update NAME --accept PATH` takes a change that you made as an edit.\n"
    if not result.applied and result.operations:
        yield "Nothing was changed. Add --apply to do it.\n"
    elif result.name:
        yield "`axdup undo` reverses this."
        is_kept = any(x.action in ("replace", "quarantine") for x in result.operations)
        yield (
            " What was replaced or removed waits in the backup's quarantine.\n" if is_kept else "\n"
        )


def _summary(pair: BackupPair, result: BackedUp) -> str:
    applied = result.applied
    backup, archive = quote(pair.backup), quote(pair.archive)
    if pair.refusal:
        return f"Refused for {backup}: {pair.refusal}\n"
    counts = Counter(operation.action for operation in pair.operations)
    if not counts and not pair.skipped:
        but = ", but for the files above" if result.damaged or result.unexplained else ""
        return f"{backup} is up to date with {archive}{but}.\n"
    parts = [
        f"{counts[action]:,} {past if applied else f'to {action}'}"
        for action, past in _PAST.items()
        if counts[action]
    ]
    if written := sum(x.size for x in pair.operations if x.action in ("copy", "replace")):
        parts.append(f"{size(written)} {'written' if applied else 'to write'}")
    if pair.skipped:
        parts.append(f"{counted(len(pair.skipped), 'file')} not backed up")
    return f"{archive} to {backup}: {', '.join(parts)}.\n"
