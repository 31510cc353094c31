"""The totals at the top of the page."""

from collections import Counter
from typing import Any

from axdup.model.display import counted, quote, size
from axdup.model.pictures import KINDS
from axdup.model.report import Group, Member
from axdup.web.session import Session

_FOLDERS = 6
_SKIPPED = 500


def overview(session: Session) -> dict[str, Any]:
    """Bytes are `ready` if a clean would take them, and `open` if they wait for a choice."""
    kinds: Counter[tuple[str, str]] = Counter()
    folders: Counter[tuple[str, str]] = Counter()

    def count(group: Group, file: Member, part: str, amount: int) -> None:
        if amount:
            kinds[group.kind, part] += amount
            folders[file.path.rpartition("/")[0], part] += amount

    savings = session.savings(range(len(session.groups)))
    for group, outcome, frees in zip(session.groups, session.outcomes, savings, strict=True):
        for place, amount in frees.items():
            count(group, group.files[place], "ready", amount)
        if outcome.status == "open" and group.kind != "exact":
            for place, file in enumerate(group.files):
                if not (file.keep or place in outcome.going or file.path in session.cleaned):
                    count(group, file, "open", file.size)
    report, clean = session.report, session.last_clean
    groups = Counter(group.kind for group in session.groups)
    present = [kind for kind in ("exact", *KINDS) if groups[kind]]
    ready, waiting = (sum(kinds[kind, part] for kind in present) for part in ("ready", "open"))
    return {
        "roots": [*map(quote, report.roots)],
        "scanned": f"{counted(report.stats.files, 'file')}, {size(report.stats.bytes)}",
        "groups": len(session.groups),
        "decided": sum(outcome.status != "open" for outcome in session.outcomes),
        "ready": size(ready),
        "open": size(waiting) if waiting else None,
        "kinds": [_bar(kind, kinds) | {"groups": groups[kind]} for kind in present],
        "folders": _folder_bars(folders),
        "skipped": len(report.skipped),
        "skips": [f"{quote(s.path)}: {quote(s.reason)}" for s in report.skipped[:_SKIPPED]],
        "clean": clean
        and {"name": clean.name, "time": clean.time, "files": counted(len(clean.intents), "file")},
    }


def _bar(name: str, totals: Counter[tuple[str, str]]) -> dict[str, Any]:
    ready, waiting = totals[name, "ready"], totals[name, "open"]
    return {
        "name": quote(name or "/"),
        "ready": ready,
        "open": waiting,
        "size": size(ready + waiting),
    }


def _folder_bars(totals: Counter[tuple[str, str]]) -> list[dict[str, Any]]:
    """The largest folders, at the first depth that has enough of them to tell something."""
    parts = {folder: folder.split("/") for folder, _ in totals}
    depth = 1
    for depth in range(2, max(map(len, parts.values()), default=0) + 1):
        if len({tuple(names[:depth]) for names in parts.values()}) >= _FOLDERS // 2:
            break
    merged: Counter[tuple[str, str]] = Counter()
    for (folder, part), amount in totals.items():
        merged["/".join(parts[folder][:depth]), part] += amount
    bars = [_bar(folder, merged) for folder in sorted({folder for folder, _ in merged})]
    return sorted(bars, key=lambda bar: -bar["ready"] - bar["open"])[:_FOLDERS]
