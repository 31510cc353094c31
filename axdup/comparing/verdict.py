"""The sentence that says whether a source can be wiped."""

from collections.abc import Sequence

from axdup.comparing.missing_drives import AskedDrive
from axdup.comparing.missing_files import BackupCheck
from axdup.display import counted, quote, size


def verdict(check: BackupCheck, drives: Sequence[AskedDrive] = (), *, similar: bool = False) -> str:
    text = _answer(check) if check.is_read else _quick_answer(check)
    if check.absent and (check.absent < len(check.missing) or not check.is_read):
        text = f"{text.removesuffix('.')}. Also, {_absent(check)}."
    if check.versions:
        files = counted(len(check.versions), "file")
        text = (
            f"{text.removesuffix('.')}. The archive has {files} only as an equal or better version."
        )
    if check.on_same_disk and not check.missing:
        is_all = check.on_same_disk == check.checked.files
        which = "them" if is_all else f"{check.on_same_disk:,} of them"
        text = (
            f"{text.removesuffix('.')}. But the archive has {which} only on the same disk as"
            " the source, so one failure of that disk would take both."
        )
    googles = {"in Google's bin": check.binned, "of Google's bookkeeping": check.bookkeeping}
    libraries = {
        "in a library's bin": check.in_library_bins,
        "that a library keeps for itself, such as previews and edit steps": check.of_libraries,
    }
    uncounted = (googles | libraries).items()
    if aside := [f"{counted(count, 'file')} {what}" for what, count in uncounted if count]:
        text = f"{text.removesuffix('.')}. That does not count {' and '.join(aside)}."
    if check.deleted:
        text = (
            f"{text.removesuffix('.')}. Wiping would lose {counted(check.deleted, 'file')} that you"
            " have deleted or edited in the archive."
        )
    for drive in drives:
        if drive.as_of:
            text = f"{text.removesuffix('.')}. {_away(drive, drive.as_of, similar=similar)}"
    if check.remembered and not check.missing:
        text = f"{text.removesuffix('.')}. Before you wipe, plug it in and ask again."
    # Each ends with a command, which no full stop may follow.
    return "\n".join([text, *(drive.doubt for drive in drives if drive.doubt)])


def _absent(check: BackupCheck) -> str:
    return f"a photo library lists {counted(check.absent, 'file')} that the source does not have"


def _away(drive: AskedDrive, as_of: str, *, similar: bool) -> str:
    day, _, time = as_of.partition("T")
    text = f"The drive {drive.name} is away, so its answer is as of {day} {time[:5]} UTC"
    if similar:
        text += ", and counts only exact copies"
    return f"{text}."


def _quick_answer(check: BackupCheck) -> str:
    """It has no word on wiping but to ask again, since nothing was confirmed."""
    files = counted(check.checked.files, "file")
    if missing := len(check.missing) - check.absent:
        lost = size(sum(file.size for file in check.missing))
        text = f"No copy in the archive of {missing:,} of {files} ({lost})"
    else:
        text = f"None of {files} seems to be missing"
    text += ", going by remembered checksums."
    if check.skipped:
        text += f" {counted(len(check.skipped), 'item')} could not be read."
    if check.left_out:
        text += f" Not checked: {', '.join(map(quote, check.left_out))}."
    return f"{text} Before you wipe, ask again without --quick."


def _answer(check: BackupCheck) -> str:
    files = counted(check.checked.files, "file")
    missing = len(check.missing) - check.absent
    if check.absent and not missing:
        return f"Not safe to wipe: {_absent(check)}."
    if check.unsure and check.unsure == missing:
        return (
            f"Not safe to wipe: for {check.unsure:,} of {files}, axdup cannot tell the archive's"
            " copy from the file itself, seen through a second mount."
        )
    if check.without_tags and check.without_tags == missing:
        count = f"{check.without_tags:,} of {files}"
        return f"Not safe to wipe: the archive lacks the names or tags of {count}."
    if check.missing:
        lost = size(sum(file.size for file in check.missing))
        count = f"{missing:,} of {files}"
        text = f"Not safe to wipe: no copy in the archive of {count} ({lost})."
        if check.skipped:
            text += f" {len(check.skipped):,} more could not be read."
        return text
    if check.skipped_in_source:
        unread = counted(check.skipped_in_source, "item")
        return f"Not safe to wipe: {unread} of the source could not be read."
    if check.remembered:
        return _from_memory(check)
    if check.filtered:
        return (
            f"The {files} that the filters let through are in the archive. Others were not checked."
        )
    if check.left_out:
        folders = ", ".join(map(quote, check.left_out))
        return f"A copy of each of {files} was found. Not checked: {folders}"
    if check.skipped:
        return f"A copy of each of {files} was found, but part of the archive could not be read."
    if check.names_left_behind:
        return f"Each of {files} is in the archive, but not every name and tag that it was given."
    if check.deleted:
        return "Nothing that you kept is missing."
    if check.versions:
        return f"All backed up: each of {files} is in the archive."
    return f"All backed up: each of {files} has a copy in the archive."


def _from_memory(check: BackupCheck) -> str:
    files = counted(check.checked.files, "file")
    if check.filtered:
        files = f"the {files} that the filters let through"
    text = (
        f"Nothing is missing, but for {check.remembered:,} of {files} the copy is only remembered."
    )
    if check.left_out:
        text += f" Not checked: {', '.join(map(quote, check.left_out))}"
    return text
