"""A scenario is a tree and a few commands. Its number and the seed decide all of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import NamedTuple

from bench.faults.backing_up import tree_to_back_up
from bench.faults.importing import tree_to_import
from bench.faults.places import TRAITS
from bench.faults.repairing import tree_to_repair
from bench.faults.retiring import tree_to_retire
from bench.faults.trees import Tree, changed_after_scan, random_tree, tree_to_carry
from bench.faults.verdicts import tree_to_judge, tree_with_names

LINKING = ("hardlink", "symlink", "reflink")
QUARANTINING = ("quarantine", "quarantine --quarantine")
ACTIONS = (*QUARANTINING, "trash", "delete", *LINKING)
CARRYING = ("quarantine --carry", "delete --carry")

IMPORTING = ("import", "import --move")
UNDO_ONLY = "undo --only"

# These scan and plan for real, and say whether a folder is safe to wipe.
VERDICTS = (
    "verdict of missing",
    "verdict of import",
    "verdict of import --move",
    "verdict of retire",
    "verdict of folders",
)

RETIRING_SHARE = 0.1  # of the others
NAMES_SHARE = 0.4  # of the verdicts


class Shares(NamedTuple):
    """Each is a share of the scenarios that those before it leave."""

    verdicts: float = 0.1
    repairing: float = 0.05
    importing: float = 0.1
    backing: float = 0.1
    carrying: float = 0.2
    picking: float = 0.1  # of all but the verdicts and repairs: these end with `undo --only`


class Command(NamedTuple):
    name: str  # an action of clean, purge, or undo
    seed: int = 0  # for a clean's report
    rescan: bool = False  # or work from the first scan, which is stale by now


@dataclass(frozen=True)
class Scenario:
    number: int
    place: str
    scanned: Tree
    tree: Tree  # as it is when the first command starts
    commands: list[Command]
    target: int  # the command that meets the fault
    aged: bool  # whether the files' ctimes are old enough to be trusted
    has_renameat2: bool
    carries: bool

    @property
    def imports(self) -> bool:
        return self.commands[0].name in IMPORTING

    @property
    def judges(self) -> bool:
        return self.commands[0].name in VERDICTS

    @property
    def retires(self) -> bool:
        return self.commands[0].name == "retire"

    @property
    def repairs(self) -> bool:
        return self.commands[0].name == "repair"

    @property
    def backs_up(self) -> bool:
        return self.commands[0].name == "backup"


def make_scenario(seed: int, number: int, places: Sequence[str], shares: Shares) -> Scenario:
    scenario = _plain_scenario(seed, number, places, shares)
    rng = Random(f"{seed} {number} picks")
    if scenario.judges or scenario.repairs or rng.random() >= shares.picking:
        return scenario
    commands = [command for command in scenario.commands if command.name != "undo"]
    commands.append(Command(UNDO_ONLY, rng.getrandbits(32)))
    target = rng.choice([0, len(commands) - 1, len(commands) - 1])
    return replace(scenario, commands=commands, target=target)


def _plain_scenario(seed: int, number: int, places: Sequence[str], shares: Shares) -> Scenario:
    rng = Random(f"{seed} {number}")
    place = places[number % len(places)]
    if Random(f"{seed} {number} verdicts").random() < shares.verdicts:
        has_names = Random(f"{seed} {number} names").random() < NAMES_SHARE
        return (_carrying_names if has_names else _judging)(rng, number, place)
    if Random(f"{seed} {number} repairs").random() < shares.repairing:
        return _repairing(rng, number, place)
    if Random(f"{seed} {number} imports").random() < shares.importing:
        return _importing(rng, number, place)
    if Random(f"{seed} {number} backups").random() < shares.backing:
        return _backing_up(rng, number, place)
    actions = [action for action in ACTIONS if action != "reflink"]
    if place == "xfs":
        actions += ["reflink"] * len(actions)
    carries = Random(f"{seed} {number} carries").random() < shares.carrying
    if not carries and Random(f"{seed} {number} retires").random() < RETIRING_SHARE:
        return _retiring(rng, number, place)
    if carries:
        actions = [*CARRYING, *CARRYING]
    scanned = (tree_to_carry if carries else random_tree)(rng, TRAITS[place])
    tree = changed_after_scan(rng, scanned, TRAITS[place]) if rng.random() < 0.3 else scanned

    commands = [Command(rng.choice(actions), rng.getrandbits(32))]
    for _ in range(rng.choice([0, 0, 1, 1, 1, 2, 3, 4])):
        names = ["undo"] * 3 + rng.sample(actions, 3)
        if any(command.name in (*QUARANTINING, *CARRYING) for command in commands):
            names += ["purge"] * 4
        commands.append(Command(rng.choice(names), rng.getrandbits(32), rng.random() < 0.7))
    target = rng.choice([rng.randrange(len(commands)), len(commands) - 1])
    aged, has_renameat2 = rng.random() < 0.7, rng.random() < 0.5
    return Scenario(number, place, scanned, tree, commands, target, aged, has_renameat2, carries)


def _judging(rng: Random, number: int, place: str) -> Scenario:
    """The first command moves nothing, and leaves its digests for the second to remember."""
    tree = tree_to_judge(rng, TRAITS[place])
    names = rng.choice(VERDICTS[:2]), rng.choice(VERDICTS)
    commands = [Command(name, rng.getrandbits(32)) for name in names]
    return Scenario(number, place, tree, tree, commands, 1, True, rng.random() < 0.5, False)


def _carrying_names(rng: Random, number: int, place: str) -> Scenario:
    """A real import writes and merges sidecars, and the next command relies on them."""
    tree, first = tree_with_names(rng, TRAITS[place]), rng.choice(VERDICTS[1:3])
    later = rng.choice([*VERDICTS[:4], "undo"] if first == VERDICTS[1] else ["purge", "undo"])
    commands = [Command(name, rng.getrandbits(32)) for name in (first, later)]
    target = rng.choice([0, 0, 1])
    return Scenario(number, place, tree, tree, commands, target, True, rng.random() < 0.5, True)


def _retiring(rng: Random, number: int, place: str) -> Scenario:
    tree = tree_to_retire(rng, TRAITS[place])
    later = rng.choice(["", "retire", "undo", "purge", "purge undo", "retire purge"]).split()
    commands = [Command(name, rng.getrandbits(32)) for name in ("retire", *later)]
    target, aged = rng.randrange(len(commands)), rng.random() < 0.7
    return Scenario(number, place, tree, tree, commands, target, aged, rng.random() < 0.5, False)


def _repairing(rng: Random, number: int, place: str) -> Scenario:
    tree = tree_to_repair(rng, TRAITS[place])
    later = rng.choice(["", "repair", "undo", "purge", "purge undo", "undo repair"]).split()
    commands = [Command(name, rng.getrandbits(32)) for name in ("repair", *later)]
    target, aged = rng.randrange(len(commands)), rng.random() < 0.7
    return Scenario(number, place, tree, tree, commands, target, aged, rng.random() < 0.5, False)


def _backing_up(rng: Random, number: int, place: str) -> Scenario:
    tree = tree_to_back_up(rng, TRAITS[place])
    later, target = rng.choice(
        [("", 0), ("backup", 0), ("backup", 0), ("undo", 1), ("purge", 1), ("purge undo", 2)]
    )
    commands = [Command(name, rng.getrandbits(32)) for name in ("backup", *later.split())]
    aged, has_renameat2 = rng.random() < 0.7, rng.random() < 0.5
    return Scenario(number, place, tree, tree, commands, target, aged, has_renameat2, False)


def _importing(rng: Random, number: int, place: str) -> Scenario:
    tree, name = tree_to_import(rng, TRAITS[place]), rng.choice(IMPORTING)
    names, target = rng.choice(
        [([name], 0), ([name, name], 0), ([name, "undo"], 1), ([name, "purge", "undo"], 2)]
    )
    commands = [Command(name, rng.getrandbits(32)) for name in names]
    aged, has_renameat2 = rng.random() < 0.7, rng.random() < 0.5
    return Scenario(number, place, tree, tree, commands, target, aged, has_renameat2, False)
