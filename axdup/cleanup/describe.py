"""A plan and its outcome, in words."""

from collections import Counter
from collections.abc import Iterator

from axdup.cleanup.apply import Result
from axdup.cleanup.plan import Plan, Step
from axdup.display import counted, quote, size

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


def intention(plan: Plan) -> str:
    if not plan.units:
        return "Nothing to clean."
    return f"Would {_in_words(plan.steps, plan.freed)}."


def outcome(plan: Plan, result: Result) -> str:
    if not result.done:
        return "Nothing was changed."
    done = {intent.path for intent in result.done}
    freed = min(plan.freed, sum({intent.inode: intent.size for intent in result.done}.values()))
    words = _in_words([step for step in plan.steps if step.path in done], freed, past=True)
    return f"{words[0].upper()}{words[1:]}."


def _in_words(steps: list[Step], freed: int, past: bool = False) -> str:
    counts = Counter(step.action for step in steps)
    what = (_WORDS[action][past].format(counted(n, "file")) for action, n in counts.items())
    when = max(_WORDS[action][2] for action in counts)
    return f"{' and '.join(what)}, freeing {size(freed)}{when}"
