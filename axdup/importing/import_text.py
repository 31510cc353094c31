"""The plan or the outcome of `axdup import`, in words and as JSON."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator

from axdup.comparing.missing_text import AS_A_VERSION, with_reason
from axdup.display import counted, listing, paragraphs, quote, size
from axdup.importing.import_plan import MERGED, Imported
from axdup.model import json_text
from axdup.model.report import skipped_lines
from axdup.model.source_files import SOUND_COPY


def render_json(result: Imported) -> Iterator[str]:
    return json_text.document(
        "axdup-import",
        **json_text.pick(
            result, "operations", "present", "superseded", "left", "skipped", "damaged"
        ),
        deleted=result.deleted,
        **json_text.pick(result, "new_folders", "applied", "needed_bytes", "free_bytes"),
        missing=result.missing if result.verdict else None,
        safe=result.safe,
        verdict=result.verdict,
    )


def render_text(result: Imported) -> Iterator[str]:
    versions = (x for x in result.present if x.kind not in ("exact", MERGED, SOUND_COPY))
    explained = {item.path for item in result.left}
    missing = (x for x in result.missing if x.path not in explained)
    return paragraphs(
        _operations(result),
        [listing("New folders", _new_folders(result))],
        [listing(AS_A_VERSION, (f"{quote(x.path)}  ({x.kind}: {quote(x.at)})" for x in versions))],
        _left(result),
        [listing("Damaged", (f"{quote(x.path)}: {x.reason}." for x in result.damaged))],
        [listing("Deleted before", (f"{quote(x.path)}: {x.reason}." for x in result.deleted))],
        skipped_lines(result.skipped),
        [listing("Still without a copy", map(with_reason, missing))],
        (f"{line}\n" for line in _summary(result)),
    )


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


def _new_folders(result: Imported) -> Iterator[str]:
    counts = Counter(os.path.dirname(x.to or "") for x in result.operations if x.action == "copy")
    for folder in result.new_folders:
        name = os.path.relpath(folder, result.archive)
        yield f"{quote(name)}  ({counted(counts[folder], 'file')})"


def _left(result: Imported) -> Iterator[str]:
    skipped, by_reason = set(result.skipped), defaultdict(list)
    taken = {x.path for x in result.operations} | {x.path for x in result.present}
    for item in result.left:
        if item not in skipped:
            by_reason["Note" if item.path in taken else "Left out", item.reason].append(item.path)
    for (heading, reason), paths in sorted(by_reason.items()):
        yield f"{heading} ({len(paths):,}): {reason}.\n"
        yield from (f"  {quote(path)}\n" for path in paths)


def _summary(result: Imported) -> Iterator[str]:
    made = {operation.to for operation in result.operations if operation.action == "copy"}
    present = [file for file in result.present if file.kind != SOUND_COPY]
    repeats = sum(file.at in made for file in present)
    if result.damaged:
        yield f"Damaged: {counted(len(result.damaged), 'file')}, as listed above."
    if result.deleted:
        files = counted(len(result.deleted), "file")
        yield f"Deleted or edited in the archive, and taken only with --again: {files}."
    if there := len(present) - repeats:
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
