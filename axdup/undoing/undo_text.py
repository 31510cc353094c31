"""What `axdup undo` and `axdup purge` did, as text and as JSON."""

from collections.abc import Iterator, Sequence

from axdup.display import command_line, counted, listing, quote, size
from axdup.model import json_text
from axdup.model.companions import is_xmp
from axdup.model.report import Skipped, skipped_lines
from axdup.undoing.purge import Purged
from axdup.undoing.undo import Undone

_UNKNOWN = "This state folder has no journal of it"


def undone_json(undone: Undone) -> Iterator[str]:
    return json_text.document(
        "axdup-undo",
        **json_text.pick(undone, "name", "restored", "taken_back", "skipped", "lost"),
        **json_text.pick(undone, "incomplete", "kept", "awaits_sources", "damage"),
    )


def undone_lines(undone: Undone) -> list[str]:
    tell = {"import": _of_import, "backup": _of_backup}.get(
        undone.name.partition("-")[0], _of_clean
    )
    lines = list(tell(undone))
    lines += _section("Restored, but not in every detail", undone.incomplete)
    lines += skipped_lines(undone.skipped)
    lines += _section("Lost", undone.lost)
    if undone.lost and tell is not _of_backup:
        lines.append(
            f"\nFor what is lost: if its keeper turns up, run `axdup undo {undone.name}`.\n"
        )
    if undone.damage:
        lines.append(f"\n{undone.damage}\n")
    return lines


def _of_clean(undone: Undone) -> Iterator[str]:
    yield f"Restored {counted(undone.restored, 'file')} of {undone.name}.\n"
    if undone.taken_back:
        yield f"Took back what it had written to {counted(undone.taken_back, 'file')}.\n"
    yield from _section("Written by the clean, and kept", undone.kept)


def _of_import(undone: Undone) -> Iterator[str]:
    yield f"Removed {counted(undone.taken_back, 'file')} that {undone.name} had made.\n"
    if undone.restored:
        yield f"Restored {counted(undone.restored, 'file')} that it had moved.\n"
    yield from _section("Imported, and kept", undone.kept)
    if undone.awaits_sources:
        yield f"\nTo finish, put the source back where it was and run `axdup undo {undone.name}`.\n"


def _of_backup(undone: Undone) -> Iterator[str]:
    yield f"Restored {counted(undone.restored, 'file')} that {undone.name} had moved or replaced.\n"
    if undone.taken_back:
        yield f"Removed {counted(undone.taken_back, 'file')} that it had copied to the backup.\n"
    yield from _section("Left on the backup", undone.kept)


def _section(title: str, items: Sequence[Skipped]) -> Iterator[str]:
    yield listing(title, (f"{quote(item.path)}: {item.reason}" for item in items))


def purged_json(purged: Purged, *, applied: bool) -> Iterator[str]:
    return json_text.document(
        "axdup-purge",
        **json_text.pick(purged, "operations", "skipped", "versions", "recent", "last_copies"),
        unknown=[Skipped(path, _UNKNOWN) for path in purged.unknown],
        damage=purged.damage,
        applied=applied,
        reclaimable_bytes=purged.reclaimable_bytes,
    )


def purged_lines(purged: Purged, *, applied: bool, quiet: bool) -> list[str]:
    listed = () if quiet else purged.operations
    last_copies = () if quiet else purged.last_copies
    deleted, last = set(listed), set(last_copies)
    lines = [f"delete  {quote(x.path)}{'  (last copy)' if x in last else ''}\n" for x in listed]
    lines += [f"keep    {quote(x.path)}  (last copy)\n" for x in last_copies if x not in deleted]
    lines += skipped_lines(purged.skipped)
    return [*lines, "\n" if lines else "", _summary(purged, applied), "\n"]


def _summary(purged: Purged, apply: bool) -> str:
    gone, versions = purged.operations, purged.versions
    amount = f"{counted(len(gone), 'file')}, freeing {size(purged.reclaimable_bytes)}"
    last = purged.last_copies
    summary = f"{'Deleted' if apply else 'Would delete'} {amount}." if gone else "Nothing to purge."
    if last:
        what = (
            f"the last copies of {counted(len(last), 'file')} that you edited or deleted in an"
            f" archive, {size(sum(item.size for item in last))}."
        )
        if last[0] in gone:
            summary += f"\nThat includes {what} No undo brings those back."
        else:
            summary += f"\nLeft in quarantine: {what} --last-copies deletes those for good."
    if gone and not apply:
        summary += "\nNothing was changed. Add --apply to do it."
    if versions:
        summary += (
            f"\nLeft in quarantine: {_versions_in_words(purged)} with no exact copy,"
            f" {size(sum(item.size for item in versions))}. --last-copies deletes those for good."
        )
    if purged.recent:
        summary += (
            f"\nLeft in quarantine as too recent: {counted(len(purged.recent), 'file')},"
            f" {size(sum(item.size for item in purged.recent))}."
        )
    for folder in purged.unknown:
        summary += (
            "\nLeft alone: a quarantine that this state folder does not know. To list it, run: "
            + command_line(["axdup", "purge", folder])
        )
    return f"{summary}\n{purged.damage}" if purged.damage else summary


def _versions_in_words(purged: Purged) -> str:
    merged = sum(is_xmp(item.path) for item in purged.versions)
    by_rule = sum(not is_xmp(item.path) for item in purged.by_rule)
    counts = {
        "reviewed photo": len(purged.versions) - by_rule - merged,
        "lesser version": by_rule,
        "merged sidecar": merged,
    }
    return " and ".join(counted(count, noun) for noun, count in counts.items() if count)
