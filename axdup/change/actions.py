"""What is done to a copy that has just been shown to equal its keeper.

Until the keeper is proved to be another file, the copy's bytes stay under a second name beside it.
After any failure or kill, `recovery.put_back` gives them their own name again.
"""

import errno
import os

from axdup.change import files, proof
from axdup.change.journal import Intent
from axdup.change.verify import Pair
from axdup.fs.aliases import Aliases
from axdup.fs.atomic import rename_new
from axdup.fs.errors import Refused
from axdup.fs.mounts import mount_of
from axdup.fs.reflinks import share_blocks
from axdup.fs.trash import move_to_trash

_LINK_NOT_SHOWN = "Its file system does not show that a link leads to its keeper"


class TooManyLinks(Refused):
    """The keeper has as many hard links as its file system allows."""


def check(action: str, pair: Pair, aliases: Aliases) -> None:
    """Refuse, before anything is written, what the action cannot do faithfully."""
    copy, keeper = pair.copy.status, pair.keeper.status
    if action != "hardlink":
        return
    if copy.st_dev != keeper.st_dev:
        raise Refused("Its keeper is on another file system")
    if (copy.st_uid, copy.st_gid, copy.st_mode) != (keeper.st_uid, keeper.st_gid, keeper.st_mode):
        raise Refused("Its owner or mode differs from its keeper's")
    # Its keeper may be a symlink in disguise, and a link to that could not be seen or removed.
    folder = os.path.dirname(pair.keeper.path)
    if aliases.is_relayed(pair.keeper.path) and mount_of(folder).type == "fuse.sshfs":
        raise Refused(_LINK_NOT_SHOWN)


def act(action: str, pair: Pair, intent: Intent) -> None:
    if intent.stored:
        _quarantine(pair, intent, intent.stored)
    elif action == "delete":
        delete(pair, intent.aside)
    elif action == "trash":
        _set_aside(pair, intent.aside)
        rename_new(intent.aside, intent.path)  # the trash notes the name that a file had
        move_to_trash(intent.path)
    elif action == "reflink":
        share_blocks(pair.keeper.descriptor, pair.copy.descriptor, intent.size)
    else:
        _replace_with_link(action, pair, intent)


def delete(pair: Pair, aside: str) -> None:
    _set_aside(pair, aside)
    pair.copy.close()  # NFS and FUSE would keep an open file, under a hidden name
    os.unlink(aside)


def _set_aside(pair: Pair, aside: str) -> None:
    rename_new(pair.copy.path, aside)
    pair.copy.follow(aside)  # an editor may have saved a new file under the name just now
    proof.require_keeper_apart(pair, aside)


def _quarantine(pair: Pair, intent: Intent, stored: str) -> None:
    _set_aside(pair, intent.aside)
    try:
        rename_new(intent.aside, stored)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        rename_new(intent.aside, intent.path)  # copying takes long, and a kill may come meanwhile
        pair.copy.follow(intent.path)
        files.write_copy(pair.copy, stored, intent)
        pair.copy.require_untouched()
        delete(pair, intent.aside)


def _replace_with_link(action: str, pair: Pair, intent: Intent) -> None:
    """The name is never missing, so the copy is given a second name in place of a new one."""
    _make_link(action, pair, intent)
    try:
        os.link(intent.path, intent.aside, follow_symlinks=False)
    except OSError:  # the file system has no hard links, or the file is someone else's
        files.discard(intent.temporary)
        files.write_copy(pair.copy, intent.aside, intent)
        _make_link(action, pair, intent)
    proof.require_keeper_apart(pair, intent.aside)
    pair.copy.follow(intent.path)
    pair.copy.close()  # to rename over an open file, SMB first unlinks it
    os.replace(intent.temporary, intent.path)
    pair.keeper.follow(intent.keeper)
    proof.require_keeper_apart(pair, intent.aside)
    os.unlink(intent.aside)


def _make_link(action: str, pair: Pair, intent: Intent) -> None:
    if action == "symlink":
        os.symlink(intent.keeper, intent.temporary)
        if os.readlink(intent.temporary) != intent.keeper:
            raise Refused("Its file system does not keep a symlink as it is made")
    else:
        try:
            os.link(intent.keeper, intent.temporary, follow_symlinks=False)
        except OSError as error:
            if error.errno == errno.EMLINK:
                raise TooManyLinks("Its keeper can have no more hard links") from None
            raise
    pair.keeper.follow(intent.keeper)
    if not os.path.samestat(os.stat(intent.temporary), pair.keeper.status):
        raise Refused(_LINK_NOT_SHOWN)
