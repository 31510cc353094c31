"""The answer of `axdup copies`, in words and as JSON."""

from collections.abc import Iterable, Iterator, Sequence

from axdup.backups.copies import Content, Copies
from axdup.backups.count_copies import MOST_FOLDERS, FolderCopies
from axdup.display import command_line, counted, paragraphs, quote, size
from axdup.model import json_text
from axdup.model.report import skipped_lines

_MOST_FILES = 20  # of one content; JSON has all
_ROW = "{:>10}  {:>9}  {:>6}  {:{width}}  {}\n"


def render_json(answer: Copies, contents: Iterable[Content]) -> Iterator[str]:
    """The contents are written as they come, since there may be millions."""
    return json_text.document(
        "axdup-copies",
        fewer_than=answer.fewer_than,
        contents=iter(contents),
        folders=answer.folders,
        drives=answer.drives,
        commands=list(map(command_line, answer.commands)),
        advice=list(answer.advice),
        warnings=list(answer.warnings),
        skipped=answer.skipped,
    )


def render_text(answer: Copies) -> Iterator[str]:
    return paragraphs(
        (f"Warning: {warning}\n" for warning in answer.warnings),
        *map(_content_lines, answer.contents),
        _folder_lines(answer.folders),
        skipped_lines(answer.skipped),
        _summary(answer),
        _mending_lines(answer),
    )


def _content_lines(content: Content) -> Iterator[str]:
    yield f"{size(content.size)}, on {counted(content.copies, 'disk')}:\n"
    for file in content.files[:_MOST_FILES]:
        drive = f" on {quote(file.drive)}" if file.drive else ""
        away = "" if file.online else f", which is away (as of {_day(file.as_of)})"
        problem = f": not counted, since {file.problem}" if file.problem else ""
        yield f"  {quote(file.path)}{drive}{away}{problem}\n"
    if len(content.files) > _MOST_FILES:
        yield f"  and {len(content.files) - _MOST_FILES:,} more; --format json lists all\n"


def _folder_lines(folders: Sequence[FolderCopies]) -> Iterator[str]:
    if not folders:
        return
    shown, rest = folders[:MOST_FOLDERS], folders[MOST_FOLDERS:]
    width = max(len("Drive"), *(len(folder.drive or "") for folder in shown))
    yield _ROW.format("Size", "Files", "Copies", "Drive", "Folder", width=width)
    for folder in shown:
        figures = size(folder.bytes), f"{folder.files:,}", folder.copies
        yield _ROW.format(*figures, folder.drive or "-", quote(folder.path), width=width)
    if rest:
        more = counted(len(rest), "more folder")
        yield f"and {size(sum(x.bytes for x in rest))} in {more}; --format json lists all\n"


def _summary(answer: Copies) -> Iterator[str]:
    files = sum(folder.files for folder in answer.folders)
    total = size(sum(folder.bytes for folder in answer.folders))
    if answer.fewer_than is not None:
        disks = counted(answer.fewer_than, "disk")
        if files:
            yield f"{counted(files, 'file')} ({total}) {'is' if files == 1 else 'are'}"
            yield f" on fewer than {disks}.\n"
        elif answer.contents:
            yield f"That is fewer than {disks}. Ask about its folder to see how to mend that.\n"
            return
        else:
            what = "Every file that was read" if answer.warnings or answer.skipped else "Every file"
            yield f"{what} is on at least {disks}.\n"
    elif files:
        yield f"{counted(files, 'different file')} ({total}).\n"
    elif answer.contents:
        return
    else:
        yield "There are no files to count.\n"
    for drive in answer.drives:
        status = "plugged in" if drive.online else "away"
        share = f", and has {drive.files:,} of them" if files else ""
        yield f"  {quote(drive.name)} is {status}{share} (as of {_day(drive.updated)}).\n"


def _mending_lines(answer: Copies) -> Iterator[str]:
    yield from (f"{advice}\n" for advice in answer.advice)
    if answer.commands:
        yield "To mend that, run these. Leave out --apply to see the plan first.\n"
        yield from (f"  {command_line(words)}\n" for words in answer.commands)


def _day(time: str | None) -> str:
    return time.partition("T")[0] if time else "no complete update"
