"""A plan and its outcome, in words."""

import os
from collections import Counter
from collections.abc import Iterator
from functools import cache

from axdup.change.apply import Result
from axdup.fs.volumes import disk_of
from axdup.model.display import counted, quote, size
from axdup.model.paths import nearest
from axdup.model.plan import Plan, Step

_WORDS = {
    "quarantine": ("move {} to quarantine", "moved {} to quarantine", " once purged"),
    "trash": ("move {} to the trash", "moved {} to the trash", " once it is emptied"),
    "delete": ("delete {}", "deleted {}", ""),
    "hardlink": ("replace {} with hard links", "replaced {} with hard links", ""),
    "symlink": ("replace {} with symlinks", "replaced {} with symlinks", ""),
    "reflink": ("share the blocks of {}", "shared the blocks of {}", ""),
}


def plan_lines(plan: Plan) -> Iterator[str]:
    by_keeper: dict[str, list[Step]] = {}
    for step in plan.steps:
        by_keeper.setdefault(step.keeper, []).append(step)
    for keeper, steps in by_keeper.items():
        yield f"{'keep':10}  {quote(keeper)}\n"
        for step in steps:
            note = "  (another version, dropped in the review)" if step.reviewed else ""
            yield f"{step.action:10}  {quote(step.path)}{note}\n"
        yield "\n"
    if plan.staying:
        yield f"Staying ({len(plan.staying):,}):\n"
        yield from (f"  {quote(item.path)}: {item.reason}\n" for item in plan.staying)
        yield "\n"
    if by_keeper:
        yield "In each scanned folder:\n"
        yield from (f"  {line}\n" for line in root_lines(plan))
        yield "\n"
    if found := warnings(plan):
        yield from (f"Warning: {warning}\n" for warning in found)
        yield "\n"


def root_lines(plan: Plan) -> list[str]:
    """The files and bytes that the plan changes in each root."""
    steps = plan.steps
    freed = plan.freed_by(steps)
    by_root: dict[str, list[Step]] = {root: [] for root in plan.roots}
    for step in steps:
        by_root.setdefault(step.root, []).append(step)
    lines = []
    for root, own in by_root.items():
        total = sum({plan.storage[step.path].identity: step.size for step in own}.values())
        frees = sum(freed.get(step.path, 0) for step in own)
        line = f"{quote(root)}: {counted(len(own), 'file')}, {size(total)}"
        lines.append(line if frees == total else f"{line}, of which {size(frees)} is freed")
    return lines


def warnings(plan: Plan) -> list[str]:
    of_scan = [quote(warning) for warning in plan.warnings]  # a report may hold anything
    edits = [f"{quote(item.path)}: {item.reason}." for item in plan.unfollowed]
    return [*of_scan, *edits, *_backup_warnings(plan)]


def _backup_warnings(plan: Plan) -> Iterator[str]:
    disk = cache(disk_of)
    crossing = Counter(
        (step.root, nearest(step.keeper, plan.roots) or os.path.dirname(step.keeper))
        for step in plan.steps
        if disk(os.path.dirname(step.path)) != disk(os.path.dirname(step.keeper))
    )
    for (root, keepers_root), count in crossing.items():
        yield (
            f"For {counted(count, 'file')} in {quote(root)}, the keeper is on another volume,"
            f" in {quote(keepers_root)}. These may be a backup, and a clean leaves just one side."
        )


def intention(plan: Plan) -> str:
    if not plan.units:
        return "Nothing to clean."
    return f"Would {_in_words(plan.steps, plan.freed)}."


def outcome(plan: Plan, result: Result) -> str:
    if not result.done:
        return "Nothing was changed."
    done = {intent.path for intent in result.done}
    steps = [step for step in plan.steps if step.path in done]
    words = _in_words(steps, sum(plan.freed_by(steps).values()), past=True)
    return f"{words[0].upper()}{words[1:]}."


def _in_words(steps: list[Step], freed: int, past: bool = False) -> str:
    counts = Counter(step.action for step in steps)
    what = (_WORDS[action][past].format(counted(n, "file")) for action, n in counts.items())
    when = max(_WORDS[action][2] for action in counts)
    return f"{' and '.join(what)}, freeing {size(freed)}{when}"
