"""Prove that a keeper is another file than its copy, and only then take the copy away.

Device and inode numbers cannot: a second mount, a server that follows symlinks, or another
spelling on exFAT gives one file two sets of them.
"""

import os

from axdup.change.compare_with_keeper import Pair
from axdup.fs import pools
from axdup.fs.aliases import Aliases, Relation
from axdup.fs.atomic import delete_closed, rename_new
from axdup.fs.errors import Refused
from axdup.fs.opened import Gone, status_at
from axdup.fs.spelling import folded, true_path

_ONE_FILE = "It is the same file as its keeper, under another path"


def require_two_files(path: str, keeper: str, aliases: Aliases) -> None:
    """What can be seen without touching either. It spares most files the test below."""
    relayed = aliases.is_relayed(path) or aliases.is_relayed(keeper)
    if relayed and aliases.relation(path, keeper) is Relation.SAME:
        raise Refused(_ONE_FILE)
    if aliases.may_be_two_spellings(path, keeper):
        raise Refused(_ONE_FILE)


def require_nothing_hidden(path: str, aliases: Aliases) -> None:
    """The one file that was compared must be all that the path stands for."""
    mount = aliases.mount_holding(path)
    if pools.is_silent_pool(mount):
        raise Refused("Its pool does not tell whether it stands for several files")
    if pools.may_be_pool(mount):
        pools.require_one_file(path)


def require_two_files_to_carry(path: str, keeper: str, aliases: Aliases) -> None:
    """Carrying comes before the proof. Two views of one sidecar may differ while one is cached."""
    require_two_files(path, keeper, aliases)
    if folded(path) == folded(keeper) and true_path(path) == true_path(keeper):
        raise Refused(_ONE_FILE)


def require_keeper_apart(pair: Pair, aside: str) -> None:
    """The copy has just been given the fresh name `aside`, and the keeper must not have noticed.

    A mount may remember an old name for a while, but it has to ask for one that it never saw.
    """
    keeper_folder, keeper_name = os.path.split(pair.keeper.path)
    marker = os.path.join(keeper_folder, os.path.basename(aside))
    if keeper_name == os.path.basename(pair.copy.path) and status_at(marker):
        raise Refused(_ONE_FILE)
    try:
        pair.open_keeper_again()
    except Gone:
        raise Refused("Its keeper went away along with it, so they may be one file") from None


def set_aside(pair: Pair, aside: str) -> None:
    """Until the keeper is proved to be another file, the copy's bytes stay under a second name.

    After any failure or kill, `recovery.put_back` gives them their own name again.
    """
    rename_new(pair.copy.path, aside)
    pair.copy.follow(aside)  # an editor may have saved a new file under the name just now
    require_keeper_apart(pair, aside)


def delete_copy(pair: Pair, aside: str) -> None:
    set_aside(pair, aside)
    pair.copy.close()  # NFS and FUSE would keep an open file, under a hidden name
    delete_closed(aside)
