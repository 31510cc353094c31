"""Go through the scenarios, and through the faults of each, and count."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import count
from random import Random

from bench.faults import adapter
from bench.faults.calls import Fault, faults_at
from bench.faults.cases import Bench, Outcome
from bench.faults.scenarios import Scenario, Shares, make_scenario

_ON_SLOW_MOUNTS = 4  # faults for each scenario; on tmpfs, every step has its faults
_FOR_A_VERDICT = 12  # its scans make hundreds of calls, and change nothing
_SECONDS_BETWEEN_LINES = 60


@dataclass(frozen=True)
class Settings:
    cases: int
    seed: int
    jobs: int
    places: tuple[str, ...]
    sample: int | None  # at most this many faults for each scenario
    kinds: tuple[str, ...]  # of faults
    without: str | None  # the guard that is taken out of axdup
    shares: Shares
    most_failures: int  # for each job

    def scenario(self, number: int) -> Scenario:
        return make_scenario(self.seed, number, self.places, self.shares)


@dataclass
class Tally:
    counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    failures: list[tuple[str, str, str]] = field(default_factory=list)  # rule, case, details

    @property
    def cases(self) -> int:
        return self.counts["Total", "cases"]

    def add(self, scenario: Scenario, fault: Fault | None, outcome: Outcome) -> None:
        names = [*(command.name for command in scenario.commands), "undo"]
        command = names[fault.number if fault and fault.is_between_commands else scenario.target]
        if violation := outcome.violation:
            case, listed = f"{scenario.number}/{fault or ''}", ", ".join(names[:-1])
            details = f"on {scenario.place}: {listed}; {command} is hit: {violation.detail!a}"
            self.failures.append((violation.rule, case, details))
            print(
                f"FAILED: {violation.rule}", f"  --replay {case}  {details}", sep="\n", flush=True
            )
        if fault and not outcome.struck:
            self.counts["Total", "not counted, since the call never came"] += 1
            return
        self.counts["Total", "cases"] += 1
        self.counts["Total", "of them changed the tree"] += outcome.changed
        self.counts["Total", 'times that "safe" was said'] += outcome.said_safe
        self.counts["Total", "scenarios"] += fault is None
        self.counts["Command", command] += 1
        self.counts["File system", scenario.place] += 1
        self.counts["Fault", fault.kind if fault else "none"] += 1


def run_share(settings: Settings, job: int) -> Tally:
    tally, last_line = Tally(), time.monotonic()
    with ExitStack() as stack:
        bench = _prepare(stack, settings)
        for scenario in _scenarios(settings, job):
            outcome = bench.run(scenario, None)
            tally.add(scenario, None, outcome)
            if not outcome.violation:
                for fault in _faults(settings, scenario, outcome):
                    tally.add(scenario, fault, bench.run(scenario, fault))
            if tally.cases * settings.jobs >= settings.cases:
                break
            if len(tally.failures) >= settings.most_failures:
                break
            if time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
                last_line, share = time.monotonic(), settings.cases // settings.jobs
                done = f"{tally.cases:,} of {share:,} cases, {len(tally.failures):,} failures"
                print(f"Job {job + 1}: {done}", flush=True)
    return tally


def replay(settings: Settings, case: str) -> Tally:
    """Run one case, and print its tree, its reports and the calls of the command that is hit."""
    number, _, text = case.partition("/")
    scenario = settings.scenario(int(number))
    fault = Fault.parse(text) if text else None
    print(*map(ascii, [*scenario.tree.items(), *scenario.commands]), sep="\n")
    tally = Tally()
    with ExitStack() as stack:
        bench = _prepare(stack, settings)
        bench.calls.trace = True
        tally.add(scenario, fault, bench.run(scenario, fault))
    return tally


def _prepare(stack: ExitStack, settings: Settings) -> Bench:
    bench = Bench(stack)
    if settings.without:
        adapter.GUARDS[settings.without]()
    return bench


def _scenarios(settings: Settings, job: int) -> Iterator[Scenario]:
    for number in count():
        if number // len(settings.places) % settings.jobs == job:
            yield settings.scenario(number)


def _faults(settings: Settings, scenario: Scenario, unharmed: Outcome) -> list[Fault]:
    rng = Random(f"{settings.seed} {scenario.number} faults")
    faults = [fault for step in unharmed.steps for fault in faults_at(*step, rng.choice)]
    # Most calls only read, so a plain sample would seldom meet a change.
    changes = {(fault.call, fault.number) for fault in faults if fault.kind == "kill"}
    faults = [
        fault for fault in faults + unharmed.faults_of_the_disk if fault.kind in settings.kinds
    ]
    if not changes:
        most: int | None = 2  # the command had nothing to change
    elif scenario.judges:
        most = settings.sample or _FOR_A_VERDICT
    elif scenario.place == "tmpfs":
        most = settings.sample
    else:
        most = settings.sample or _ON_SLOW_MOUNTS
    if most is None or most >= len(faults):
        return faults

    def weight(fault: Fault) -> int:
        if not fault.is_between_commands:
            return 4 if (fault.call, fault.number) in changes else 1
        # A verdict is most at risk from what happens after the digests were remembered.
        return 100 if scenario.judges and fault.number == 1 else 4

    faults.sort(key=lambda fault: rng.random() / weight(fault))
    return faults[:most]
