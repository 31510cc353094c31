"""A plan and its outcome, in words and as JSON."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from axdup.display import counted, quote, size
from axdup.model import json_text
from axdup.model.cleaning import Operation
from axdup.model.listed import Listed
from axdup.model.plan import DetailedPlan, PlannedOperation
from axdup.model.report import skipped_lines


class _Words(NamedTuple):
    future: str
    past: str
    when_freed: str = ""


_WORDS = {
    "quarantine": _Words("move {} to quarantine", "moved {} to quarantine", " once purged"),
    "trash": _Words("move {} to the trash", "moved {} to the trash", " once it is emptied"),
    "delete": _Words("delete {}", "deleted {}"),
    "hardlink": _Words("replace {} with hard links", "replaced {} with hard links"),
    "symlink": _Words("replace {} with symlinks", "replaced {} with symlinks"),
    "reflink": _Words("share the blocks of {}", "shared the blocks of {}"),
    "copy": _Words("copy {} to the keeper's side", "copied {} to the keeper's side"),
    "write": _Words("write {}", "wrote {}"),
}


def render_text(plan: DetailedPlan, summary: str, *, quiet: bool) -> Iterator[str]:
    """With `quiet`, only what is amiss comes before the summary."""
    yield from (f"Warning: {one}\n" for one in warnings(plan)) if quiet else _plan_lines(plan)
    if plan.skipped:
        yield "".join(skipped_lines(plan.skipped)).lstrip() + "\n"
    yield f"{summary}\n"


def _plan_lines(plan: DetailedPlan) -> Iterator[str]:
    if found := losses(plan):
        yield from (f"Warning: {loss}\n" for loss in found)
        yield "\n"
    by_keeper: dict[str, list[PlannedOperation]] = {}
    for operation in plan.operations:
        by_keeper.setdefault(operation.keeper, []).append(operation)
    for keeper, operations in by_keeper.items():
        library = f"  (in {plan.listed[keeper].description})" if keeper in plan.listed else ""
        yield f"{'keep':10}  {quote(keeper)}{library}\n"
        for operation in operations:
            yield f"{operation.action:10}  {quote(operation.path)}{_note(operation)}\n"
        yield "\n"
    if plan.staying:
        yield f"Staying ({len(plan.staying):,}):\n"
        yield from (f"  {quote(item.path)}: {item.reason}\n" for item in plan.staying)
        yield "\n"
    if by_keeper:
        yield "In each scanned folder:\n"
        yield from (f"  {line}\n" for line in root_lines(plan))
        yield "\n"
    if found := other_warnings(plan):
        yield from (f"Warning: {warning}\n" for warning in found)
        yield "\n"


def render_json(
    plan: DetailedPlan, operations: Sequence[Operation], *, applied: bool
) -> Iterator[str]:
    return json_text.document(
        "axdup-plan",
        operations=list(operations),
        left=[*plan.staying, *plan.skipped],
        listed=[_as_listed(*item) for item in plan.listed.items()] or None,
        applied=applied,
        reclaimable_bytes=plan.freed,
        warnings=warnings(plan),
    )


def _as_listed(path: str, item: Listed) -> json_text.Fields:
    return {"path": path, **json_text.pick(item, "library", "program", "stars", "albums")}


def _note(operation: PlannedOperation) -> str:
    if operation.to:
        return f"  -> {quote(operation.to)}"
    if operation.joined:
        return "  (joined with the keeper's sidecar)"
    if operation.by_rule:
        return "  (a lesser version)"
    what = "picture" if operation.related else "version"
    return f"  (another {what}, dropped in the review)" if operation.reviewed else ""


def root_lines(plan: DetailedPlan) -> list[str]:
    """The files and bytes that the plan changes in each root."""
    operations = [operation for operation in plan.operations if not operation.carries]
    freed = plan.freed_by(operations)
    by_root: dict[str, list[PlannedOperation]] = {root: [] for root in plan.roots}
    for operation in operations:
        by_root.setdefault(operation.root, []).append(operation)
    lines = []
    for root, own in by_root.items():
        # Hard links to one file count once.
        sizes = {plan.storage[operation.path].identity: operation.size for operation in own}
        total = sum(sizes.values())
        frees = sum(freed.get(operation.path, 0) for operation in own)
        line = f"{quote(root)}: {counted(len(own), 'file')}, {size(total)}"
        lines.append(line if frees == total else f"{line}, of which {size(frees)} is freed")
    return lines


def warnings(plan: DetailedPlan) -> list[str]:
    return [*losses(plan), *other_warnings(plan)]


def losses(plan: DetailedPlan) -> list[str]:
    """What goes with the versions that a person dropped. A plan says this first."""
    return [
        f"By your choice, {quote(operation.path)} goes and {quote(operation.keeper)} stays."
        f" That loses: {'; '.join(map(quote, lost))}."
        for operation in plan.operations
        if operation.reviewed and (lost := plan.losses.get(operation.path))
    ]


def other_warnings(plan: DetailedPlan) -> list[str]:
    of_scan = [quote(warning) for warning in plan.warnings]  # a report may hold anything
    edits = [f"{quote(item.path)}: {item.reason}." for item in plan.unfollowed]
    return [*of_scan, *edits, *_about_keep(plan), *_about_backups(plan)]


def urgent_warnings(plan: DetailedPlan) -> list[str]:
    """Those for which somebody may want to stop a clean."""
    return [*losses(plan), *_about_keep(plan), *_about_backups(plan)]


def _about_keep(plan: DetailedPlan) -> Iterator[str]:
    if paths := [item.path for item in plan.operations if item.path in plan.overruled]:
        paths = list(dict.fromkeys(paths))  # a file is named again for what is carried from it
        yield (
            f"A choice saved in `axdup review` overrules --keep for {counted(len(paths), 'file')},"
            f" such as {quote(paths[0])} ({quote(plan.overruled[paths[0]])})."
            " Reset those groups there to follow the rule."
        )


def _about_backups(plan: DetailedPlan) -> Iterator[str]:
    for root, keepers_root, count in plan.crossings:
        yield (
            f"For {counted(count, 'file')} in {quote(root)}, the keeper is on another disk,"
            f" in {quote(keepers_root)}. These may be a backup, and a clean leaves just one side."
        )


def intention(plan: DetailedPlan) -> str:
    if not plan.units:
        return "Nothing to clean."
    return f"Would {_in_words(plan, past=False)}."


def outcome(done: DetailedPlan) -> str:
    if not done.units:
        return "Nothing was changed."
    words = _in_words(done, past=True)
    return f"{words[0].upper()}{words[1:]}."


def summary_of_plan(plan: DetailedPlan) -> str:
    advice = "\nNothing was changed. Add --apply to do it." if plan.units else ""
    return intention(plan) + advice


def summary_of_clean(planned: DetailedPlan, done: DetailedPlan) -> str:
    summary = outcome(done) if planned.units else intention(planned)
    if done.units:
        summary += "\n`axdup undo` reverses this."
        if any(operation.reviewed for operation in done.operations):
            summary += " `axdup purge --last-copies` frees the space."
            summary += " A plain purge frees only duplicates."
        elif done.action == "quarantine":
            summary += " `axdup purge` frees the space."
    return summary


def _in_words(plan: DetailedPlan, *, past: bool) -> str:
    # Several operations may write to one file.
    targets = dict.fromkeys((item.action, item.to or item.path) for item in plan.operations)
    counts = Counter(action for action, _ in targets)
    phrases = []
    for action, count in counts.items():
        phrase = _WORDS[action].past if past else _WORDS[action].future
        phrases.append(phrase.format(counted(count, "sidecar" if action == "write" else "file")))
    when = max(_WORDS[action].when_freed for action in counts)
    return f"{' and '.join(phrases)}, freeing {size(plan.freed)}{when}"
