"""The answers of `axdup drives`, as text and as JSON."""

from collections.abc import Iterator, Sequence

from axdup.backups.refresh_drive import DriveStatus, DriveUpdate
from axdup.display import command_line, counted, quote, size
from axdup.model import json_text
from axdup.model.drives import changes_text, update_command
from axdup.model.report import skipped_lines

_ROW = "{:{width}}  {:10}  {:>9}  {:>10}  {:10}  {:10}  {}\n"


def render_text(drives: Sequence[DriveStatus]) -> Iterator[str]:
    if not drives:
        yield "No drives yet. Run `axdup drives add NAME PATH`.\n"
        return
    width = max(len("Drive"), *(len(drive.name) for drive in drives))
    yield _ROW.format(
        "Drive", "Status", "Files", "Size", "Updated", "Verified", "Path", width=width
    )
    for drive in drives:
        yield _ROW.format(
            drive.name,
            "plugged in" if drive.online else "away",
            f"{drive.files:,}",
            size(drive.bytes),
            _day(drive.updated),
            _day(drive.verified),
            quote(drive.path),
            width=width,
        )
    if remarks := [f"{drive.name}: {remark}\n" for drive in drives for remark in _remarks(drive)]:
        yield "\n"
        yield from remarks


def _day(time: str | None) -> str:
    return time.partition("T")[0] if time else "never"


def _remarks(drive: DriveStatus) -> Iterator[str]:
    update = update_command(drive.name)
    if drive.doubt:
        yield drive.doubt
    if not drive.updated:
        yield f"It has not been read to the end. To go on, run: {update}"
    if drive.damaged:
        verify = command_line(["axdup", "verify", drive.name])
        yield f"It has {counted(drive.damaged, 'damaged file')}. For details, run: {verify}"
    if drive.unexplained:
        yield (
            f"It has {counted(drive.unexplained, 'file')} with an unexplained change."
            f" If you edited one, run: {update} --accept PATH"
        )
    if drive.unread:
        unread = counted(drive.unread, "file or folder", "files or folders")
        yield f"{unread} could not be read. What was not read does not count as a copy."
    if drive.verified and drive.unverified:
        yield f"It has {counted(drive.unverified, 'newer file')} not yet verified."
    if drive.same_disk:
        yield f"It is on the same disk as {', '.join(drive.same_disk)}, so they count as one copy."


def render_update_text(update: DriveUpdate) -> Iterator[str]:
    drive = update.drive
    yield from (f"Warning: {warning}\n" for warning in update.warnings)
    yield f"The drive {drive.name}, at {quote(drive.path)}, has"
    yield f" {counted(drive.files, 'file')} ({size(drive.bytes)}).\n"
    changes = changes_text(update.moved, update.changed, update.new, update.deleted)
    yield f"{changes or 'No changes'}. Read {size(update.bytes_read)}.\n"
    for title, files in ("Damaged", update.damaged), ("Unexplained", update.unexplained):
        yield from (f"{title}: {quote(file.path)}: {file.reason}\n" for file in files)
    yield from (f"{remark}\n" for remark in _remarks(drive))
    yield from skipped_lines(update.skipped)


def render_json(drives: Sequence[DriveStatus]) -> Iterator[str]:
    return json_text.document("axdup-drives", drives=list(drives))


def render_update_json(update: DriveUpdate) -> Iterator[str]:
    return json_text.document(
        "axdup-drives",
        drives=[update.drive],
        stats=json_text.pick(
            update, "added", "changed", "removed", "moved", "new", "deleted", "bytes_read"
        ),
        skipped=update.skipped,
        warnings=list(update.warnings),
        damaged=update.damaged,
        unexplained=update.unexplained,
    )
