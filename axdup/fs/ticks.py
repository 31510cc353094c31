"""How finely a file's times tell its changes apart."""

import time

_SECOND = 1_000_000_000


def is_settled(stamp: int, read_at: int) -> bool:
    """A second write within the same timestamp tick would leave no trace in a file's times."""
    tick = _SECOND // 20 if stamp % _SECOND else 3 * _SECOND
    return stamp < read_at - tick or stamp > time.time_ns() + tick
