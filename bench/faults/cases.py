"""Run one case: a scenario, with at most one fault."""

import errno
import gc
import os
import shutil
import tempfile
import time
import traceback
from collections.abc import Callable
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import Path
from random import Random

from bench import mounts
from bench.faults import adapter
from bench.faults.calls import KILLED, Calls, Fault
from bench.faults.importing import ImportOracle, Step, families_to_import
from bench.faults.oracle import CarryingOracle, Excuses, Oracle, Violation
from bench.faults.places import TRAITS, Place, open_place
from bench.faults.repairing import RepairOracle, mendings_in
from bench.faults.reports import kept_in_first_view, random_claims, versions_in
from bench.faults.retiring import ARCHIVE, OLD, RetiringOracle
from bench.faults.scenarios import ACTIONS, CARRYING, IMPORTING, LINKING, Command, Scenario
from bench.faults.trees import build, read_tree

_HOUR_NS = 3600 * 10**9


@dataclass
class Outcome:
    steps: list[tuple[str, int]] = field(default_factory=list)  # of the target command
    struck: bool = False
    changed: bool = False
    violation: Violation | None = None


class Bench:
    """The folders and mounts of one process. It takes over that process's calls, clock and home."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._folder = self._temporary(Path("/dev/shm"))
        try:
            self._elsewhere = stack.enter_context(mounts.tmpfs(self._folder / "elsewhere"))
        except mounts.CannotMount:
            self._elsewhere = self._temporary(Path("/var/tmp"))  # slower
        self._places: dict[str, Place] = {}
        self._numbers = count()
        self._aged = False
        self._home = self._folder / "home"
        self._home.mkdir()
        os.environ.update(HOME=str(self._home), XDG_DATA_HOME=str(self._home / "data"))
        now = time.time_ns
        time.time_ns = lambda: now() + (_HOUR_NS if self._aged else 0)
        self.calls = Calls((f"{self._folder}/", f"{self._elsewhere}/", "/proc/self/fd/"))
        self.calls.install()
        gc.freeze()  # a fork then copies fewer pages

    def _temporary(self, parent: Path) -> Path:
        folder = tempfile.TemporaryDirectory(prefix="faults.", dir=parent)
        return Path(self._stack.enter_context(folder)).resolve()

    def run(self, scenario: Scenario, fault: Fault | None) -> Outcome:
        if scenario.place not in self._places:
            folder = self._folder / f"disk{next(self._numbers)}"
            self._places[scenario.place] = open_place(scenario.place, folder, self._stack)
        place, case = self._places[scenario.place], str(next(self._numbers))
        self._aged = scenario.aged
        adapter.watch_renames(self.calls, has_renameat2=scenario.has_renameat2)
        state, elsewhere = f"{self._folder}/state{case}", f"{self._elsewhere}/{case}"
        os.mkdir(elsewhere)
        build(place.tree(case), scenario.tree)
        runner = _Case(scenario, place, case, adapter.Axdup(state), elsewhere, self.calls)
        try:
            runner.run(fault)
        except Violation as violation:
            runner.outcome.violation = violation
        except OSError as error:
            # exfat-fuse aborts if a file is deleted while it is open under another spelling.
            if error.errno not in (errno.ENOTCONN, errno.ECONNABORTED):
                raise
            runner.outcome.violation = Violation("the file system's driver died", error)
            del self._places[scenario.place]
        trashes = self._home / "data", place.backing / f".Trash-{os.getuid()}"
        for used in state, elsewhere, f"{place.backing}/{case}":
            shutil.rmtree(used, ignore_errors=True)
        if any(command.name == "trash" for command in scenario.commands):
            # Only the files: a second mount would remember folders that are gone.
            for parent, _, names in (found for trash in trashes for found in os.walk(trash)):
                for name in names:
                    with suppress(FileNotFoundError):
                        os.unlink(f"{parent}/{name}")
        return runner.outcome


class _Case:
    def __init__(
        self,
        scenario: Scenario,
        place: Place,
        case: str,
        axdup: adapter.Axdup,
        elsewhere: str,
        calls: Calls,
    ) -> None:
        self._scenario, self._axdup, self._calls = scenario, axdup, calls
        self._views, self._elsewhere = place.views(case), elsewhere
        self._truth = partial(place.truth, case)
        self._oracle = (CarryingOracle if scenario.carries else Oracle)(self._truth())
        if scenario.retires:
            purges = any(command.name == "purge" for command in scenario.commands)
            self._oracle = RetiringOracle(self._truth(), purges=purges)
        if scenario.imports:
            self._oracle = ImportOracle(self._truth())
        if scenario.repairs:
            self._oracle = RepairOracle(self._truth())
        self._steps: list[list[Step]] = []  # of the last import
        self.outcome = Outcome()

    def run(self, fault: Fault | None) -> None:
        scenario, outcome = self._scenario, self.outcome
        refused: set[str] = set()
        for number, command in enumerate(scenario.commands):
            work = self._work(command)
            if number != scenario.target:
                self._attempt(work)
            elif fault and fault.kind == "kill":
                outcome.struck = self._killed(work, fault)
            else:
                with self._calls.watching(fault):
                    self._attempt(work)
                self._calls.release()
                refused = self._calls.refused
                outcome.steps, outcome.struck = self._calls.steps, self._calls.struck
            removes = command.name in (*ACTIONS, *CARRYING) and command.name not in LINKING
            removes |= command.name in ("retire", "import --move")
            if isinstance(self._oracle, RepairOracle):
                self._oracle.has_purged |= command.name == "purge"
            self._oracle.after_command(self._truth(), removes=removes, faulted=outcome.struck)
            hit = outcome.struck and number == scenario.target
            if isinstance(self._oracle, RepairOracle) and command.name == "repair" and not hit:
                self._oracle.after_unharmed_repair()
            if isinstance(self._oracle, ImportOracle) and command.name in IMPORTING:
                kind, moves = fault.kind if fault and hit else None, "--move" in command.name
                self._oracle.after_import(self._steps, moves=moves, fault=kind)
            outcome.changed = self._oracle.ever_changed
        for _ in scenario.commands:
            if self._axdup.can_undo():
                with self._calls.watching(None) if self._calls.trace else nullcontext():
                    self._attempt(self._axdup.undo)
        self._oracle.after_undoing_all(self._truth(), self._elsewhere, self._excuses(refused))

    def _excuses(self, refused: set[str]) -> Excuses:
        had_links = any(entry.same_as for entry in self._scenario.tree.values())
        cannot_link = bool(refused & {"link EPERM", "link EMLINK"}) or len(self._views) > 1
        # A link to a file with other bytes, made since the scan, is in no group of the report.
        scanned = self._scenario.scanned
        unknown_link = any(
            entry.same_as and entry.content != scanned[name].content
            for name, entry in self._scenario.tree.items()
        )
        return Excuses(
            empty_folders=any(call.startswith("rmdir") for call in refused),
            hard_links=(had_links and cannot_link) or unknown_link,
        )

    def _work(self, command: Command) -> Callable[[], None]:
        if command.name == "undo":
            return self._axdup.undo
        if command.name == "purge":
            return self._axdup.purge
        if command.name == "repair":
            mendings = mendings_in(self._oracle.tree)
            return partial(self._axdup.repair, mendings, self._views[0], self._views[-1])
        if command.name == "retire":
            # The last view may be a second mount, which also shows the folder itself.
            archive = Random(command.seed).choice([f"{self._views[0]}/{ARCHIVE}", self._views[-1]])
            return partial(self._axdup.retire, f"{self._views[0]}/{OLD}", [archive])
        if command.name in IMPORTING:
            self._axdup.recover()
            self._steps = families_to_import(read_tree(self._truth()))
            views, move = (self._views[0], self._views[-1]), "--move" in command.name
            return partial(self._axdup.bring_in, self._steps, *views, move=move)
        tree = self._oracle.tree if command.rescan else self._scenario.scanned
        follow = TRAITS[self._scenario.place].follows_symlinks
        claims = random_claims(Random(command.seed), tree, self._views, follow=follow)
        if command.name == "symlink":
            claims = kept_in_first_view(claims, self._views)
        action, _, option = command.name.partition(" ")
        to = self._elsewhere if option == "--to" else None
        if self._calls.trace:
            print(*map(ascii, claims), sep="\n")
        if option == "--carry":
            versions = versions_in(Random(command.seed), tree, self._views)
            return partial(self._axdup.carry, self._views, claims, action, versions)
        return partial(self._axdup.clean, self._views, claims, action, to)

    def _attempt(self, work: Callable[[], None]) -> None:
        try:
            work()
        except adapter.EXPLAINED:
            pass
        except Exception as error:
            raise Violation("a traceback", traceback.format_exc(-3)) from error

    def _killed(self, work: Callable[[], None], fault: Fault) -> bool:
        """In a child process, which runs no clean-up code when it dies."""
        if child := os.fork():
            code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            if code not in (0, KILLED):
                raise Violation("a traceback", f"exit code {code}")
            return code == KILLED
        code = 1
        try:
            with self._calls.watching(fault):
                self._attempt(work)
            code = 0
        finally:
            os._exit(code)
