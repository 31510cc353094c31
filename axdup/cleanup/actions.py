"""What is done to a copy that has just been proved equal to its keeper. Each is atomic."""

import errno
import fcntl
import os
import struct

from axdup.cleanup import files
from axdup.cleanup.journal import Intent
from axdup.cleanup.verify import Pair, Refused

_FIDEDUPERANGE = 0xC0189436
_DEDUPE_REQUEST = struct.Struct("QQHHI" + "qQQiI")  # the source's range, and one destination
_DEDUPE_STEP = 2**24  # file systems do no more in one call


def check(action: str, pair: Pair) -> None:
    """Refuse, before anything is written, what the action cannot do faithfully."""
    copy, keeper = pair.copy.status, pair.keeper.status
    if action == "hardlink":
        if copy.st_dev != keeper.st_dev:
            raise Refused("Its keeper is on another file system")
        if (copy.st_uid, copy.st_gid, copy.st_mode) != (
            keeper.st_uid,
            keeper.st_gid,
            keeper.st_mode,
        ):
            raise Refused("Its owner or mode differs from its keeper's")


def act(action: str, pair: Pair, intent: Intent) -> None:
    if intent.stored:
        files.move(intent.path, intent.stored, intent, pair.confirm)
    elif action == "delete":
        os.unlink(intent.path)
    elif action == "trash":
        from send2trash import send2trash

        send2trash(os.fsencode(intent.path))
    elif action == "reflink":
        _share_blocks(pair)
    else:
        _link(action, pair, intent)


def _link(action: str, pair: Pair, intent: Intent) -> None:
    try:
        if action == "symlink":
            os.symlink(intent.keeper, intent.temporary)
        else:
            os.link(intent.keeper, intent.temporary, follow_symlinks=False)
        if not os.path.samestat(os.stat(intent.temporary), pair.keeper.status):
            raise Refused("Its keeper changed while it was being checked")
        os.replace(intent.temporary, intent.path)
    finally:
        files.discard(intent.temporary)


def _share_blocks(pair: Pair) -> None:
    """The kernel compares the bytes again under its own lock, and the file keeps its metadata."""
    offset, size = 0, pair.copy.status.st_size
    while offset < size:
        length = min(_DEDUPE_STEP, size - offset)
        request = _DEDUPE_REQUEST.pack(
            offset, length, 1, 0, 0, pair.copy.descriptor, offset, 0, 0, 0
        )
        try:
            reply = fcntl.ioctl(pair.keeper.descriptor, _FIDEDUPERANGE, request)
            *_, done, status, _ = _DEDUPE_REQUEST.unpack(reply)
            if status < 0:
                raise OSError(-status, os.strerror(-status))
        except OSError as error:
            if error.errno in (errno.EOPNOTSUPP, errno.ENOTTY, errno.EINVAL):
                raise Refused("Reflinks are not supported on its file system") from None
            raise
        if status or not done:
            raise Refused("It no longer equals its keeper")
        offset += done
