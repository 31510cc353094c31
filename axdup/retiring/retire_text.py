"""The answer of `axdup retire`, in words and as JSON."""

from collections.abc import Iterator

from axdup.display import counted, quote, size
from axdup.model import json_text
from axdup.retiring.retire import Retired


def render_json(retired: Retired) -> Iterator[str]:
    return json_text.document(
        "axdup-plan",
        **json_text.pick(retired, "operations", "left", "applied", "reclaimable_bytes"),
        warnings=list(retired.warnings),
        safe=retired.safe,
        import_command=retired.import_command,
    )


def render_text(retired: Retired) -> Iterator[str]:
    yield from (f"Warning: {warning}\n\n" for warning in retired.warnings)
    yield from _accepted(retired) if retired.safe else _refused(retired)


def _accepted(retired: Retired) -> Iterator[str]:
    moves = [operation for operation in retired.operations if operation.action == "quarantine"]
    for move in moves:
        note = f"= {quote(move.keeper)}" if move.keeper else "(needs no copy)"
        yield f"{move.action}  {quote(move.path)}  {note}\n"
    if moves:
        yield "\n"
    copies = sum(1 for move in moves if move.keeper)
    what = f"{', '.join(map(quote, retired.folders))}: {counted(copies, 'file')} with a copy"
    what += " in the archive"
    if len(moves) > copies:
        what += f" and {len(moves) - copies:,} with no need of one"
    what += f", freeing {size(retired.reclaimable_bytes)} once purged"
    if retired.applied:
        yield f"Retired {what}.\n`axdup undo` reverses this. `axdup purge` frees the space.\n"
    else:
        yield f"Would retire {what}.\nNothing was changed. Add --apply to do it.\n"


def _refused(retired: Retired) -> Iterator[str]:
    yield f"In the way ({len(retired.left):,}):\n"
    yield from (f"  {quote(item.path)}: {item.reason}\n" for item in retired.left)
    yield f"\nCannot retire {', '.join(map(quote, retired.folders))}."
    if retired.name:
        yield f" Some files may still be in quarantine: run `axdup undo {retired.name}`.\n"
    else:
        yield " Nothing was changed.\n"
    if retired.import_command:
        yield f"This brings the missing files into the archive:\n  {retired.import_command}\n"
