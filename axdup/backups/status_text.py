"""The answer of `axdup status`, in words and as JSON."""

from collections.abc import Iterator, Sequence

from axdup.backups.status import DriveSafety, Problem, Status
from axdup.display import counted, paragraphs, quote, size
from axdup.model import json_text

_ROW = "{:{width}}  {:>9}  {:>10}  {:10}  {:10}  {}"


def render_json(answer: Status) -> Iterator[str]:
    return json_text.document(
        "axdup-status",
        ok=answer.ok,
        drives=list(answer.drives),
        problems=list(answer.problems),
        reminders=list(answer.reminders),
    )


def render_text(answer: Status) -> Iterator[str]:
    return paragraphs(
        verdict_lines(answer),
        _table(answer.drives),
        _to_do("To do:\n", answer.problems),
        _to_do("When you have time:\n", answer.reminders),
    )


def verdict_lines(answer: Status) -> Iterator[str]:
    if not answer.ok:
        things = counted(len(answer.problems), "thing needs", "things need")
        yield f"Not safe yet: {things} doing.\n"
        return
    yield "Safe: everything has a current, sound backup on another disk.\n"
    for drive in answer.drives:
        if not drive.online and not drive.archive:
            yield f"{quote(drive.name)} is away, and counts as it was when it was last seen.\n"


def _table(drives: Sequence[DriveSafety]) -> Iterator[str]:
    if not drives:
        return
    names = [f"{'  ' if drive.archive else ''}{quote(drive.name)}" for drive in drives]
    width = max(map(len, ["Drive", *names]))
    yield _ROW.format("Drive", "Files", "Size", "Last seen", "Verified", "Is\n", width=width)
    for name, drive in zip(names, drives, strict=True):
        seen = "plugged in" if drive.online else day_of(drive.updated)
        figures = f"{drive.files:,}", size(drive.bytes), seen, day_of(drive.verified)
        yield _ROW.format(name, *figures, f"{role_of(drive)}\n", width=width)
    yield from (f"{quote(drive.name)}: {drive.doubt}\n" for drive in drives if drive.doubt)


def role_of(drive: DriveSafety) -> str:
    if not drive.archive:
        return "an archive"
    if drive.backlog is None:
        return f"a backup of {quote(drive.archive)}"
    role = "a backup that is behind" if drive.backlog else "a current backup"
    return f"{role}, on the same disk" if drive.archive in drive.same_disk else role


def day_of(time: str | None) -> str:
    return time.partition("T")[0] if time else "never"


def _to_do(title: str, problems: Sequence[Problem]) -> Iterator[str]:
    if problems:
        yield title
    yield from (f"- {problem.what}\n    {problem.command}\n" for problem in problems)
