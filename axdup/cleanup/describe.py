"""A plan and its outcome, in words."""

from collections.abc import Iterator

from axdup.cleanup.apply import Result
from axdup.cleanup.plan import Plan
from axdup.display import counted, quote, size

_WORDS = {
    "quarantine": ("move {} to quarantine", "Moved {} to quarantine", " once purged"),
    "trash": ("move {} to the trash", "Moved {} to the trash", " once it is emptied"),
    "delete": ("delete {}", "Deleted {}", ""),
    "hardlink": ("replace {} with hard links", "Replaced {} with hard links", ""),
    "symlink": ("replace {} with symlinks", "Replaced {} with symlinks", ""),
    "reflink": ("share the blocks of {}", "Shared the blocks of {}", ""),
}


def plan_lines(plan: Plan) -> Iterator[str]:
    by_keeper: dict[str, list[str]] = {}
    for step in plan.steps:
        by_keeper.setdefault(step.keeper, []).append(step.path)
    for keeper, paths in by_keeper.items():
        yield f"{'keep':10}  {quote(keeper)}\n"
        yield from (f"{plan.action:10}  {quote(path)}\n" for path in paths)
        yield "\n"
    if plan.staying:
        yield f"Staying ({len(plan.staying):,}):\n"
        yield from (f"  {quote(item.path)}: {item.reason}\n" for item in plan.staying)
        yield "\n"


def intention(plan: Plan) -> str:
    if not plan.units:
        return "Nothing to clean."
    what, _, when = _WORDS[plan.action]
    return (
        f"Would {what.format(counted(len(plan.steps), 'file'))}, freeing {size(plan.freed)}{when}."
    )


def outcome(plan: Plan, result: Result) -> str:
    if not result.done:
        return "Nothing was changed."
    _, what, when = _WORDS[plan.action]
    freed = min(plan.freed, sum({intent.inode: intent.size for intent in result.done}.values()))
    return f"{what.format(counted(len(result.done), 'file'))}, freeing {size(freed)}{when}."
