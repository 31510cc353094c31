"""The plan or the outcome of `axdup import`, in words and as JSON."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from axdup.display import counted, quote, size
from axdup.importing.import_result import Imported
from axdup.model import json_text
from axdup.model.report import skipped_lines


def render_json(result: Imported) -> Iterator[str]:
    return json_text.document(
        "axdup-import",
        **json_text.pick(result, "operations", "present", "superseded", "left", "skipped"),
        **json_text.pick(result, "applied", "needed_bytes", "free_bytes"),
        missing=result.missing if result.verdict else None,
        safe=result.safe,
        verdict=result.verdict,
    )


def render_text(result: Imported) -> Iterator[str]:
    for section in _operations, _versions, _left, _skipped, _missing:
        if lines := list(section(result)):
            yield from lines
            yield "\n"
    yield from (f"{line}\n" for line in _summary(result))


def _operations(result: Imported) -> Iterator[str]:
    lesser = defaultdict(list)
    for item in result.superseded:
        lesser[item.by].append(quote(item.path))
    for operation in result.operations:
        line = f"{operation.action:10}  {quote(operation.path)}"
        if operation.to and operation.action != "quarantine":
            line += f"  -> {quote(operation.to)}"
        if operation.to and operation.to in lesser:
            line += f"  (supersedes {', '.join(lesser[operation.to])})"
        yield f"{line}\n"


def _versions(result: Imported) -> Iterator[str]:
    if versions := [file for file in result.present if file.kind != "exact"]:
        yield f"In the archive as an equal or better version ({len(versions):,}):\n"
        yield from (f"  {quote(file.path)}  ({file.kind}: {quote(file.at)})\n" for file in versions)


def _left(result: Imported) -> Iterator[str]:
    skipped, by_reason = set(result.skipped), defaultdict(list)
    for item in result.left:
        if item not in skipped:
            by_reason[item.reason].append(item.path)
    for reason, paths in by_reason.items():
        yield f"Left out ({len(paths):,}): {reason}.\n"
        yield from (f"  {quote(path)}\n" for path in paths)


def _skipped(result: Imported) -> Iterator[str]:
    if result.skipped:
        yield "".join(skipped_lines(result.skipped)).lstrip()


def _missing(result: Imported) -> Iterator[str]:
    """Those that no list above explains."""
    explained = {item.path for item in result.left}
    if files := [file for file in result.missing if file.path not in explained]:
        yield f"Still without a copy ({len(files):,}):\n"
        for file in files:
            yield f"  {quote(file.path)}{f'  ({file.reason})' if file.reason else ''}\n"


def _summary(result: Imported) -> Iterator[str]:
    made = {operation.to for operation in result.operations}
    repeats = sum(file.at in made for file in result.present)
    if there := len(result.present) - repeats:
        yield f"Already in the archive: {counted(there, 'file')}."
    if repeats:
        yield f"Repeated in the sources, and taken once: {counted(repeats, 'file')}."
    if not result.operations:
        yield "Nothing was imported." if result.skipped else "Nothing to import."
    elif result.applied:
        words = _in_words(result, "copied", "wrote", "moved")
        yield f"{words[0].upper()}{words[1:]}. `axdup undo` reverses this."
    else:
        yield f"Would {_in_words(result, 'copy', 'write', 'move')}."
        yield f"That needs {size(result.needed_bytes)}, and {size(result.free_bytes)} is free."
        yield "Nothing was changed. Add --apply to do it."
    if result.verdict:
        yield result.verdict


def _in_words(result: Imported, copy: str, write: str, move: str) -> str:
    counts = Counter(operation.action for operation in result.operations)
    phrases = {
        "copy": f"{copy} {counted(counts['copy'], 'file')} into {quote(result.archive)}",
        "write": f"{write} {counted(counts['write'], 'sidecar')}",
        "quarantine": f"{move} {counted(counts['quarantine'], 'source file')} to quarantine",
    }
    return " and ".join(phrase for action, phrase in phrases.items() if counts[action])
