"""The file systems that a tree may lie on."""

import os
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from bench import mounts

_TREE = "photographs"
_spellings = count(2)


@dataclass(frozen=True)
class Traits:
    """What a tree may hold there. An undo cannot bring back what a mount does not show."""

    modes: bool = True
    symlinks: bool = True
    hard_links: bool = True
    xattrs: bool = True
    any_name: bool = True
    tick_ns: int = 1
    follows_symlinks: bool = False


TRAITS = {
    "tmpfs": Traits(),
    "xfs": Traits(),
    "bindfs": Traits(),
    "sshfs": Traits(hard_links=False, xattrs=False, tick_ns=10**9),
    "sshfs-follow": Traits(hard_links=False, xattrs=False, tick_ns=10**9, follows_symlinks=True),
    "exfat": Traits(
        modes=False,
        symlinks=False,
        hard_links=False,
        xattrs=False,
        any_name=False,
        tick_ns=2 * 10**9,
    ),
}


@dataclass(frozen=True)
class Place:
    name: str
    backing: Path
    second_mount: Path | None = None

    def tree(self, case: str) -> str:
        """Each case has a folder of its own, so that no mount remembers an earlier one."""
        return f"{self.backing}/{case}/{_TREE}"

    def views(self, case: str) -> list[str]:
        """The paths under which a scan would see the tree."""
        if self.name == "exfat":
            return [self.tree(case), f"{self.backing}/{case}/{_TREE.title()}"]
        if self.second_mount:
            return [self.tree(case), f"{self.second_mount}/{case}/{_TREE}"]
        return [self.tree(case)]

    def truth(self, case: str) -> str:
        """A path to the tree that no cache answers for: on exFAT, a spelling not used before."""
        if self.name != "exfat":
            return self.tree(case)
        bits = 2 + next(_spellings) % (2 ** len(_TREE) - 2)
        letters = (letter.upper() if bits >> n & 1 else letter for n, letter in enumerate(_TREE))
        return f"{self.backing}/{case}/{''.join(letters)}"


def open_place(name: str, backing: Path, stack: ExitStack) -> Place:
    view = Path(f"{backing}-view")
    if name in ("xfs", "exfat"):
        stack.enter_context(mounts.loop_disk(name, Path(f"{backing}.img"), backing))
        return Place(name, backing)
    os.mkdir(backing)
    if name == "tmpfs":
        return Place(name, backing)
    if name == "bindfs":
        return Place(name, backing, stack.enter_context(mounts.bindfs(backing, view)))
    options = ["follow_symlinks"] if TRAITS[name].follows_symlinks else []
    return Place(name, backing, stack.enter_context(mounts.sshfs(backing, view, *options)))
