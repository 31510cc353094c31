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
from bench.faults import adapter, journals
from bench.faults.backing_up import BackupOracle, changes_to_mirror
from bench.faults.calls import KILLED, Calls, Fault
from bench.faults.decay import DecayOracle, decay, files_that_can_decay
from bench.faults.importing import CARD, ImportOracle, Step, families_to_import
from bench.faults.oracle import CarryingOracle, Excuses, Oracle, Violation
from bench.faults.places import TRAITS, Place, open_place
from bench.faults.repairing import RepairOracle, mendings_in
from bench.faults.reports import kept_in_first_view, random_claims, versions_in
from bench.faults.retiring import ARCHIVE, OLD, RetiringOracle
from bench.faults.scenarios import (
    ACTIONS,
    CARRYING,
    IMPORTING,
    LINKING,
    UNDO_ONLY,
    Command,
    Scenario,
)
from bench.faults.trees import build, read_tree
from bench.faults.verdicts import NamesOracle, VerdictOracle, require_safe_to_wipe

_HOUR_NS = 3600 * 10**9


@dataclass
class Outcome:
    steps: list[tuple[str, int]] = field(default_factory=list)  # of the target command
    faults_of_the_disk: list[Fault] = field(default_factory=list)  # that it could have met
    said_safe: int = 0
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
        folders = f"{self._folder}/", f"{self._elsewhere}/", "/proc/self/fd/"
        self.calls = Calls(folders, states=f"{self._folder}/state")
        self.calls.install()
        adapter.prepare_for_many_runs()
        gc.freeze()  # a fork then copies fewer pages

    def _temporary(self, parent: Path) -> Path:
        folder = tempfile.TemporaryDirectory(prefix="faults.", dir=parent)
        return Path(self._stack.enter_context(folder)).resolve()

    def run(self, scenario: Scenario, fault: Fault | None) -> Outcome:
        if scenario.place not in self._places:
            folder = self._folder / f"disk{next(self._numbers)}"
            self._places[scenario.place] = open_place(scenario.place, folder, self._stack)
            adapter.note_new_mount()
        place, case = self._places[scenario.place], str(next(self._numbers))
        self._aged = scenario.aged
        self.calls.cache.clear()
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
        if scenario.backs_up:
            self._oracle = BackupOracle(self._truth())
        if scenario.judges:
            self._oracle = (NamesOracle if scenario.carries else VerdictOracle)(self._truth())
        self._after_decay: DecayOracle | None = None
        self._loss = ""  # what has happened to a journal
        self._steps: list[list[Step]] = []  # of the last import
        self._refused: set[str] = set()
        self.outcome = Outcome()

    def run(self, fault: Fault | None) -> None:
        for number, command in enumerate(self._scenario.commands):
            work = self._work(command)
            self._between_commands(number, fault)
            before, self._axdup.safe_to_wipe = self._oracle.tree, []
            hit = False
            if number == self._scenario.target:
                hit = self._run_target(work, fault)
            else:
                self._attempt(work)
            if self._after_decay:
                self._after_decay.after_command(self._truth(), self._was_told)
            else:
                self._judge(command, fault if hit else None)
            if folders := [self._name_of(path) for path in self._axdup.safe_to_wipe]:
                self.outcome.said_safe += 1
                with_names = "import" in command.name
                require_safe_to_wipe(folders, before, self._oracle.tree, with_names=with_names)
            self.outcome.changed = self._oracle.ever_changed
        self._between_commands(len(self._scenario.commands), fault)
        with self._calls.watching(None) if self._calls.trace else nullcontext():
            self._undo_all()

    def _run_target(self, work: Callable[[], None], fault: Fault | None) -> bool:
        """Whether the fault struck it."""
        outcome, calls = self.outcome, self._calls
        if fault and fault.is_between_commands and not calls.trace:
            self._attempt(work)
            return False
        if fault and fault.kind == "kill":
            outcome.struck = self._killed(work, fault)
            return outcome.struck
        with calls.watching(fault):
            self._attempt(work)
        calls.release()
        self._refused, outcome.steps = calls.refused, calls.steps
        outcome.faults_of_the_disk += (
            Fault(kind, "write", number) for number in calls.copies for kind in ("decay", "stale")
        )
        outcome.struck |= calls.struck
        return calls.struck

    def _between_commands(self, done: int, fault: Fault | None) -> None:
        """Strike if the time has come. A case without a fault notes what could strike."""
        if not fault:
            files = files_that_can_decay(self._truth(), self._elsewhere)
            self.outcome.faults_of_the_disk += (
                Fault(kind, "file", done, str(number))
                for number in range(len(files))
                for kind in ("decay", "stale")
            )
            self.outcome.faults_of_the_disk += (
                Fault("journal", how, done, number)
                for number in self._axdup.journal_files()
                for how in journals.LOSSES
            )
        elif not fault.is_between_commands or fault.number != done:
            return
        elif fault.call == "file":
            self._decay(int(fault.detail), is_cached=fault.kind == "stale")
        elif files_of_journal := self._axdup.journal_files().get(fault.detail):
            journals.lose(files_of_journal, fault.call)
            self._loss, self.outcome.struck = fault.call, True

    def _decay(self, number: int, *, is_cached: bool) -> None:
        # In the first view, since exFAT has a cache for each spelling.
        files = files_that_can_decay(self._views[0], self._elsewhere)
        if number >= len(files):
            return
        if self._calls.trace:
            print(f"  FAULT {files[number]!a} decays")
        good = decay(files[number])
        if is_cached:
            self._calls.cache.hold(files[number], good, is_written=True)
        self._after_decay = DecayOracle(self._oracle, self._truth(), self._elsewhere)
        self.outcome.struck = True

    def _judge(self, command: Command, fault: Fault | None) -> None:
        """`fault` is the one that struck this command, if any did."""
        oracle = self._oracle
        removes = command.name in (*ACTIONS, *CARRYING) and command.name not in LINKING
        removes |= command.name.endswith(("retire", "import --move"))
        if isinstance(oracle, RepairOracle | BackupOracle):
            oracle.has_purged |= command.name == "purge"
        faulted = self.outcome.struck and not self._loss
        oracle.after_command(self._truth(), removes=removes, faulted=faulted)
        if isinstance(oracle, RepairOracle) and command.name == "repair" and not fault:
            oracle.after_unharmed_repair()
        if isinstance(oracle, BackupOracle) and command.name == "backup" and not fault:
            oracle.after_unharmed_backup()
        if isinstance(oracle, ImportOracle) and command.name in IMPORTING:
            kind, moves = fault.kind if fault else None, "--move" in command.name
            oracle.after_import(self._steps, moves=moves, fault=kind)

    def _undo_all(self) -> None:
        if self._after_decay:
            self._undo_each()
            self._after_decay.after_undoing_all(self._truth(), self._was_told)
        elif self._loss in ("deleted", "hole"):
            self._undo_without_a_journal()
        else:
            for _ in self._scenario.commands:
                if not self._axdup.undoable():
                    break
                self._attempt(self._axdup.undo)
            self._oracle.after_undoing_all(self._truth(), self._elsewhere, self._excuses())

    def _undo_each(self) -> None:
        """By name, since an undo that cannot finish would be tried over and over."""
        for name in self._axdup.undoable():
            self._attempt(partial(self._axdup.undo, name))

    def _undo_without_a_journal(self) -> None:
        quarantined = journals.in_quarantine(self._truth(), self._elsewhere)
        self._undo_each()
        for folder in journals.quarantines_in(self._views[0], self._elsewhere):
            self._attempt(partial(self._axdup.undo, folder))
        self._oracle.after_command(self._truth(), removes=False, faulted=False)
        journals.require_restored(self._oracle, quarantined)
        if self._loss == "hole":
            journals.require_hole_told(self._oracle, was_told=self._axdup.told_of_damage)

    def _name_of(self, path: str) -> str:
        """Within the tree, from a path in any view."""
        for view in self._views:
            path = path.removeprefix(f"{view}/")
        return path

    def _was_told(self, name: str) -> bool:
        return name in map(self._name_of, self._axdup.not_restored)

    def _excuses(self) -> Excuses:
        refused = self._refused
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
        if command.name == UNDO_ONLY:
            name, paths = self._axdup.removed()
            some = Random(command.seed).sample(paths, min(len(paths), 1 + len(paths) // 4))
            return partial(self._axdup.undo, name, some)
        if command.name == "purge":
            return self._axdup.purge
        if self._scenario.judges:
            # The archive is in the last view, which may be a second mount.
            folders = f"{self._views[0]}/{CARD}", f"{self._views[-1]}/{ARCHIVE}"
            return partial(self._axdup.judge, command.name.removeprefix("verdict of "), *folders)
        if command.name == "repair":
            mendings = mendings_in(self._oracle.tree)
            return partial(self._axdup.repair, mendings, self._views[0], self._views[-1])
        if command.name == "backup":
            self._axdup.recover()
            changes = changes_to_mirror(self._oracle.original, read_tree(self._truth()))
            return partial(self._axdup.back_up, changes, self._views[-1], self._views[0])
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
        to = self._elsewhere if option == "--quarantine" else None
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
