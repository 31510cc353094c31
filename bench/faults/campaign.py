"""Go through the scenarios, and through the faults of each, and count."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import count
from random import Random

from bench.faults import adapter
from bench.faults.calls import Fault, faults_at
from bench.faults.cases import Bench, Outcome
from bench.faults.scenarios import Scenario, make_scenario

_ON_SLOW_MOUNTS = 4  # faults for each scenario; on tmpfs, every step has its faults


@dataclass(frozen=True)
class Settings:
    cases: int
    seed: int
    jobs: int
    places: tuple[str, ...]
    sample: int | None  # at most this many faults for each scenario
    without_proof: bool
    carrying: float  # the share of scenarios with --carry
    importing: float  # the share that import
    repairing: float  # the share that repair

    def scenario(self, number: int) -> Scenario:
        shares = self.carrying, self.importing, self.repairing
        return make_scenario(self.seed, number, self.places, *shares)


@dataclass
class Tally:
    counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    failures: list[tuple[str, str, str]] = field(default_factory=list)  # rule, case, details

    @property
    def cases(self) -> int:
        return self.counts["Total", "cases"]

    def add(self, scenario: Scenario, fault: Fault | None, outcome: Outcome) -> None:
        command = scenario.commands[scenario.target].name
        if violation := outcome.violation:
            names = ", ".join(command.name for command in scenario.commands)
            details = f"on {scenario.place}: {names}; {command} is hit: {violation.detail!a}"
            self.failures.append((violation.rule, f"{scenario.number}/{fault or ''}", details))
        if fault and not outcome.struck:
            self.counts["Total", "not counted, since the call never came"] += 1
            return
        self.counts["Total", "cases"] += 1
        self.counts["Total", "of them changed the tree"] += outcome.changed
        self.counts["Total", "scenarios"] += fault is None
        self.counts["Command", command] += 1
        self.counts["File system", scenario.place] += 1
        self.counts["Fault", fault.kind if fault else "none"] += 1


def run_share(settings: Settings, job: int) -> Tally:
    tally = Tally()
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
    if settings.without_proof:
        adapter.remove_the_proof()
    return Bench(stack)


def _scenarios(settings: Settings, job: int) -> Iterator[Scenario]:
    for number in count():
        if number // len(settings.places) % settings.jobs == job:
            yield settings.scenario(number)


def _faults(settings: Settings, scenario: Scenario, unharmed: Outcome) -> list[Fault]:
    rng = Random(f"{settings.seed} {scenario.number} faults")
    faults = [fault for step in unharmed.steps for fault in faults_at(*step, rng.choice)]
    if all(fault.kind == "error" for fault in faults):
        most: int | None = 2  # the command had nothing to change
    elif scenario.place == "tmpfs":
        most = settings.sample
    else:
        most = settings.sample or _ON_SLOW_MOUNTS
    if most is None or most >= len(faults):
        return faults
    # Most calls only read, so a plain sample would seldom meet a change.
    changes = {(fault.call, fault.number) for fault in faults if fault.kind == "kill"}
    faults.sort(key=lambda f: rng.random() / (4 if (f.call, f.number) in changes else 1))
    return faults[:most]
