"""What tells decay from an edit, for both an update and `verify`, and the words for it."""

from axdup.model.display import quote

OTHER_BYTES = "its bytes have changed, though its size and times have not"
OTHER_SIZE = "its size has changed, though its times have not"
MOVED = "it was moved and has other bytes, though it kept its date"
UNREADABLE = "the disk cannot read it"
UNOPENABLE = "its file system cannot open it"

_QUARTER_HOUR = 15 * 60 * 10**9
_WIDEST_SHIFT = 26 * 4 * _QUARTER_HOUR


def cause_of(old_size: int, new_size: int) -> str:
    """For a file that has other bytes, although nothing wrote to it."""
    return OTHER_BYTES if new_size == old_size else OTHER_SIZE


def is_same_date(mtime_ns: int, other_mtime_ns: int) -> bool:
    """FAT stores local times, so a change of time zone shifts every file's."""
    shift = abs(mtime_ns - other_mtime_ns)
    return shift <= _WIDEST_SHIFT and shift % _QUARTER_HOUR == 0


def taken_for_an_edit(path: str) -> str:
    return f"{quote(path)} has other bytes, but kept its date. That was taken for an edit."
